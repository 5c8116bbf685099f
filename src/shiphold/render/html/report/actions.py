"""Everything that a report says should be done, the most pressing first and each step once."""

from collections.abc import Callable, Iterable, Iterator

from shiphold.render.sheet import Statement
from shiphold.scorecard.model import Scorecard

_BUDGET = "bring it within the budget, or change `budgets` in the suite"


def next_actions(
    card: Scorecard, others: Iterable[Statement], as_sentence: Callable[[str], str]
) -> list[Statement]:
    by_step: dict[str, list[str]] = {}
    for text, step in [*_of_reasons(card), *((s.text, s.next) for s in others), *_unmet(card)]:
        if step and text not in by_step.setdefault(step, []):
            by_step[step].append(text)
    return [Statement(as_sentence("; ".join(texts)), next=step) for step, texts in by_step.items()]


def _of_reasons(card: Scorecard) -> Iterator[tuple[str, str | None]]:
    for reason in card.reasons:
        whose = f"{reason.variant}: " if reason.variant and len(card.comparisons) > 1 else ""
        yield whose + reason.message, _BUDGET if reason.code == "over_budget" else reason.next


def _unmet(card: Scorecard) -> Iterator[tuple[str, str | None]]:
    return ((safeguard.found, safeguard.next) for safeguard in card.safeguards)
