"""All that the labels say of one judge."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import asdict

from shiphold.stats.agreement import brier_score, calibration_error
from shiphold.trust.judges.consensus import People
from shiphold.trust.judges.marks import Marked, is_held_out, thresholded
from shiphold.trust.judges.rates import PASS_FAIL, Rates, Sides, by_category, rates_of
from shiphold.trust.judges.standing import Floors, shortfalls


class Validity(Rates, frozen=True, kw_only=True):
    """Its own rates are over every item that was picked blind, dev and holdout together."""

    counts: bool
    shortfalls: tuple[str, ...]
    floors: Floors
    threshold: float | None
    ece: float | None
    brier: float | None
    mae: float | None
    dev: Rates
    holdout: Rates
    categories: dict[str, Rates]
    threshold_only: int
    """Labels on items that were picked for their score."""
    disagreements: tuple[str, ...]
    """The dev items that the judge got wrong. Those of the holdout are never shown."""


def validity(
    marks: Sequence[Marked],
    people: People,
    floors: Floors,
    *,
    sides: Sides = PASS_FAIL,
    mae: float | None = None,
) -> Validity:
    """Where the marks have scores, a threshold is chosen for them."""
    threshold, judged = thresholded(marks)
    blind = [mark for mark in judged if mark.blind]
    overall = rates_of(blind, sides)
    holdout = rates_of([mark for mark in blind if is_held_out(mark.item)], sides)
    lacking = shortfalls(overall, holdout, people, floors)
    ece, brier = _worth_as_chances(blind)
    return Validity(
        **asdict(overall),
        counts=not lacking,
        shortfalls=lacking,
        floors=floors,
        threshold=threshold,
        ece=ece,
        brier=brier,
        mae=mae,
        dev=rates_of([mark for mark in blind if not is_held_out(mark.item)], sides),
        holdout=holdout,
        categories={name: rates_of(part, sides) for name, part in by_category(blind).items()},
        threshold_only=len(marks) - len(blind),
        disagreements=tuple(
            m.item for m in judged if m.said != m.truth and not is_held_out(m.item)
        ),
    )


def _worth_as_chances(marks: Sequence[Marked]) -> tuple[float | None, float | None]:
    """ECE and Brier, where the scores are probabilities. An error is sure, and wrong."""
    scores = [mark.score for mark in marks if mark.score is not None]
    if not scores or min(scores) < 0 or max(scores) > 1:
        return None, None
    chances = np.array([not m.truth if m.score is None else m.score for m in marks], dtype=float)
    truths = np.array([mark.truth for mark in marks], dtype=bool)
    return calibration_error(chances, truths), brier_score(chances, truths)
