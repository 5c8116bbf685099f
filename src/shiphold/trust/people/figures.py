"""The figures of agreement: the suite with people, people with each other, and yields."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations

from msgspec import Struct

from shiphold.stats.agreement import kappa, share
from shiphold.stats.types import Estimate
from shiphold.trust.people.comparing import Compared
from shiphold.trust.people.settling import DRAWN, RANDOM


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
