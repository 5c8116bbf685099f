"""How many cases each of the two sets needs, and what that many can detect."""

from collections import Counter
from math import ceil

from msgspec import Struct

from shiphold.errors import InputError
from shiphold.scorecard.weighing.finding import FALSE_BLOCK_ON_DELTA
from shiphold.stats.one_look import planned_effect
from shiphold.stats.types import Z_95
from shiphold.suite.gaps import omissions
from shiphold.suite.loaded import Suite
from shiphold.suite.schema.declared import CaseSet, Category
from shiphold.trust.cases.coverage import categories_of

ALL = "all cases"
"""The one category of a suite that has none."""
FOR_A_CATEGORY, FOR_A_SIMPLE_ONE = 10, 3


class Quota(Struct, frozen=True):
    category: str
    has: int
    needs: int | None
    """None where the category's share of traffic is not known."""
    weight: float | None = None
    """Its share among the categories that have one."""

    @property
    def lacks(self) -> int | None:
        return None if self.needs is None else max(0, self.needs - self.has)


class SetSize(Struct, frozen=True):
    has: int
    needs: int
    categories: list[Quota]
    detectable_effect: float | None
    """With the cases that it has. None without any."""
    detectable_effect_if_filled: float


class Allocation(Struct, frozen=True, kw_only=True):
    schema: str = "shiphold/allocation@1"
    suite: str
    half_width: float
    pass_rate: float
    repeats: int
    sample_size: int
    """z² p (1 − p) / h², before each category's part of it is rounded up."""
    traffic_covered: float | None
    """The sum of the shares."""
    error_finding: SetSize
    quality_estimate: SetSize
    unassigned_cases: list[str]
    """Those with no `set`, or with no category where others have one."""
    omissions: list[str]


def allocate(
    suite: Suite, *, half_width: float = 0.05, pass_rate: float = 0.5, repeats: int = 5
) -> Allocation:
    """The quality estimate is to be known to ± `half_width`. A rate of 0.5 needs most cases."""
    if not (half_width > 0 and 0 < pass_rate < 1):
        raise InputError("--half-width and --pass-rate are shares, such as 0.05 and 0.8")
    named = categories_of(suite)
    categories = named or {ALL: Category(share=1.0)}
    has = Counter((case.set, case.category if named else ALL) for case in suite.cases)
    sample = ceil(Z_95**2 * pass_rate * (1 - pass_rate) / half_width**2)
    covered = sum(category.share or 0 for category in categories.values())

    def sized(quotas: list[Quota], least: int) -> SetSize:
        now, filled = sum(q.has for q in quotas), max(least, sum(q.needs or 0 for q in quotas))
        return SetSize(now, filled, quotas, effect(now) if now else None, effect(filled))

    def effect(cases: int) -> float:
        return planned_effect(cases, repeats, pass_rate, alpha=FALSE_BLOCK_ON_DELTA)

    return Allocation(
        suite=suite.name,
        half_width=half_width,
        pass_rate=pass_rate,
        repeats=repeats,
        sample_size=sample,
        traffic_covered=covered or None,
        error_finding=sized([_to_find(*item, has) for item in categories.items()], 0),
        quality_estimate=sized(
            [_to_estimate(*item, has, sample, covered) for item in categories.items()], sample
        ),
        unassigned_cases=[
            str(case.id) for case in suite.cases if not case.set or (named and not case.category)
        ],
        omissions=omissions(suite),
    )


_Census = Counter[tuple[CaseSet | None, str | None]]


def _to_find(name: str, category: Category, has: _Census) -> Quota:
    needs = FOR_A_SIMPLE_ONE if category.simple else FOR_A_CATEGORY
    return Quota(name, has["error_finding", name], needs)


def _to_estimate(name: str, category: Category, has: _Census, sample: int, covered: float) -> Quota:
    if category.share is None or not covered:
        return Quota(name, has["quality_estimate", name], None)
    weight = category.share / covered
    return Quota(name, has["quality_estimate", name], ceil(round(sample * weight, 9)), weight)
