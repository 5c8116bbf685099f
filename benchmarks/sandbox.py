"""What bubblewrap adds to a trial: `python -m benchmarks.sandbox [TRIALS]`.

Each figure is the median of five whole runs of `cat`, one trial at a time, divided by the trials.
"""

import json
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import shiphold

RUNS = 5
SANDBOXES = {
    "no sandbox": False,
    "bubblewrap": True,
    "bubblewrap with an endpoint": {"endpoint": {"url": "http://127.0.0.1:1"}},  # never called
}


def milliseconds(sandbox: object, trials: int) -> tuple[float, float]:
    """Wall time and CPU time for each trial."""
    suite = {
        "agent": {"command": ["cat"], "io": "text", "sandbox": sandbox},
        "cases": [{"id": n, "input": "hello", "expect": "hello"} for n in range(trials)],
        "repeats": 1,
        "concurrency": 1,
    }
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "suite.json")).write_text(json.dumps(suite))
        wall, cpu = time.perf_counter(), sum(os.times()[:4])
        (variant,) = shiphold.run(file, out=Path(folder, "run")).variants.values()
        wall, cpu = time.perf_counter() - wall, sum(os.times()[:4]) - cpu
    assert variant.pass_rate.value == 1
    return 1000 * wall / trials, 1000 * cpu / trials


def main(trials: int = 100) -> None:
    plain = None
    for name, sandbox in SANDBOXES.items():
        runs = [milliseconds(sandbox, trials) for _ in range(RUNS)]
        wall, cpu = map(statistics.median, zip(*runs, strict=True))
        plain = plain or wall
        print(f"{name:28} {wall:5.1f} ms a trial ({cpu:4.1f} of CPU), {wall - plain:+5.1f} ms")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
