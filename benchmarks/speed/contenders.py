"""How each contender is started, and how its records are read back."""

import json
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from benchmarks.speed.workloads import Workload
from shiphold.importers.results import read_results

PROGRAMS = Path(__file__).parent / "programs"
PEERS_HOME = Path(__file__).parents[2] / ".cache"

Argv = list[str | Path]
Records = Iterator[tuple[object, bool]]
"""For each record: what tells its trial from all others, and whether it passed."""


@dataclass(frozen=True)
class Contender:
    name: str
    prepare: Callable[[Workload, Path, str], Argv]
    """Takes a folder with `cases.jsonl` and the model's URL. The command is to run there."""
    read: Callable[[Path], Records]
    """Takes the folder `out` that the command wrote."""


def _arguments(workload: Workload, url: str) -> Argv:
    return [workload.agent, str(workload.repeats), str(workload.concurrency), url]


def _prepare_floor(workload: Workload, folder: Path, url: str) -> Argv:
    return [sys.executable, PROGRAMS / "floor.py", *_arguments(workload, url)]


def _peer(package: str, version: str, program: str, read: Callable[[Path], Records]) -> Contender:
    def prepare(workload: Workload, folder: Path, url: str) -> Argv:
        return [_python_with(package, version), PROGRAMS / program, *_arguments(workload, url)]

    return Contender(f"{package} {version}", prepare, read)


@cache
def _python_with(package: str, version: str) -> Path:
    home = PEERS_HOME / f"{package}-{version}"
    if not (python := home / "bin" / "python").exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
    packages = [f"{package}=={version}", "aiohttp", "uvloop"]
    install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", *packages]
    subprocess.run([python, *install], check=True, stdout=sys.stderr)
    return python


def _prepare_shiphold(workload: Workload, folder: Path, url: str) -> Argv:
    agents = {
        "echo": {"python": "agent:echo"},
        "cat": {"command": ["cat"], "io": "text"},
        "model": {"llm": {"url": url, "wire": "openai-chat", "model": "simulated"}},
    }
    suite = {
        "agent": agents[workload.agent],
        "cases": "cases.jsonl",
        "repeats": workload.repeats,
        "concurrency": workload.concurrency,
    }
    lines = (f"{key}: {json.dumps(value)}\n" for key, value in suite.items())
    (folder / "suite.yaml").write_text("".join(lines), encoding="utf-8")
    shutil.copy(PROGRAMS / "agent.py", folder)
    command = Path(sys.executable).with_name("shiphold")
    return [command, "run", "suite.yaml", "--out", "out", "--json"]


def _read_outcomes(out: Path) -> Records:
    with (out / "outcomes.jsonl").open("rb") as lines:
        for record in map(json.loads, lines):
            yield (record["case"], record["trial"]), record["passed"] is True


def _read_report(out: Path) -> Records:
    for case in json.loads((out / "report.json").read_bytes())["cases"]:
        yield case["name"], case["assertions"]["EqualsExpected"]["value"] is True


def _read_log(out: Path) -> Records:
    return (((each.case, each.trial), bool(each.passed)) for each in read_results(out).attempts)


FLOOR = Contender("floor", _prepare_floor, _read_outcomes)
INSPECT = _peer("inspect-ai", "0.3.299", "in_inspect.py", _read_log)
PEER = _peer("pydantic-evals", "2.85.0", "in_pydantic_evals.py", _read_report)
"""The fastest."""
SHIPHOLD = Contender("shiphold", _prepare_shiphold, _read_outcomes)
CONTENDERS = (FLOOR, INSPECT, PEER, SHIPHOLD)
