"""Trials a second on two Dask workers on loopback: `python -m benchmarks.cluster [TRIALS]`.

The agent returns its input. A run of one trial gives the time to connect, load and close.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import shiphold
from tests.runner.cluster.loopback import open_nursery, running


def seconds(folder: Path, address: str, trials: int, concurrency: int) -> float:
    cases = [{"id": n, "input": "hello", "expect": "hello"} for n in range(min(trials, 1000))]
    suite = {"agent": {"python": "echo:answer"}, "cases": cases, "repeats": trials // len(cases)}
    (file := folder / "suite.json").write_text(json.dumps(suite))
    out, started = tempfile.mkdtemp(dir=folder), time.perf_counter()
    card = shiphold.run(file, out=out, cluster=address, concurrency=concurrency)
    assert card.agent_calls == trials
    return time.perf_counter() - started


def main(trials: int = 10_000) -> None:
    with (
        open_nursery() as nursery,
        tempfile.TemporaryDirectory() as name,
        running(nursery, folder := Path(name)) as dask,
    ):
        (folder / "echo.py").write_text("async def answer(text): return text")
        dask.workers(2)
        print(f"one trial: {seconds(folder, dask.address, 1, 1):.1f} s")
        for concurrency in (16, 256):
            taken = seconds(folder, dask.address, trials, concurrency)
            print(
                f"concurrency {concurrency}: {trials / taken:,.0f} trials a second, start included"
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
