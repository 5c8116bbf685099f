"""Trials on which labellers differ, and the rulings that settle them."""

from math import inf

from msgspec import Struct

from shiphold.errors import InputError
from shiphold.records.evidence.labels import Ruling
from shiphold.records.manifest import now
from shiphold.trust.people.desk import Desk
from shiphold.trust.people.settling import Opinion
from shiphold.trust.people.showing import Shown, show

PAGE = 50
"""The most trials that are listed at once."""


class Word(Struct, frozen=True):
    """What one person said."""

    by: str
    passed: bool
    note: str
    is_ruling: bool = False


class Dispute(Struct, frozen=True):
    """It holds no verdict of the suite, which would sway the ruling."""

    shown: Shown
    words: list[Word]


class Disputes(Struct, frozen=True):
    items: list[Dispute]
    """Those with no ruling come first, and then the latest rulings."""
    open: int


def words_of(said: Opinion) -> list[Word]:
    words = [Word(name, label.passed, label.note) for name, label in sorted(said.labels.items())]
    ruling = said.ruling
    return [*words, Word(ruling.by, ruling.passed, ruling.note, True)] if ruling else words


def disputes(desk: Desk) -> Disputes:
    found = [
        (kept, said)
        for trial, said in desk.book().opinions.items()
        if said.is_disputed and desk.may_show(said.first.case, said.first.input)
        if (kept := desk.pool.get(trial))
    ]
    found.sort(key=lambda each: -each[1].ruling.at.timestamp() if each[1].ruling else -inf)
    items = [Dispute(show(desk, kept), words_of(said)) for kept, said in found[:PAGE]]
    return Disputes(items, sum(said.ruling is None for _, said in found))


def opinion_on(desk: Desk, trial: str) -> Opinion:
    if said := desk.book().opinions.get(trial):
        return said
    raise InputError("nobody has labelled this trial. Label it first")


def add_ruling(desk: Desk, trial: str, by: str, *, passed: bool, note: str) -> None:
    if not opinion_on(desk, trial).is_disputed:
        raise InputError("the labellers agree on this trial, so it needs no ruling")
    ruling = Ruling(trial=trial, by=by, passed=passed, note=desk.fit_to_commit(note), at=now())
    desk.ledgers.rulings.append(ruling)
