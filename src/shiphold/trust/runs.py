"""The suite that a command names, and the runs whose trials it reads."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from msgspec import Struct

from shiphold.errors import InputError
from shiphold.exchange import Outcome
from shiphold.records.attempt import Attempt
from shiphold.records.folder import RUNS, RunFolder
from shiphold.records.manifest import Manifest
from shiphold.records.marks import in_rounds
from shiphold.records.privacy.secrets import Secrets
from shiphold.runner.conditions import input_hash
from shiphold.suite.load import load_suite, read_suite_file, suite_for_outputs
from shiphold.suite.loaded import Suite


class Run(Struct, frozen=True):
    folder: RunFolder
    manifest: Manifest
    name: str

    @classmethod
    def of(cls, folder: RunFolder) -> Self:
        return cls(folder, folder.manifest(), folder.path.resolve().name)

    def answers(self, inputs: dict[str, str]) -> Iterator[Attempt]:
        """The finished attempts at cases whose input is still as it was.

        Reruns are left out, since a gate makes them of the cases that it saw fail.
        """
        then = self.manifest.conditions.cases
        same = {
            case for case, given in inputs.items() if case in then and then[case].input == given
        }
        attempts = in_rounds(self.folder.attempts(self.manifest), self.manifest)
        return (
            a for a in attempts if a.outcome is Outcome.OK and a.case in same and a.raw is not None
        )


def open_suite(path: Path, runs: Sequence[Path] = ()) -> Suite:
    """A suite for `grade` has no agent, and its cases are kept in the run."""
    written = read_suite_file(path)
    if graded := [run for run in map(RunFolder.require, runs) if not run.manifest().has_agent]:
        secrets = Secrets([*written.secrets_env, path.parent, Path()])
        return suite_for_outputs(path, written, graded[-1].cases(secrets))
    has_agent = written.agent or written.variants or written.matrix
    return load_suite(path) if has_agent else suite_for_outputs(path, written, ())


def inputs_of(suite: Suite) -> dict[str, str]:
    return {str(case.id): input_hash(case) for case in suite.cases}


def find_runs(suite: Suite, named: Sequence[Path]) -> list[Run]:
    """The named runs, or else the suite's own that have their outputs. The oldest is first."""
    runs = [_named(path) for path in named] if named else list(_own(suite))
    return sorted(runs, key=lambda run: (run.manifest.started, _born(run)))


def _born(run: Run) -> int:
    """Tells apart runs that started in the same second."""
    return run.folder.transcripts_file.stat().st_mtime_ns


def _named(path: Path) -> Run:
    folder = RunFolder.require(path)
    if not folder.transcripts_file.exists():
        raise InputError("the agent's outputs are not here. Name a run that has `raw/`", path)
    return Run.of(folder)


def _own(suite: Suite) -> Iterator[Run]:
    own = os.path.realpath(suite.path)
    for file in RUNS.glob("**/raw/transcripts.jsonl"):
        with suppress(InputError, FileNotFoundError):  # whose run it is cannot be told
            run = Run.of(RunFolder(file.parents[1]))
            if os.path.realpath(run.folder.path / run.manifest.suite_file) == own:
                yield run
