"""Reading a run folder."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Self

import msgspec
from msgspec.structs import replace

from shiphold.errors import InputError
from shiphold.records.attempt import Attempt, Failure, Grade, Transcript, key_of
from shiphold.records.log import read_batches, read_log
from shiphold.records.manifest import FORMAT, Manifest, Policy
from shiphold.records.privacy.lines import restored
from shiphold.records.privacy.secrets import Secrets
from shiphold.suite.schema.suite_file import Case

if TYPE_CHECKING:
    from shiphold.records.table import Table

RUNS = Path(".shiphold", "runs")
LATEST = "latest"


def latest_file(suite_file: Path, command: str) -> Path:
    """Where the last result of `monitor` or `shadow` is kept."""
    return suite_file.parent / RUNS.parent / "latest" / f"{suite_file.stem}.{command}.json"


class _Versioned(msgspec.Struct):
    format: str


class RunFolder:
    """The files of one run. It may be read while the run is being written."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest_file = path / "manifest.json"
        self.outcomes_file = path / "outcomes.jsonl"
        self.grades_file = path / "grades.jsonl"
        self.raw = path / "raw"
        self.transcripts_file = self.raw / "transcripts.jsonl"
        self.cases_file = self.raw / "cases.jsonl"
        self.failures_file = self.raw / "failures.jsonl"

    @classmethod
    def find(cls, name: str | Path) -> Self | None:
        """The run at this path, or with this id, or that this `outcomes.jsonl` belongs to."""
        path = place_of(Path(name))
        places = [path.parent] if path.name == "outcomes.jsonl" else [path, RUNS / path]
        return next((run for run in map(cls, places) if run.manifest_file.is_file()), None)

    @classmethod
    def require(cls, name: str | Path) -> Self:
        if run := cls.find(name):
            return run
        raise InputError(f"{name} is not a run: give a folder with a manifest.json, or a run's id")

    def manifest(self) -> Manifest:
        data = self.manifest_file.read_bytes()
        try:
            if (found := msgspec.json.decode(data, type=_Versioned).format) == FORMAT:
                return msgspec.json.decode(data, type=Manifest)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise InputError(f"not the manifest of a run: {error}", self.manifest_file) from None
        message = f"its format is {found}, and this shiphold reads {FORMAT}. Upgrade shiphold"
        raise InputError(message, self.manifest_file)

    def suite_file(self, manifest: Manifest) -> Path | None:
        """Where the run's suite was, from the current folder. Outputs may be graded without one."""
        path = (self.path.resolve() / manifest.suite_file).resolve()
        return Path(os.path.relpath(path)) if manifest.suite_file else None

    def require_suite_file(self, manifest: Manifest) -> Path:
        if (path := self.suite_file(manifest)) is None or not path.is_file():
            message = f"this run's suite is no longer at {path}. Name the suite file"
            raise InputError(message, self.path)
        return path

    def attempts(self, manifest: Manifest, grading: int | None = None) -> Iterator[Attempt]:
        """Every attempt, with its grade under the current grading or an earlier one."""
        grading = manifest.grading if grading is None else grading
        if not self.outcomes_file.exists():
            raise InputError("the run's results are missing", self.outcomes_file)
        attempts = chain.from_iterable(self._own_batches(manifest))
        grades = {key_of(g): g for g in read_log(self.grades_file, Grade) if g.grading == grading}
        if not grades and grading == manifest.grading:
            return attempts
        return (
            _regraded(a, g) if g else a
            for a in attempts
            if (g := grades.get(key_of(a))) or a.grading <= grading
        )

    def _own_batches(self, manifest: Manifest) -> Iterator[list[Attempt]]:
        known, first = manifest.conditions, 1
        for batch in read_batches(self.outcomes_file, Attempt):
            for field, names in (("case", known.cases), ("variant", known.variants)):
                if not names.keys() >= set(named := [*map(attrgetter(field), batch)]):
                    line = first + [name in names for name in named].index(False)
                    raise InputError(
                        "this attempt belongs to another run", self.outcomes_file, line
                    )
            yield batch
            first += len(batch)

    def table(
        self, manifest: Manifest, grading: int | None = None, policy: Policy | None = None
    ) -> "Table":
        """The attempts, with all that the run's own policy, or this one, asks about."""
        from shiphold.records.table import Table

        known = manifest.conditions
        named = (policy or known.policy).named_metrics
        table = Table(
            known.variants,
            known.cases,
            least_rounds=manifest.repeats.min,
            named=named,
            judges=known.judges,
        )
        table.extend(self.attempts(manifest, grading))
        return table

    def cases(self, secrets: Secrets) -> tuple[Case, ...]:
        """The cases of a run that graded a file of outputs, with any secrets put back."""
        if not (stored := list(read_log(self.cases_file, Case))):
            raise InputError("the prompts and references are not here to grade", self.cases_file)
        restore = secrets.restore
        return tuple(replace(c, input=restore(c.input), expect=restore(c.expect)) for c in stored)

    def transcripts(
        self, attempts: Iterable[Attempt], secrets: Secrets | None
    ) -> Iterator[tuple[Attempt, Transcript]]:
        """What the agent said in each of these attempts, with these secrets put back."""
        if not self.transcripts_file.exists():
            raise InputError("the agent's outputs are not here to grade", self.transcripts_file)
        with self.transcripts_file.open("rb") as file:
            for attempt in attempts:
                file.seek(attempt.raw or 0)
                yield attempt, self._transcript(file.readline(), attempt, secrets)

    def _transcript(self, line: bytes, of: Attempt, secrets: Secrets | None) -> Transcript:
        try:
            said = msgspec.json.decode(line, type=Transcript)
            if key_of(said) == key_of(of):
                return restored(said, secrets) if secrets else said
        except (msgspec.DecodeError, UnicodeDecodeError):
            pass
        message = f"the output of case {of.case}, trial {of.trial} of {of.variant} is damaged"
        raise InputError(message, self.transcripts_file)

    def details(self, variant: str, cases: Collection[str], grading: int) -> dict[str, str]:
        """Why each of these cases last did not pass. Empty where `raw/` was left behind."""
        return {
            f.case: f.detail
            for f in read_log(self.failures_file, Failure)
            if f.variant == variant and f.case in cases and f.grading in (grading, None)
        }


