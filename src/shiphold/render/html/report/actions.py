"""Everything that a report says should be done, the most pressing first and each step once."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from shiphold.render.sheet import Statement
from shiphold.scorecard.model import Scorecard

_BUDGET = "bring it within the budget, or change `budgets` in the suite"


def next_actions(
    card: Scorecard, others: Iterable[Statement], as_sentence: Callable[[str], str]
) -> list[Statement]:
    by_step: dict[str, list[str]] = {}
    for text, step in [*_of_reasons(card), *((s.text, s.next) for s in others)]:
        if step and text not in by_step.setdefault(step, []):
            by_step[step].append(text)
    said = {*by_step}
    for safeguard in card.safeguards:
        if safeguard.next and safeguard.next not in said:
            by_step.setdefault(safeguard.next, []).append(safeguard.found)
    return [Statement(as_sentence("; ".join(texts)), next=step) for step, texts in by_step.items()]


def _of_reasons(card: Scorecard) -> Iterator[tuple[str, str | None]]:
    """A candidate is named unless every one has the same reason."""
    given = Counter(reason.message for reason in card.reasons)
    for reason in card.reasons:
        is_own = reason.variant and given[reason.message] < len(card.comparisons)
        whose = f"{reason.variant}: " if is_own else ""
        yield whose + reason.message, _BUDGET if reason.code == "over_budget" else reason.next
