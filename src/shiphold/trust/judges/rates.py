"""How often a judge says what people said. An error of the judge is a wrong answer."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from shiphold.records.evidence.calibration import Confusion
from shiphold.stats.agreement import best_threshold, kappa, out_of_fold_thresholds, share
from shiphold.stats.types import Estimate
from shiphold.values import fingerprint

FOLDS = 5
MOST_OPTIONS = 30
_HOLDOUT_ONE_IN = 5

Answer = bool | float | str
"""Pass or fail, a score, or a choice."""


Sides = tuple[Answer, Answer] | None
"""The positive answer and the negative one, where there are only two."""
PASS_FAIL = (True, False)

_Pairs = Sequence[tuple[Answer, Answer | None]]


class Marked(Struct, frozen=True):
    """A labelled item, beside the judge's answer."""

    item: str
    truth: Answer
    said: Answer | None
    """None when the judge erred."""
    score: float | None = None
    category: str | None = None
    blind: bool = True
    """Whether the item was picked without regard to the judge. No other enters a rate."""


@cache
def is_held_out(item: str) -> bool:
    """By a hash, so that an item never changes sides as labels are added."""
    return int(fingerprint(["holdout", item]), 16) % _HOLDOUT_ONE_IN == 0


@cache
def _fold(item: str) -> int:
    return int(fingerprint(["fold", item]), 16) % FOLDS


def thresholded(marks: Sequence[Marked]) -> tuple[float | None, list[Marked]]:
    """The threshold that the dev items choose, and verdicts that no item's own label helped."""
    dev = [mark for mark in marks if mark.score is not None and not is_held_out(mark.item)]
    scores = np.array([mark.score for mark in dev], dtype=float)
    truths = np.array([mark.truth for mark in dev], dtype=bool)
    folds = np.array([_fold(mark.item) for mark in dev], dtype=int)
    if (threshold := best_threshold(scores, truths)) is None:
        return None, list(marks)
    outside = out_of_fold_thresholds(scores, truths, folds, FOLDS)
    return threshold, [
        _cut(mark, threshold if is_held_out(mark.item) else outside[_fold(mark.item)])
        for mark in marks
    ]


def _cut(mark: Marked, threshold: float | None) -> Marked:
    if mark.score is None or threshold is None:
        return mark
    return replace(mark, said=mark.score >= threshold)


class Rates(Struct, frozen=True, kw_only=True):
    labels: int
    errors: int
    tpr: Estimate
    tnr: Estimate
    kappa: Estimate
    confusion: Confusion | None
    accuracy: Estimate | None
    """Never for passes and fails, where it would flatter a judge that always passes."""
    matrix: dict[str, dict[str, int]] | None
    """For choices and scores: the items by what people said, and then by what the judge said."""


def rates_of(marks: Sequence[Marked], sides: Sides = PASS_FAIL) -> Rates:
    given = [(mark.truth, mark.said) for mark in marks]
    pairs = _with_errors_wrong(given, sides)
    is_discrete = len({answer for pair in pairs for answer in pair}) <= 2 * MOST_OPTIONS
    is_choice = is_discrete and sides != PASS_FAIL
    return Rates(
        labels=len(marks),
        errors=sum(mark.said is None for mark in marks),
        tpr=accuracy([pair for pair in pairs if sides and pair[0] == sides[0]]),
        tnr=accuracy([pair for pair in pairs if sides and pair[0] == sides[1]]),
        kappa=kappa(pairs) if is_discrete else Estimate(),
        confusion=_confusion(pairs, sides),
        accuracy=accuracy(pairs) if is_choice else None,
        matrix=_matrix(given) if is_choice else None,
    )


def accuracy(pairs: Sequence[tuple[Answer | None, Answer | None]]) -> Estimate:
    """The share of pairs with one answer twice. Two errors are no agreement."""
    return share(sum(first is not None and first == second for first, second in pairs), len(pairs))


def by_category(marks: Sequence[Marked]) -> dict[str, list[Marked]]:
    groups = defaultdict(list)
    for mark in marks:
        if mark.category is not None:
            groups[mark.category].append(mark)
    return dict(sorted(groups.items()))


def spelt(answer: Answer | None) -> str:
    if isinstance(answer, bool):
        return "pass" if answer else "fail"
    return f"{answer:g}" if isinstance(answer, float) else answer or "error"


def _with_errors_wrong(pairs: _Pairs, sides: Sides) -> _Pairs:
    other = dict(zip(sides, reversed(sides), strict=True)) if sides else {}
    return [(truth, other.get(truth) if said is None else said) for truth, said in pairs]


def _confusion(pairs: _Pairs, sides: Sides) -> Confusion | None:
    counts = Counter(pairs)
    return Confusion(*(counts[truth, said] for truth in sides for said in sides)) if sides else None


def _matrix(pairs: _Pairs) -> dict[str, dict[str, int]]:
    matrix: dict[str, dict[str, int]] = defaultdict(dict)
    for (truth, said), items in sorted(Counter((spelt(a), spelt(b)) for a, b in pairs).items()):
        matrix[truth][said] = items
    return dict(matrix)
