"""All that the labels say of one judge, and the rule for when it counts."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict

from shiphold.records.evidence.calibration import Confusion
from shiphold.stats.agreement import brier_score, calibration_error
from shiphold.stats.correction import informedness
from shiphold.trust.judges.consensus import People
from shiphold.trust.judges.rates import (
    PASS_FAIL,
    Marked,
    Rates,
    Sides,
    by_category,
    is_held_out,
    rates_of,
    thresholded,
)
from shiphold.wording import count, percent

MIN_LABELS = 60
MIN_OF_EACH_KIND = 15
USABLE_LABELS = 100
MOST_DISPUTED = 0.2


class Floors(Struct, frozen=True):
    min_tpr: float = 0.75
    min_tnr: float = 0.75


def shortfalls(rates: Rates, holdout: Rates, people: People, floors: Floors) -> tuple[str, ...]:
    """Why the judge does not count, as sentences. There are none when it does."""
    if rates.confusion is None:
        return ("its labels are not passes and fails, so it has no TPR and TNR",)
    lacking = tuple(_too_few(rates.labels, rates.confusion))
    weak = tuple(_below_floors(rates, holdout, floors))
    return (*lacking, *_disputes(people), *weak, *(() if lacking else _guessing(rates)))


def has_failed(rates: Rates, floors: Floors) -> bool:
    """Whether more labels could hardly save the judge."""
    ends = ((rates.tpr.high, floors.min_tpr), (rates.tnr.high, floors.min_tnr))
    is_below = any(high is not None and high < floor for high, floor in ends)
    return is_below or (not lacks_labels(rates) and any(_guessing(rates)))


def lacks_labels(rates: Rates) -> bool:
    return rates.confusion is not None and any(_too_few(rates.labels, rates.confusion))


def _too_few(labels: int, confusion: Confusion) -> Iterator[str]:
    if labels < MIN_LABELS:
        yield f"it has {count(labels, 'label')} on distinct items, and needs {MIN_LABELS}"
    passes = confusion.pass_pass + confusion.pass_fail
    for verb, items in (("passed", passes), ("failed", labels - passes)):
        if labels and items < MIN_OF_EACH_KIND:
            yield f"it has {count(items, 'item')} that people {verb}, and needs {MIN_OF_EACH_KIND}"


def is_split(people: People) -> bool:
    """Disputed items are the hard ones, so leaving many out would flatter the judge."""
    return people.disputed > MOST_DISPUTED * people.items


def _disputes(people: People) -> Iterator[str]:
    if is_split(people):
        yield (
            f"people are split on {people.disputed:,} of {count(people.items, 'item')}, "
            f"and at most {percent(MOST_DISPUTED)} may be left out"
        )


def _below_floors(rates: Rates, holdout: Rates, floors: Floors) -> Iterator[str]:
    """A holdout is small, so it speaks against the judge only with its whole interval."""
    for name, overall, held_out, floor in (
        ("TPR", rates.tpr.value, holdout.tpr.high, floors.min_tpr),
        ("TNR", rates.tnr.value, holdout.tnr.high, floors.min_tnr),
    ):
        if overall is not None and overall < floor:
            yield f"its {name} is {percent(overall)}, below the floor of {percent(floor)}"
        elif held_out is not None and held_out < floor:
            yield (
                f"its {name} on the holdout is at most {percent(held_out)}, "
                f"below the floor of {percent(floor)}"
            )


def _guessing(rates: Rates) -> Iterator[str]:
    if (informedness(rates.tpr, rates.tnr).low or 0) <= 0:
        yield "it is not clearly better than a guess: TPR + TNR − 1 may be 0 or less"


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
