"""What people together said of each item."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from msgspec import Struct

from shiphold.stats.agreement import share
from shiphold.stats.types import Estimate
from shiphold.trust.judges.rates import Answer

T = TypeVar("T")

Votes = Mapping[str, Sequence[Answer]]
"""For each item, the label of each person who gave one."""


class People(Struct, frozen=True):
    """How far people agree with each other, which is the most that a judge can be asked for."""

    items: int
    shared: int
    """The items that several people labelled."""
    unanimous: Estimate
    """Among the shared ones."""
    disputed: int
    """The items with no majority. They have no truth, and are in no rate."""


def majority(votes: Sequence[T]) -> T | None:
    answer, times = Counter(votes).most_common(1)[0]
    return answer if 2 * times > len(votes) else None


def consensus(
    votes: Votes, settle: Callable[[Sequence[Answer]], Answer | None] = majority
) -> tuple[dict[str, Answer], People]:
    truths = {item: truth for item, given in votes.items() if (truth := settle(given)) is not None}
    shared = [given for given in votes.values() if len(given) > 1]
    unanimous = share(sum(len(set(given)) == 1 for given in shared), len(shared))
    return truths, People(len(votes), len(shared), unanimous, len(votes) - len(truths))
