"""How well one labeller agrees with another, and where to cut a score into passes and fails."""

import math
from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from shiphold.stats.rates import wilson
from shiphold.stats.types import Z_95, Counts, Estimate, Flags, Floats

_BINS = 10


def share(hits: int, total: int) -> Estimate:
    """A rate with Wilson's interval. It is unknown where nothing was counted."""
    return wilson(hits / total, total) if total else Estimate()


def kappa(pairs: Iterable[tuple[Hashable, Hashable]]) -> Estimate:
    """Cohen's κ of the two labels of each item. It is unknown if all the labels are the same.

    The usual interval is a point under perfect agreement, so it is taken from the table with
    three more items spread over its cells, as Agresti and Coull do for a rate.
    """
    table = _cross_table(pairs)
    if len(table) < 2:
        return Estimate()
    value, _ = _kappa_and_error(table)
    centre, error = _kappa_and_error(table + 3 / table.size)
    low, high = max(-1.0, centre - Z_95 * error), min(1.0, centre + Z_95 * error)
    return Estimate(value, min(value, low), max(value, high))


def _cross_table(pairs: Iterable[tuple[Hashable, Hashable]]) -> Floats:
    places: dict[Hashable, int] = {}
    cells = [[places.setdefault(label, len(places)) for label in pair] for pair in pairs]
    table = np.zeros((len(places), len(places)))
    np.add.at(table, tuple(np.array(cells, dtype=int).reshape(-1, 2).T), 1)
    return table


def _kappa_and_error(table: Floats) -> tuple[float, float]:
    """κ and its large-sample standard error (Fleiss, Cohen and Everitt, 1969)."""
    items = table.sum()
    shares = table / items
    rows, columns = shares.sum(axis=1), shares.sum(axis=0)
    chance = rows @ columns
    value = (table.trace() / items - chance) / (1 - chance)
    influence = np.eye(len(table)) - (columns[:, None] + rows) * (1 - value)
    spread = (shares * (influence - (shares * influence).sum()) ** 2).sum()
    return float(value), math.sqrt(spread / items) / float(1 - chance)


def brier_score(chances: Floats, truths: Flags) -> float:
    return float(np.mean((chances - truths) ** 2))


def calibration_error(chances: Floats, truths: Flags) -> float:
    """ECE: the mean gap between the stated chance and the share that passed, in ten equal bins."""
    bins = np.minimum((chances * _BINS).astype(int), _BINS - 1)
    return float(np.abs(np.bincount(bins, weights=chances - truths)).sum() / len(chances))


def mean_absolute_error(pairs: Sequence[tuple[float, float]]) -> float | None:
    return sum(abs(first - second) for first, second in pairs) / len(pairs) if pairs else None


def best_threshold(scores: Floats, truths: Flags) -> float | None:
    """The least passing score that maximises TPR + TNR, halfway between two scores that occur.

    Of equally good ones it is the middle one. There is none unless some cut beats guessing.
    """
    levels, level_of = np.unique(scores, return_inverse=True)
    passes_below = np.bincount(level_of[truths], minlength=len(levels)).cumsum()[:-1]
    fails_below = np.bincount(level_of[~truths], minlength=len(levels)).cumsum()[:-1]
    merit = fails_below * truths.sum() - passes_below * (~truths).sum()  # whole, so ties are exact
    if merit.max(initial=0) <= 0:
        return None
    best = np.flatnonzero(merit == merit.max())
    cut = best[len(best) // 2]
    halfway = (levels[cut] + levels[cut + 1]) / 2
    return float(halfway if halfway > levels[cut] else levels[cut + 1])


def out_of_fold_thresholds(
    scores: Floats, truths: Flags, folds: Counts, count: int
) -> list[float | None]:
    """For each of `count` folds, the threshold that the items outside it choose."""
    return [best_threshold(scores[folds != fold], truths[folds != fold]) for fold in range(count)]
