"""What people have said of each trial: their labels, a ruling and a cause."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from shiphold.records.evidence.labels import Cause, Label, Ledgers, Ruling, in_time

WARM_UP, SHARED, EACH_CASE, RANDOM = "warm_up", "shared", "each_case", "random"
CHANGED, RECHECK, IMPORTED = "changed", "recheck", "imported"

DRAWN = frozenset({EACH_CASE, RANDOM, IMPORTED})
"""The ways of choosing a trial that cannot depend on a verdict. Only these enter a rate."""


@dataclass
class Opinion:
    """All that people have said of one trial."""

    first: Label
    labels: dict[str, Label] = field(default_factory=dict)
    """Each labeller's latest."""
    is_drawn: bool = False
    ruling: Ruling | None = None
    last_cause: Cause | None = None

    @cached_property
    def passed(self) -> bool | None:
        """None while labellers differ and nobody has ruled."""
        if self.ruling:
            return self.ruling.passed
        return None if self.is_disputed else self.labels[self.first.labeller].passed

    @property
    def is_disputed(self) -> bool:
        return len({label.passed for label in self.labels.values()}) > 1

    @property
    def is_settled(self) -> bool:
        """Whether more than one person's word is behind the verdict."""
        return self.passed is not None and (len(self.labels) > 1 or self.ruling is not None)

    @property
    def people(self) -> set[str]:
        """Everyone who has written on this trial."""
        return {*self.labels, *(line.by for line in (self.ruling, self.last_cause) if line)}

    @property
    def cause(self) -> Cause | None:
        cause = self.last_cause
        return cause if cause and cause.people_passed == self.passed else None

    def predates(self, standard_of: Callable[[str], str]) -> bool:
        """Whether nobody has labelled it by today's rules."""
        return all(label.predates(standard_of) for label in self.labels.values())


@dataclass(frozen=True)
class Book:
    opinions: dict[str, Opinion]
    practice: list[Label]
    """Warm-up labels. Their answers were shown, so they count for nothing."""


def read_book(ledgers: Ledgers) -> Book:
    book = Book({}, [])
    for label in in_time(ledgers.labels):
        if label.chosen_by == WARM_UP:
            book.practice.append(label)
            continue
        opinion = book.opinions.setdefault(label.trial, Opinion(label))
        opinion.labels[label.labeller] = label
        opinion.is_drawn |= label.chosen_by in DRAWN
    for ruling in in_time(ledgers.rulings):
        if ruling.trial in book.opinions:
            book.opinions[ruling.trial].ruling = ruling
    for cause in in_time(ledgers.causes):
        if cause.trial in book.opinions:
            book.opinions[cause.trial].last_cause = cause
    return book
