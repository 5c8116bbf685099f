"""Trials on which labellers differ, and the rulings that settle them."""

from msgspec import Struct

from shiphold.errors import InputError
from shiphold.records.labels import Ruling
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
    total: int


def words_of(said: Opinion) -> list[Word]:
    words = [Word(name, label.passed, label.note) for name, label in sorted(said.labels.items())]
    ruling = said.ruling
    return [*words, Word(ruling.by, ruling.passed, ruling.note, True)] if ruling else words


def disputes(desk: Desk) -> Disputes:
    unruled = [
        (kept, said)
        for trial, said in desk.book().opinions.items()
        if said.passed is None and desk.may_show(said.first.case, said.first.input)
        if (kept := desk.pool.get(trial))
    ]
    items = [Dispute(show(desk, kept), words_of(said)) for kept, said in unruled[:PAGE]]
    return Disputes(items, len(unruled))


def opinion_on(desk: Desk, trial: str) -> Opinion:
    if said := desk.book().opinions.get(trial):
        return said
    raise InputError("nobody has labelled this trial. Label it first")


def add_ruling(desk: Desk, trial: str, by: str, *, passed: bool, note: str) -> None:
    said = opinion_on(desk, trial)
    if len({label.passed for label in said.labels.values()}) == 1:
        raise InputError("the labellers agree on this trial, so it needs no ruling")
    ruling = Ruling(trial=trial, by=by, passed=passed, note=desk.fit_to_commit(note), at=now())
    desk.ledgers.rulings.append(ruling)
