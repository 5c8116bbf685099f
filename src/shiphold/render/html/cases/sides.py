"""Each variant's trials, read again from the runs or the file that a scorecard names."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import msgspec
import numpy as np

from shiphold.errors import InputError
from shiphold.gating.existing.parts import Run, without_copies
from shiphold.gating.existing.sources import Source, open_source
from shiphold.records.attempt import Attempt, Failure, Transcript
from shiphold.records.log import read_log
from shiphold.records.marks import Mark, in_rounds
from shiphold.records.results import CaseInfo
from shiphold.scorecard.model import Scorecard
from shiphold.scorecard.subject import Origin
from shiphold.scorecard.views import views_of

_LETTER_OF = {
    Mark.PASSED: "p",
    Mark.FAILED: "f",
    Mark.FAILED_AND_ERRED: "f",
    Mark.UNFINISHED: "u",
}
_LETTERS = np.array([ord(_LETTER_OF.get(mark, "n")) for mark in Mark], np.uint8)
_TO_CAPITAL = np.uint8(ord("a") - ord("A"))

_decode = msgspec.json.Decoder(Transcript).decode


class Logs:
    """What a run's logs hold of some cases, as it is stored: secrets are never put back."""

    def __init__(
        self, run: Run, grading: int | None, cases: Collection[str], exits: ExitStack
    ) -> None:
        folder, graded = run.folder, run.manifest.grading if grading is None else grading
        self._last: dict[str, dict[tuple[int, str], Attempt]] = defaultdict(dict)
        for a in folder.attempts(run.manifest, graded):
            if a.case in cases:
                self._last[a.variant][a.trial, a.case] = a
        self._reasons = {
            _place(failure): failure.detail
            for failure in read_log(folder.failures_file, Failure)
            if failure.case in cases and failure.grading in (None, graded)
        }
        has_raw = folder.transcripts_file.exists()
        self._file = exits.enter_context(folder.transcripts_file.open("rb")) if has_raw else None

    def trials(self, variant: str) -> list[Attempt]:
        """The last attempt of each, in run order."""
        last = self._last[variant]
        return [last[key] for key in sorted(last)]

    def why(self, attempt: Attempt) -> str | None:
        return self._reasons.get(_place(attempt))

    def said(self, attempt: Attempt) -> Transcript | None:
        """None where it is absent or damaged."""
        if self._file and attempt.raw is not None:
            with suppress(msgspec.DecodeError, OSError, ValueError, RecursionError):
                self._file.seek(attempt.raw)
                if _place(found := _decode(self._file.readline())) == _place(attempt):
                    return found
        return None


def _place(line: Attempt | Failure | Transcript) -> tuple[str, str, int, int]:
    return line.variant, line.case, line.trial, line.attempt


Found = tuple[Logs, Attempt]


@dataclass(frozen=True)
class Side:
    source: Source
    variant: str
    """Its name in the source, which a comparison of two runs may have changed."""
    grading: int | None

    @cached_property
    def infos(self) -> dict[str, CaseInfo]:
        """What is known of each case. A results file may name a case and say nothing of it."""
        subject = self.source.subject
        return dict.fromkeys(subject.ids, CaseInfo()) | subject.cases

    @cached_property
    def marks(self) -> dict[str, str]:
        """For each case, a letter for each trial in run order, as the verdict saw it."""
        table = views_of(self.source.subject).headline.table
        rows = (column := table.variants[self.variant]).trials
        is_extra = column.are_reruns(rows)
        letters = (_LETTERS[rows["mark"]] - _TO_CAPITAL * is_extra).tobytes().decode()
        starts = np.searchsorted(rows["case"], np.arange(len(table.cases) + 1)).tolist()
        return {case: letters[starts[n] : starts[n + 1]] for n, case in enumerate(table.cases)}

    def trials(self, logs: Mapping[Path, Logs]) -> defaultdict[str, list[Found]]:
        """By case, in the order of the marks. A results file has no more than marks."""
        own = [logs[run.folder.path] for run in self.source.runs]
        parts = [each.trials(self.variant) for each in own]
        if len(parts) > 1:  # as when they were pooled
            manifests = (run.manifest for run in self.source.runs)
            parts = [*without_copies([*map(in_rounds, parts, manifests)])]
        found = defaultdict(list)
        for each, attempts in zip(own, parts, strict=True):
            for attempt in attempts:
                found[attempt.case].append((each, attempt))
        return found


def sides_of(card: Scorecard) -> list[Side]:
    """In the order of the scorecard's variants."""
    grading = card.grading if card.run else None

    @cache
    def opened(paths: tuple[Path, ...], score: tuple[str, ...]) -> Source:
        return open_source(paths, card.policy, grading, score)

    def side(origins: list[Origin]) -> Side:
        if not origins:
            raise InputError("this scorecard does not say where its trials are kept")
        paths = tuple(Path(origin.path) for origin in origins)
        return Side(opened(paths, origins[0].score), origins[0].variant, grading)

    return [side(card.sources.get(name, [])) for name in card.variants]


def runs_of(sides: Sequence[Side]) -> list[Run]:
    """Each once, and a candidate's first."""
    return [*{run.folder.path: run for side in sides[::-1] for run in side.source.runs}.values()]
