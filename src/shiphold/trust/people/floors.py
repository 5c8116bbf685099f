"""What stands between a suite, or one of its categories, and the word "validated"."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from shiphold.suite.schema.agreement import Floors
from shiphold.trust.people.comparing import Compared
from shiphold.trust.people.figures import Rates
from shiphold.wording import count, percent, some

ABSENT = "absent_records"
_TOO_FEW = "too_few_labels"


class Shortfall(Struct, frozen=True):
    code: str
    message: str


def of_rates(dev: Rates, floors: Floors) -> Iterator[Shortfall]:
    for name, kind, rate, floor in (
        ("catch rate", "fail", dev.catch_rate, floors.min_catch_rate),
        ("clean pass rate", "pass", dev.clean_pass_rate, floors.min_clean_pass_rate),
    ):
        if rate.value is None:
            yield Shortfall(_TOO_FEW, f"the {name} is unknown until people {kind} a dev trial")
        elif rate.value < floor:
            yield Shortfall(
                "under_floor", f"the {name} is {percent(rate.value)}, under {percent(floor)}"
            )


def of_counts(counted: Rates, floors: Floors) -> Iterator[Shortfall]:
    if (total := counted.people_failed + counted.people_passed) < floors.min_labels:
        yield Shortfall(_TOO_FEW, f"{total} of {floors.min_labels} trials are labelled")
    yield from _of_each(counted, floors.min_each, "trial")


def of_category(dev: Rates, floors: Floors) -> list[Shortfall]:
    """The rates of too few trials say nothing, high or low."""
    return [*_of_each(dev, floors.min_each_in_category, "dev trial")] or [*of_rates(dev, floors)]


def _of_each(rates: Rates, least: int, noun: str) -> Iterator[Shortfall]:
    for kind, found in (("failed", rates.people_failed), ("passed", rates.people_passed)):
        if found < least:
            yield Shortfall(
                _TOO_FEW, f"people have {kind} {found} of the {count(least, noun)} needed"
            )


def of_records(trials: Sequence[Compared]) -> Iterator[Shortfall]:
    if absent := [trial for trial in trials if trial.grading is None]:
        runs = some(sorted({trial.opinion.first.origin.run for trial in absent}))
        yield Shortfall(
            ABSENT,
            f"there is no record here of {count(len(absent), 'labelled trial')}, so the suite "
            f"counts as wrong on each. Name the run ({runs}), or bring the labeller's "
            "private/trials.jsonl. agreement.json is left as it was",
        )


def of_loose_ends(trials: Sequence[Compared]) -> Iterator[Shortfall]:
    if stale := sum(trial.predates_rules for trial in trials):
        message = (
            f"the standard has changed since people labelled {count(stale, 'trial')}. Use "
            "`review --recheck`, or check the file of labels and import it again"
        )
        yield Shortfall("old_standard", message)
    if unruled := sum(trial.opinion.passed is None for trial in trials):
        yield Shortfall("unruled", f"labellers differ on {count(unruled, 'trial')} with no ruling")
    if bare := sum(trial.is_open_to_study and not trial.opinion.cause for trial in trials):
        message = f"the suite differs from people on {count(bare, 'dev trial')} with no cause given"
        yield Shortfall("no_cause", message)
