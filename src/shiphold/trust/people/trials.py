"""The distinct trials of today's cases, from runs and from the copies that labelling keeps."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from msgspec import Struct

from shiphold.errors import InputError
from shiphold.exchange import Outcome
from shiphold.records.attempt import Attempt
from shiphold.records.evidence.labels import KeptTrial, Ledgers
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.records.folder import RUNS, RunFolder
from shiphold.records.ledger import locked
from shiphold.records.manifest import Manifest
from shiphold.records.marks import FIRST_RERUN
from shiphold.runner.conditions import input_hash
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
        attempts = (a for a in self.folder.attempts(self.manifest) if a.trial < FIRST_RERUN)
        return (a for a in attempts if a.outcome is Outcome.OK and a.case in same)


class Sighting(Struct, frozen=True, gc=False):
    """One attempt, and the id that it shares with all that are the same."""

    id: str
    run: Run
    attempt: Attempt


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


class Copies:
    """The copies in `private/`. One that was edited has another id, so no label finds it."""

    def __init__(self, folder: TrustFolder) -> None:
        self._folder, self._ledger = folder, Ledgers(folder).kept
        self._by_id: dict[str, KeptTrial] = {}
        self._size = 0

    def read(self) -> dict[str, KeptTrial]:
        path = self._ledger.path
        if (size := path.stat().st_size if path.exists() else 0) != self._size:
            self._by_id, self._size = {trial.id: trial for trial in self._ledger}, size
        return self._by_id

    def keep(self, trials: Sequence[KeptTrial]) -> None:
        known = self.read()
        if new := {trial.id: trial for trial in trials if trial.id not in known}:
            self._folder.make_private()
            with locked(self._ledger.path):  # so that the size is that of what is known
                known = self.read()
                self._ledger.append(*new.values())
                self._by_id, self._size = known | new, self._ledger.path.stat().st_size


class Pool:
    """Only ids stay in memory. The text of a trial is read when it is asked for."""

    def __init__(self, suite: Suite, runs: Sequence[Run]) -> None:
        self.runs = runs
        self.inputs = inputs_of(suite)
        self.sightings = [sighting for run in runs for sighting in self._sight(run)]
        self.trials = {sighting.id: sighting for sighting in reversed(self.sightings)}
        self.copies = Copies(TrustFolder.of(suite.path))

    def get(self, trial: str) -> KeptTrial | None:
        if kept := self.copies.read().get(trial):
            return kept
        seen = self.trials.get(trial)
        return next(self._read(seen.run, [seen.attempt])) if seen else None

    def _sight(self, run: Run) -> Iterator[Sighting]:
        attempts = [attempt for attempt in run.answers(self.inputs) if attempt.raw is not None]
        for attempt, trial in zip(attempts, self._read(run, attempts), strict=True):
            yield Sighting(trial.id, run, attempt)

    def _read(self, run: Run, attempts: Sequence[Attempt]) -> Iterator[KeptTrial]:
        for attempt, transcript in run.folder.transcripts(attempts, None):
            yield KeptTrial(run=run.name, input=self.inputs[attempt.case], transcript=transcript)
