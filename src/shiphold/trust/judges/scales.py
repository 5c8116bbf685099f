"""What the labels of a table mean. People's labels decide: verdicts, choices or scores."""

from collections.abc import Sequence
from statistics import median
from typing import Literal

from msgspec import Struct

from shiphold.importers.labels import Label, LabelRow
from shiphold.trust.judges.consensus import majority
from shiphold.trust.judges.marks import Answer
from shiphold.trust.judges.rates import MOST_OPTIONS, PASS_FAIL, Sides, spelt
from shiphold.wording import clip

Kind = Literal["verdicts", "choices", "scores"]


class Scale(Struct, frozen=True):
    kind: Kind
    options: tuple[Answer, ...] = ()
    pass_at: float | None = None
    """The least score that passes, for people and judges alike."""

    @property
    def sides(self) -> Sides:
        if self.kind == "verdicts" or self.pass_at is not None:
            return PASS_FAIL
        return (self.options[0], self.options[1]) if len(self.options) == 2 else None

    def settle(self, votes: Sequence[Answer]) -> Answer | None:
        return median(map(float, votes)) if self.kind == "scores" else majority(votes)

    def answer(self, label: Label) -> Answer | None:
        """None for a label that is not on the scale."""
        if self.kind == "choices":
            return label if label in self.options else None
        if label is None or isinstance(label, str):
            return None
        line = 0.5 if self.kind == "verdicts" else self.pass_at
        return float(label) if line is None else label >= line


def scale_of(people: Sequence[LabelRow], pass_at: float | None) -> Scale:
    labels = {row.label for row in people if row.label is not None}
    numbers = {label for label in labels if not isinstance(label, str)}
    if pass_at is not None:
        _refuse_any(people, labels - numbers, "is no score, which --pass-at needs")
        return Scale("scores", pass_at=pass_at)
    if any(type(row.label) is bool for row in people) or numbers in ({0}, {1}, {0, 1}):
        _refuse_any(people, labels - {0, 1}, "is neither a pass nor a fail, as the others are")
        return Scale("verdicts")
    if labels == numbers and (len(labels) > 2 or any(label % 1 for label in numbers)):
        return Scale("scores")
    if len(labels) > MOST_OPTIONS:
        _refuse_any(people, labels - numbers, f"is one of over {MOST_OPTIONS} different choices")
    return Scale("choices", tuple(sorted(labels, key=lambda label: (label != 1, spelt(label)))))


def _refuse_any(people: Sequence[LabelRow], strays: set[Answer], why: str) -> None:
    for row in people:
        if row.label in strays:
            shown = clip(spelt(row.label), 60)
            raise row.refuse(f'the label "{shown}" {why}. Correct it, or leave it empty')
