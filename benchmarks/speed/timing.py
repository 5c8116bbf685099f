"""Times the contenders on a workload, and refuses a time whose records are not all there."""

import json
import os
import shutil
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
    "no_proxy": "127.0.0.1",
}


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_mb: float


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
    _heat(workload.scaled(0), url)  # Fills the bytecode and file caches.
    heats = [_heat(workload, url) for _ in range(runs)]
    return {
        contender: Timing(
            median(heat[contender].seconds for heat in heats),
            max(heat[contender].peak_mb for heat in heats),
        )
        for contender in CONTENDERS
    }


def _heat(workload: Workload, url: str) -> dict[Contender, Timing]:
    with TemporaryDirectory(prefix="shiphold-speed-") as name:
        workload.write_cases(Path(name) / "cases.jsonl")
        return {contender: _time(contender, workload, Path(name), url) for contender in CONTENDERS}


def _time(contender: Contender, workload: Workload, folder: Path, url: str) -> Timing:
    command = contender.prepare(workload, folder, url)
    argv = [sys.executable, "-S", PROGRAMS / "stopwatch.py", *command]
    done = subprocess.run(argv, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{contender.name} exited with status {done.returncode}:\n{done.stderr}")
    _verify(contender, workload, folder / "out")
    shutil.rmtree(folder / "out")
    return Timing(*json.loads(done.stdout))


def _verify(contender: Contender, workload: Workload, out: Path) -> None:
    records = list(contender.read(out))
    passed = len({trial for trial, passed in records if passed})
    if not len(records) == passed == workload.trials:
        sys.exit(
            f"{contender.name} wrote {len(records):,} records with {passed:,} passed trials, "
            f"and the workload has {workload.trials:,} trials"
        )
