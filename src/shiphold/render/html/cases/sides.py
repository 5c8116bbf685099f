"""Each variant's trials, read again from the runs or the file that a scorecard names."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from shiphold.errors import InputError
from shiphold.gating.existing.parts import without_copies
from shiphold.gating.existing.sources import Source, open_source
from shiphold.records.attempt import Attempt
from shiphold.records.marks import FIRST_RERUN, Mark
from shiphold.records.results import CaseInfo
from shiphold.render.html.cases.logs import Logs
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
        rows = table.variants[self.variant].trials
        is_extra = (rows["trial"] >= FIRST_RERUN) & bool(self.source.runs)
        letters = (_LETTERS[rows["mark"]] - _TO_CAPITAL * is_extra).tobytes().decode()
        starts = np.searchsorted(rows["case"], np.arange(len(table.cases) + 1)).tolist()
        return {case: letters[starts[n] : starts[n + 1]] for n, case in enumerate(table.cases)}

    def trials(self, logs: Mapping[Path, Logs]) -> defaultdict[str, list[Found]]:
        """By case, in the order of the marks. A results file has no more than marks."""
        own = [logs[run.folder.path] for run in self.source.runs]
        parts = [each.trials(self.variant) for each in own]
        if len(parts) > 1:  # as when they were pooled
            parts = [*without_copies([[a for a in p if a.trial < FIRST_RERUN] for p in parts])]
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
