"""Times the contenders on a workload, and refuses a time whose records are not all there."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.speed.contenders import CONTENDERS, PROGRAMS, Contender
from benchmarks.speed.workloads import Workload

ENVIRONMENT = os.environ | {
    "OTEL_SDK_DISABLED": "true",
    "LOGFIRE_SEND_TO_LOGFIRE": "false",
    "INSPECT_DISPLAY": "none",
    "no_proxy": "127.0.0.1",
}
SLOW, PATIENCE = 45, 150
"""Seconds. A contender that takes longer than the first is timed once. The second stops it."""


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_mb: float

    def __str__(self) -> str:
        if self.seconds >= PATIENCE:
            return f"over {PATIENCE} s"
        return f"{self.seconds:.2f} s, {self.peak_mb:.0f} MB"


@contextmanager
def simulated_model() -> Iterator[str]:
    """Serves the model from a process of its own, and yields its base URL."""
    argv = [sys.executable, PROGRAMS / "model.py"]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}/v1"
        finally:
            server.terminate()


def race(workload: Workload, runs: int, url: str) -> dict[Contender, Timing]:
    """Each contender's median time and highest peak. They take turns, so noise falls on all."""
    timings: dict[Contender, list[Timing]] = {contender: [] for contender in CONTENDERS}
    for contender in CONTENDERS:
        _time(contender, workload.scaled(0), url)  # Fills the bytecode and file caches.
    for _ in range(runs):
        for contender, own in timings.items():
            if not own or own[0].seconds < SLOW:
                own.append(_time(contender, workload, url))
    return {
        contender: Timing(median(t.seconds for t in own), max(t.peak_mb for t in own))
        for contender, own in timings.items()
    }


def _time(contender: Contender, workload: Workload, url: str) -> Timing:
    with TemporaryDirectory(prefix="shiphold-speed-") as name:
        workload.write_cases((folder := Path(name)) / "cases.jsonl")
        command = contender.prepare(workload, folder, url)
        argv = [sys.executable, "-S", PROGRAMS / "stopwatch.py", str(PATIENCE), *command]
        done = subprocess.run(argv, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)
        if (timing := Timing(*json.loads(done.stdout))).seconds < PATIENCE:
            if done.returncode:
                sys.exit(f"{contender.name} exited with status {done.returncode}:\n{done.stderr}")
            _verify(contender, workload, folder / "out")
    return timing


def _verify(contender: Contender, workload: Workload, out: Path) -> None:
    records = list(contender.read(out))
    passed = len({trial for trial, passed in records if passed})
    if not len(records) == passed == workload.trials:
        sys.exit(
            f"{contender.name} wrote {len(records):,} records with {passed:,} passed trials, "
            f"and the workload has {workload.trials:,} trials"
        )
