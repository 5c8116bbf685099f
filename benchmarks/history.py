"""The time of `shiphold history`, through the installed command, over 10,000 simulated gates."""

import random
import resource
import subprocess
import sys
import tempfile
from datetime import timedelta
from pathlib import Path
from time import perf_counter

from shiphold import values
from shiphold.records.audit_entry import Entry, Pair, Promotion, Score, Scored
from shiphold.records.manifest import now
from shiphold.records.registry.model import Version
from shiphold.records.registry.releases import Releases

RUNS = 10_000
SHIPHOLD = Path(sys.executable).with_name("shiphold")
OPTIONS = [[], ["--json"], ["--csv", "history.csv"], ["--html", "history.html"], ["--verify"]]


def score(variant, version, rng):
    rate = rng.gauss(0.88, 0.015)
    return Score(
        variant=variant,
        version=values.fingerprint(version),
        cases=100,
        trials=400,
        pass_rate=rate,
        low=rate - 0.04,
        high=rate + 0.03,
        metrics={"latency_p95": rng.uniform(2, 3)},
        cost_usd={f"small-{version * 3 // RUNS + 1}": rng.uniform(3, 4)},
    )


def entries(runs):
    """Every gate has a candidate of its own, and every tenth is promoted."""
    rng, start = random.Random(0), now() - timedelta(hours=runs)
    for n in range(runs):
        at = start + timedelta(hours=n)
        main, branch = score("main", n // 10 * 10, rng), score("branch", n + 1, rng)
        pair = Pair("main", "branch", "ship", branch.pass_rate - main.pass_rate)
        run = {"run": f".shiphold/runs/{n}", "source": values.fingerprint(n), "started": at}
        results = {"verdict": "ship", "scores": (main, branch), "pairs": (pair,)}
        details = [Scored(command="gate", stop="finished", **run, **results)]
        if n % 10 == 9:
            names = {"name": f"v{n // 10 + 1}", "previous": f"v{n // 10}"}
            details.append(Promotion(alias="production", road="promote", **names))
        for detail in details:
            key = values.fingerprint(detail)
            yield Entry(id=key, at=at, suite="support", version=branch.version, detail=detail)


def timed(folder, options):
    cpu, wall = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), perf_counter()
    command = [SHIPHOLD, "history", "suite.yaml", *options]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return perf_counter() - wall, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        suite = Path(scratch, "suite.yaml")
        suite.write_text("agent: {command: [cat]}\ncases: [{id: a, input: a, expect: a}]\n")
        releases, (*earlier, last) = Releases(suite), entries(RUNS)
        releases.log.append(*earlier)
        releases.move(None, Version(last.detail.name, last.version), [], last.detail)
        for options in OPTIONS:
            wall, cpu = sorted(timed(scratch, options) for _ in range(5))[2]
            print(f"history {' '.join(options)}: {wall:.2f} s wall, {cpu:.2f} s CPU")