def folders_in(folder: Path) -> list[RunFolder]:
    return [RunFolder(file.parent) for file in sorted(folder.glob("*/manifest.json"))]


def newest_first(others: Iterable[RunFolder] = ()) -> list[tuple[RunFolder, Manifest]]:
    """The runs in the usual folder, and these others."""
    places = RUNS, *RUNS.glob("*/")  # a command on several suites keeps its runs a level down
    folders = [*others, *(folder for place in places for folder in folders_in(place))]
    runs = []
    for folder in {folder.path.resolve(): folder for folder in folders}.values():
        with suppress(InputError):  # another version of shiphold wrote it, and nobody named it
            runs.append((folder, folder.manifest()))
    return sorted(runs, key=lambda run: _recency(*run), reverse=True)


def _recency(folder: RunFolder, manifest: Manifest) -> tuple[datetime, int]:
    return manifest.started, folder.manifest_file.stat().st_mtime_ns


def place_of(name: Path) -> Path:
    """`latest` stands for the newest run in the usual folder, unless something has that name."""
    if name != Path(LATEST) or name.exists() or (RUNS / name).exists():
        return name
    if not (runs := newest_first()):
        raise InputError(f"`{LATEST}` is the newest run in {RUNS}, and there is none. Give a path")
    return runs[0][0].path


def _regraded(a: Attempt, g: Grade) -> Attempt:
    claimed = None if a.claimed == (g.scores or {}) else a.claimed
    return replace(
        a,
        passed=g.passed,
        checks=g.checks,
        scores=g.scores,
        judged=g.judged,
        agent_scores=claimed,
        grading=g.grading,
    )
