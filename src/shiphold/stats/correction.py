"""Rates seen through a judge whose errors were measured."""

from collections.abc import Sequence

import numpy as np

from shiphold.stats import rates
from shiphold.stats.types import Counts, Estimate, Floats


def informedness(tpr: Estimate, tnr: Estimate) -> Estimate:
    """TPR + TNR − 1: the share of a real change in a pass rate that the judge shows."""
    if tpr.value is None or tnr.value is None:
        return Estimate()
    both = rates.weighted_sum([tpr, tnr], [1.0, 1.0])
    value, low, high = (None if x is None else x - 1 for x in (both.value, both.low, both.high))
    return Estimate(value, low, high)


def corrected_rate(
    cases: Counts,
    certain: Floats,
    verdicts: Sequence[Floats],
    judges: Sequence[tuple[Estimate, Estimate]],
) -> Estimate:
    """The pass rate that a faultless judge would give (Rogan and Gladen, 1978).

    Each trial has its case, 1 or 0 from the checks that are `certain`, and from each judge 1, 0,
    or NaN where the judge does not apply. The interval adds, in squares, how far the rate moves
    at each end of each judge's TPR and TNR to the uncertainty of the trials themselves.
    """
    trials = np.bincount(cases)
    tried = trials > 0

    def at(errors: Floats) -> float:
        terms = certain.astype(float)
        for said, tnr, shown in zip(verdicts, errors[:, 1], _shown(errors), strict=True):
            terms *= np.where(np.isnan(said), 1, (said - 1 + tnr) / shown)
        return float((np.bincount(cases, terms)[tried] / trials[tried]).mean())

    measured = np.array([[tpr.value, tnr.value] for tpr, tnr in judges], float)
    value = at(measured)
    seen = rates.pass_rate(np.bincount(cases, certain * np.nanprod(verdicts, axis=0)), trials)
    parts = [seen]
    for judge, side in np.ndindex(measured.shape):
        ends = np.stack([measured, measured])
        ends[:, judge, side] = judges[judge][side].low, judges[judge][side].high
        parts.append(Estimate(value, min(value, *map(at, ends)), max(value, *map(at, ends))))
    stretch = 1 / float(_shown(measured).prod())
    below, above = rates.reach(parts, [stretch, *[1.0] * measured.size])
    return Estimate(*np.clip([value, value - below, value + above], 0, 1).tolist())


def _shown(errors: Floats) -> Floats:
    return np.asarray(np.maximum(0.01, errors.sum(axis=1) - 1))
