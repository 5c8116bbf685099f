"""Everything that a report says should be done, the most pressing first and each step once."""

import shlex
from collections import Counter
from collections.abc import Iterator

from shiphold.scorecard.model import Scorecard
from shiphold.suite.loaded import Suite
from shiphold.trust.cases.allocation import allocate
from shiphold.trust.cases.coverage import Coverage
from shiphold.trust.cases.redundancy import Redundancy
from shiphold.wording import count, some

_BUDGET = "bring it within the budget, or change `budgets` in the suite"


def next_actions(
    card: Scorecard, suite: Suite | None, covered: Coverage | None, told: Redundancy | None
) -> dict[str, str]:
    """Each step, with why it is called for."""
    by_step: dict[str, list[str]] = {}
    for text, step in [*_of_reasons(card), *_of_cases(card, suite, covered, told)]:
        if step and text not in by_step.setdefault(step, []):
            by_step[step].append(text)
    said = {*by_step}
    for safeguard in card.safeguards:
        if safeguard.next and safeguard.next not in said:
            by_step.setdefault(safeguard.next, []).append(safeguard.found)
    return {step: "; ".join(texts) for step, texts in by_step.items()}


def _of_reasons(card: Scorecard) -> Iterator[tuple[str, str | None]]:
    """A candidate is named unless every one has the same reason."""
    given = Counter(reason.message for reason in card.reasons)
    for reason in card.reasons:
        is_own = reason.variant and given[reason.message] < len(card.comparisons)
        whose = f"{reason.variant}: " if is_own else ""
        yield whose + reason.message, _BUDGET if reason.code == "over_budget" else reason.next


def _of_cases(
    card: Scorecard, suite: Suite | None, covered: Coverage | None, told: Redundancy | None
) -> Iterator[tuple[str, str]]:
    if suite and covered and (queue := covered.queue):
        cells = some([f"{cell.row} × {cell.column}" for cell in queue], 3)
        step = f"shiphold cases coverage {shlex.quote(str(suite.path))}"
        yield f"{count(len(queue), 'empty cell')} of coverage: {cells}", step
    if suite and (thin := _thin_categories(suite)):
        step = f"shiphold cases allocate {shlex.quote(str(suite.path))}"
        yield f"some categories have too few cases: {some(thin)}", step
    if told and (spare := told.proposal.prune):
        paths = dict.fromkeys(origin.path for each in card.sources.values() for origin in each)
        text = f"{count(len(spare), 'case')} passed every trial here, and might be pruned"
        yield text, shlex.join(["shiphold", "cases", "redundancy", *paths])


def _thin_categories(suite: Suite) -> list[str]:
    """Only a suite that declares its categories has asked for cases to be shared among them."""
    if not suite.categories:
        return []
    found = allocate(suite)
    quotas = (*found.error_finding.categories, *found.quality_estimate.categories)
    return list(dict.fromkeys(quota.category for quota in quotas if quota.lacks))
