"""The rule for when a judge counts."""

from collections.abc import Iterator

from msgspec import Struct

from shiphold.records.evidence.calibration import Confusion
from shiphold.stats.correction import informedness
from shiphold.trust.judges.consensus import People
from shiphold.trust.judges.rates import Rates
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
