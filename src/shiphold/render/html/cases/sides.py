"""Each variant's trials, read again from the runs or the file that a scorecard names."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import groupby
from pathlib import Path

import numpy as np
from msgspec import Struct

from shiphold.errors import InputError
from shiphold.gating.parts import Run, without_copies
from shiphold.gating.sources import Source, open_source
from shiphold.records.attempt import Attempt, Failure, Transcript
from shiphold.records.log import read_log
from shiphold.records.marks import FIRST_RERUN, Mark
from shiphold.render.html.cases.trials import LETTERS
from shiphold.scorecard.model import Scorecard

_LETTERS = np.array([ord(LETTERS.get(mark, "n")) for mark in Mark], np.uint8)
_TO_CAPITAL = np.uint8(ord("a") - ord("A"))

_Place = tuple[str, int, int]


class Found(Struct, frozen=True, gc=False):
    """The last attempt of a trial, and why it did not pass."""

    run: Run
    attempt: Attempt
    why: str | None


@dataclass(frozen=True)
class Side:
    source: Source
    variant: str
    """Its name in the source, which a comparison of two runs may have changed."""
    grading: int | None

    @cached_property
    def marks(self) -> dict[str, str]:
        """For each case, a letter for each trial in run order."""
        table = self.source.subject.table
        rows = table.variants[self.variant].trials
        is_extra = (rows["trial"] >= FIRST_RERUN) & bool(self.source.runs)
        letters = (_LETTERS[rows["mark"]] - _TO_CAPITAL * is_extra).tobytes().decode()
        starts = np.searchsorted(rows["case"], np.arange(len(table.cases) + 1)).tolist()
        return {case: letters[starts[n] : starts[n + 1]] for n, case in enumerate(table.cases)}

    def trials(self, cases: Collection[str]) -> dict[str, list[Found]]:
        """Of these cases, in the order of their marks. A results file has no more than marks."""
        runs, found = self.source.runs, {case: list[Found]() for case in cases}
        parts = [self._last_attempts(run, cases) for run in runs]
        for run, attempts in zip(runs, without_copies(parts), strict=True):
            reasons = self._reasons(run, cases)
            for a in attempts:
                found[a.case].append(Found(run, a, reasons.get((a.case, a.trial, a.attempt))))
        return found

    def _last_attempts(self, run: Run, cases: Collection[str]) -> list[Attempt]:
        last = {
            (a.trial, a.case): a
            for a in run.folder.attempts(run.manifest, self.grading)
            if a.variant == self.variant and a.case in cases
        }
        return [last[key] for key in sorted(last)]

    def _reasons(self, run: Run, cases: Collection[str]) -> dict[_Place, str]:
        gradings = (None, run.manifest.grading if self.grading is None else self.grading)
        return {
            (f.case, f.trial, f.attempt): f.detail
            for f in read_log(run.folder.failures_file, Failure)
            if f.variant == self.variant and f.case in cases and f.grading in gradings
        }


def sides_of(card: Scorecard) -> list[Side]:
    """In the order of the scorecard's variants."""
    grading = card.grading if card.run else None

    @cache
    def opened(*paths: str) -> Source:
        return open_source([*map(Path, paths)], grading=grading)

    if not all(origins := [card.sources.get(name, []) for name in card.variants]):
        raise InputError("this scorecard does not say where its trials are kept")
    return [Side(opened(*(o.path for o in each)), each[0].variant, grading) for each in origins]


def transcripts(trials: list[Found]) -> Iterator[Transcript | None]:
    """As they are stored, with no secrets. None for one that is absent or damaged."""
    for run, group in groupby(trials, lambda found: found.run):
        attempts, read = [found.attempt for found in group], {}
        with suppress(InputError):
            for a, said in run.folder.transcripts((a for a in attempts if a.raw is not None), None):
                read[a.trial] = said
        yield from (read.get(a.trial) for a in attempts)
