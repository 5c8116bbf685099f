"""Which files belong to the evaluation, and so are no part of the agent."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from shiphold.records import audit
from shiphold.records.evidence.trust_folder import SUFFIX
from shiphold.records.folder import RUNS, RunFolder
from shiphold.sandbox.code_files import digest_of
from shiphold.suite.judges import backends_of
from shiphold.suite.loaded import Suite
from shiphold.suite.schema.agent import AgentSpec, Hook
from shiphold.suite.schema.check import Check
from shiphold.suite.schema.judge import Backend
from shiphold.suite.schema.release import sqlite_file

LABELS = "labels"
_DATA = (".json", ".jsonl", ".csv", ".tsv", ".yaml", ".yml")
_RUN_FILES = ("outcomes.jsonl", "manifest.json")
_OF_RELEASES = re.compile(
    rf"{re.escape(audit.SUFFIX)}/({'|'.join(map(re.escape, audit.FILES))}|\.locks/.*)$"
)


def eval_files(suite: Suite, of_checks: Iterable[Path]) -> set[Path]:
    """The suite, its cases, and the code, schemas and judges of its checks."""
    return {*suite.files, *map(normal, of_checks)}


def label_files(suite: Suite) -> set[Path]:
    """The evidence on trust of the suites in this folder, and the data in `labels/`."""
    trust = suite.folder.glob(f"*{SUFFIX}/**/*")
    return {file for file in trust if file.is_file()} | _own_labels(suite)


def _own_labels(suite: Suite) -> set[Path]:
    """They are the agent's where `sources` says so."""
    folder = suite.folder / LABELS
    is_claimed = any(Path(pattern).parts[:1] == (LABELS,) for pattern in suite.settings.sources)
    if is_claimed or any(folder.glob("*.py")):
        return set()
    return {file for file in folder.rglob("*") if file.suffix in _DATA and file.is_file()}


def holds_runs(folder: Path, suite: Suite) -> bool:
    run = RunFolder(folder)
    is_run = run.outcomes_file.is_file() and (run.manifest_file.is_file() or run.raw.is_dir())
    return folder.name == RUNS.parts[0] or (is_run and not suite.folder.is_relative_to(folder))


def without_runs(names: Iterable[str], root: Path, suite: Suite) -> list[str]:
    """Of these paths from `root`, those that are in no run's folder, and no record of releases."""
    names = [name for name in names if f"/{RUNS.parts[0]}/" not in f"/{name}"]
    names = [name for name in names if not _OF_RELEASES.search(name)]
    if registry := sqlite_file(suite.settings.release.mlflow, suite.folder):
        lock = registry.parent / ".locks" / registry.name
        own = {name_of(normal(file), root) for file in (registry, lock)}
        names = [name for name in names if name.rstrip("/") not in own]
    likely = {Path(name).parent for name in names if name.endswith(_RUN_FILES)}
    runs = tuple(f"{run.as_posix()}/" for run in likely if holds_runs(root / run, suite))
    return [name for name in names if not name.startswith(runs)]


def named_by_checks(suite: Suite) -> set[Path]:
    """The files of the suite's checks, as far as they can be told without loading any."""
    written = [*suite.checks, *(check for case in suite.cases for check in case.checks)]
    checks = [inner for check in written for inner in check.walk()]
    schemas = {suite.folder / c.json_schema for c in checks if isinstance(c.json_schema, str)}
    judges = {suite.folder / c.judge for c in checks if isinstance(c.judge, str)}
    specs: list[Check | Backend] = [*checks, *backends_of(suite)]
    code = {file for spec in specs for file in _named_by(spec, suite.folder)}
    return set(map(normal, schemas | code | {file for file in judges if file.is_file()}))


def entry_files(spec: AgentSpec | Hook, folder: Path) -> list[Path]:
    """The module or script that an agent or a hook starts in, if it is found from the folder.

    Later words of a command may be files that it writes.
    """
    return list(_named_by(spec, folder))[:1]


def name_of(file: Path, start: Path) -> str:
    return Path(os.path.relpath(file, start)).as_posix()


def normal(path: Path) -> Path:
    """Without `..`, and with its links left as they are."""
    return Path(os.path.normpath(path))


def hash_of(file: Path) -> str:
    return digest_of(file)[:16] if file.is_file() else "missing"


def _named_by(spec: AgentSpec | Hook | Check | Backend, folder: Path) -> Iterator[Path]:
    if spec.python:
        stem = folder.joinpath(*spec.python.partition(":")[0].split("."))
        yield from (file for file in (stem / "__init__.py", Path(f"{stem}.py")) if file.is_file())
    for word in map(str, spec.command or ()):
        is_near = len(word) < 256 and (not Path(word).is_absolute() or word.startswith(str(folder)))
        # An interpreter in a virtual environment is a link.
        if is_near and (file := folder / word).is_file() and not file.is_symlink():
            yield normal(file)
