"""The figures of agreement, and where they fall short of their floors."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

from msgspec import Struct

from shiphold.stats.agreement import kappa, share
from shiphold.stats.types import Estimate
from shiphold.suite.schema.agreement import Floors
from shiphold.trust.people.opinions import DRAWN, RANDOM
from shiphold.trust.people.regrade import Compared
from shiphold.wording import count, percent, some


class Rates(Struct, frozen=True, kw_only=True):
    people_failed: int
    caught: int
    catch_rate: Estimate
    """Of the trials that people fail, the share that the suite fails."""
    people_passed: int
    cleared: int
    clean_pass_rate: Estimate
    """Of the trials that people pass, the share that the suite passes."""


class Pair(Struct, frozen=True, kw_only=True):
    labellers: tuple[str, str]
    trials: int
    agreed: Estimate
    kappa: Estimate


class Yield(Struct, frozen=True, kw_only=True):
    """What one way of choosing trials has turned up."""

    chosen_by: str
    trials: int
    failures: Estimate
    """The share that people fail."""
    times_random: float | None
    """That share over the share among trials drawn at random."""
    suite_errors: Estimate
    """The share on which the suite is wrong."""
    in_rates: bool


def rates(trials: Sequence[Compared]) -> Rates:
    failed = [trial for trial in trials if trial.opinion.passed is False]
    passed = [trial for trial in trials if trial.opinion.passed]
    caught, cleared = (sum(not trial.differs for trial in kind) for kind in (failed, passed))
    return Rates(
        people_failed=len(failed),
        caught=caught,
        catch_rate=share(caught, len(failed)),
        people_passed=len(passed),
        cleared=cleared,
        clean_pass_rate=share(cleared, len(passed)),
    )


def pairs(trials: Iterable[Compared]) -> list[Pair]:
    """On what each said, before any ruling."""
    both = defaultdict(list)
    for trial in trials:
        for (one, first), (other, second) in combinations(sorted(trial.opinion.labels.items()), 2):
            both[one, other].append((first.passed, second.passed))
    return [
        Pair(
            labellers=labellers,
            trials=len(said),
            agreed=share(sum(first == second for first, second in said), len(said)),
            kappa=kappa(said),
        )
        for labellers, said in sorted(both.items())
    ]


def yields(trials: Iterable[Compared]) -> list[Yield]:
    """A trial goes to the way that first brought it to somebody."""
    by_way = defaultdict(list)
    for trial in trials:
        if trial.opinion.passed is not None:
            by_way[trial.opinion.first.chosen_by].append(trial)
    chance = _failures(by_way.get(RANDOM, ())).value
    return [_yield(way, chosen, chance) for way, chosen in sorted(by_way.items())]


def _yield(way: str, chosen: Sequence[Compared], chance: float | None) -> Yield:
    failures = _failures(chosen)
    return Yield(
        chosen_by=way,
        trials=len(chosen),
        failures=failures,
        times_random=failures.value / chance if chance and failures.value is not None else None,
        suite_errors=share(sum(trial.differs for trial in chosen), len(chosen)),
        in_rates=way in DRAWN,
    )


def _failures(trials: Sequence[Compared]) -> Estimate:
    return share(sum(not trial.opinion.passed for trial in trials), len(trials))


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


def without_judges(shortfalls: Sequence[Shortfall], judges: Sequence[str]) -> list[Shortfall]:
    """Low rates and their causes are moot while these judges have no say."""
    message = (
        f"the rates leave out {some(judges)}, since a judge counts only once it is calibrated. "
        "Calibrate it first, on items of its own: labels on trials do not serve"
    )
    kept = (each for each in shortfalls if each.code not in ("under_floor", "no_cause"))
    return [*kept, Shortfall("judge_left_out", message)]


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
