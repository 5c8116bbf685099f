"""How simulated rollouts end, looked at on every tick through the code that decides real ones.

Only the traffic and the store are stood in for. A rollout has three steps (1%, 10% and a 5%
holdout) of 40 ticks. Its bake time is never met, so an unchanged one gives every tick its chance
to roll back. Usage: python -m benchmarks.rollout_decisions [RUNS [KIND]...]
"""

import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from shiphold.online.rollout.analysis.decision import decide
from shiphold.online.rollout.evidence.samples import Sample, Samples
from shiphold.online.rollout.plan import Rollout
from shiphold.online.rollout.schema import Metric, Ring, RolloutFile, Step

TICKS = np.geomspace(100, 100_000, 40).astype(int)
"""Units so far in a step. They grow geometrically, which is the hardest on a sequential test."""
CHANGING_TICKS = np.geomspace(100, 10_000, 40).astype(int)
START = datetime(2000, 1, 1, tzinfo=UTC)


def _latency(random, shifts):
    base = np.minimum(random.lognormal(6.5, 1.2, len(shifts)), 20_000)
    return base + 10_000 * (random.random(len(shifts)) < shifts / 10_000)


def _rate(level):
    return lambda random, shifts: 1.0 * (random.random(len(shifts)) < level + shifts)


def _metric(name, margin, most=1):
    return Metric(metric=name, better="lower", margin=margin, max=most)


DRAWS = {
    _metric("failures", 0.03): _rate(0.2),
    _metric("rare_errors", 0.005): _rate(0.001),
    _metric("latency", 200, 30_000): _latency,
}
FAILURES, RARE, LATENCY = DRAWS
KINDS = {
    "rate": [FAILURES],
    "rare": [RARE],
    "latency": [LATENCY],
    "together": [*DRAWS],
    "averaging": [FAILURES],
    "redrawn": [FAILURES],
}


def rollout_of(metrics):
    rings = [Ring(f"{share}%", percent=share) for share in (1, 10, 95)]
    steps = [Step(name=ring.name, kind="canary", ring=ring.name, bake="1d") for ring in rings]
    written = {"rings": rings, "steps": steps, "primary": metrics[0], "guardrails": metrics[1:]}
    return Rollout(Path(), RolloutFile(version=1, rollout="simulated", offline="-", **written))


def _sample(values, measurements):
    return Sample(len(values), values.mean(), values.var(), measurements) if len(values) else None


def settled(metric, exposed, shift, random):
    """Each unit is measured once."""
    values = DRAWS[metric](random, exposed * shift)
    arms = []
    for mask in ~exposed, exposed:
        sums = zip(*(np.cumsum(mask * values**power)[TICKS - 1] for power in range(3)), strict=True)
        arms.append(
            [Sample(int(n), s / n, q / n - (s / n) ** 2, int(n)) if n else None for n, s, q in sums]
        )
    return map(Samples, *arms)


def changing(metric, exposed, shift, random, keeps_last):
    """Every unit is measured again on every tick, around a level of its own."""
    leaning, totals, counts = (
        random.uniform(-0.15, 0.15, len(exposed)),
        *np.zeros((2, len(exposed))),
    )
    for units in CHANGING_TICKS:
        drawn = DRAWS[metric](random, (leaning + exposed * shift)[:units])
        counts[:units] += 1
        totals[:units] = drawn * counts[:units] if keeps_last else totals[:units] + drawn
        values, sent = totals[:units] / counts[:units], counts[:units]
        masks = ~exposed[:units], exposed[:units]
        yield Samples(*(_sample(values[mask], int(sent[mask].sum())) for mask in masks))


def looks(kind, rollout, step, margins_worse, random):
    changes = kind in ("averaging", "redrawn")
    exposed = (
        random.random((CHANGING_TICKS if changes else TICKS)[-1])
        < rollout.exposure(step).percent / 100
    )
    streams = [
        changing(metric, exposed, shift, random, kind == "redrawn")
        if changes
        else settled(metric, exposed, shift, random)
        for metric in rollout.metrics
        for shift in [margins_worse * metric.margin * (metric is rollout.settings.primary)]
    ]
    for samples in zip(*streams, strict=True):
        found = dict(zip(rollout.metrics, samples, strict=True))
        yield decide(rollout, step, START, START + timedelta(hours=1), found, None).decision


def ending(kind, margins_worse, random):
    """Whether it was rolled back, and in how many of its steps only the bake time held it."""
    rollout, ready = rollout_of(KINDS[kind]), set()
    for step in rollout.settings.steps:
        for decision in looks(kind, rollout, step, margins_worse, random):
            if decision.action == "breach":
                return True, *(each in ready for each in rollout.settings.steps)
            if [reason.code for reason in decision.reasons] == ["bake"]:
                ready.add(step)
    return False, *(each in ready for each in rollout.settings.steps)


def main(runs="1000", *kinds):
    print("kind       candidate       runs  rolled back  could advance at 1%, 10%, 95%")
    for kind in kinds or KINDS:
        for name, worse in {"unchanged": 0, "at the margin": 1, "2 margins worse": 2}.items():
            random, n = np.random.default_rng([worse, len(kind)]), int(runs) // (4 if worse else 1)
            back, *ready = np.mean([ending(kind, worse, random) for _ in range(n)], axis=0)
            shares = "  ".join(f"{share:6.1%}" for share in ready)
            print(f"{kind:10} {name:15} {n:4}  {back:11.1%}  {shares}", flush=True)
    print(f"{time.process_time():.0f} s of CPU")


if __name__ == "__main__":
    main(*sys.argv[1:])
