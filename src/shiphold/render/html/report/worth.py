"""What the cases are worth: what they cover, and which of them tell the variants apart."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress

from shiphold.errors import InputError
from shiphold.render.html.cases.sides import Side
from shiphold.render.sheet import Statement
from shiphold.scorecard.model import Scorecard
from shiphold.suite.loaded import Suite
from shiphold.trust.cases.allocation import allocate
from shiphold.trust.cases.coverage import Coverage, coverage_of
from shiphold.trust.cases.redundancy import Redundancy, redundancy_of
from shiphold.trust.cases.versions import History, Version
from shiphold.wording import count, some


def coverage(suite: Suite | None) -> Coverage | None:
    with suppress(InputError):
        return coverage_of(suite) if suite else None
    return None


def discrimination(sides: Sequence[Side], suite: Suite | None) -> Redundancy | None:
    """None unless two variants were measured on some case."""
    cases = {case: info for side in sides for case, info in side.infos.items()}
    with suppress(InputError):
        return redundancy_of(History([*map(_version, sides)], cases), suite)
    return None


def _version(side: Side) -> Version:
    version = Version(side.variant)
    for case, marks in side.marks.items():
        if known := sum(map(marks.count, "pfu")):
            version.trials[case], version.successes[case] = known, marks.count("p")
    return version


def steps(
    card: Scorecard, suite: Suite | None, covered: Coverage | None, told: Redundancy | None
) -> Iterator[Statement]:
    if suite and covered and (queue := covered.queue):
        cells = some([f"{cell.row} × {cell.column}" for cell in queue], 3)
        step = f"shiphold cases coverage {shlex.quote(str(suite.path))}"
        yield Statement(f"{count(len(queue), 'empty cell')} of coverage: {cells}", next=step)
    if suite and (thin := _thin_categories(suite)):
        step = f"shiphold cases allocate {shlex.quote(str(suite.path))}"
        yield Statement(f"some categories have too few cases: {some(thin)}", next=step)
    if told and (spare := told.proposal.prune):
        paths = dict.fromkeys(origin.path for each in card.sources.values() for origin in each)
        text = f"{count(len(spare), 'case')} passed every trial here, and might be pruned"
        yield Statement(text, next=shlex.join(["shiphold", "cases", "redundancy", *paths]))


def _thin_categories(suite: Suite) -> list[str]:
    """Only a suite that declares its categories has asked for cases to be shared among them."""
    if not suite.categories:
        return []
    found = allocate(suite)
    quotas = (*found.error_finding.categories, *found.quality_estimate.categories)
    return list(dict.fromkeys(quota.category for quota in quotas if quota.lacks))
