"""Labelled items beside the answers of a judge, and the threshold that cuts its scores."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from shiphold.stats.agreement import best_threshold, out_of_fold_thresholds
from shiphold.values import fingerprint

FOLDS = 5
_HOLDOUT_ONE_IN = 5

Answer = bool | float | str
"""Pass or fail, a score, or a choice."""


class Marked(Struct, frozen=True):
    item: str
    truth: Answer
    said: Answer | None
    """None when the judge erred."""
    score: float | None = None
    category: str | None = None
    blind: bool = True
    """Whether the item was picked without regard to the judge. No other enters a rate."""


def is_held_out(item: str) -> bool:
    """By a hash, so that an item never changes sides as labels are added."""
    return int(fingerprint(["holdout", item]), 16) % _HOLDOUT_ONE_IN == 0


def _fold(item: str) -> int:
    return int(fingerprint(["fold", item]), 16) % FOLDS


def thresholded(marks: Sequence[Marked]) -> tuple[float | None, list[Marked]]:
    """The threshold that the dev items choose, and verdicts that no item's own label helped."""
    dev = [mark for mark in marks if mark.score is not None and not is_held_out(mark.item)]
    scores = np.array([mark.score for mark in dev], dtype=float)
    truths = np.array([mark.truth for mark in dev], dtype=bool)
    folds = np.array([_fold(mark.item) for mark in dev], dtype=int)
    if (threshold := best_threshold(scores, truths)) is None:
        return None, list(marks)
    outside = out_of_fold_thresholds(scores, truths, folds, FOLDS)
    return threshold, [
        _cut(mark, threshold if is_held_out(mark.item) else outside[_fold(mark.item)])
        for mark in marks
    ]


def _cut(mark: Marked, threshold: float | None) -> Marked:
    if mark.score is None or threshold is None:
        return mark
    return replace(mark, said=mark.score >= threshold)
