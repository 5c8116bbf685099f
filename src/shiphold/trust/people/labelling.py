"""Handing trials to labellers, and taking their labels."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Literal

from msgspec import Struct

from shiphold.records.evidence.labels import KeptTrial, Label
from shiphold.records.manifest import now
from shiphold.trust.people.desk import Desk
from shiphold.trust.people.moved import moved_trials
from shiphold.trust.people.pool import Pool
from shiphold.trust.people.queue import Pick, Queue, shuffled
from shiphold.trust.people.settling import WARM_UP, Book
from shiphold.trust.people.showing import Shown, show

Scope = Literal["all", "changed", "recheck"]


class Offer(Struct, frozen=True):
    chosen_by: str
    shown: Shown


class Offers(Struct, frozen=True):
    items: list[Offer]
    labelled: int
    """By this labeller, warm-up aside."""


class Answer(Struct, frozen=True):
    """The settled verdict, which follows a warm-up label."""

    passed: bool
    notes: list[str]


class Queues:
    """The queues of everyone at one server."""

    def __init__(self, pool: Pool, scope: Scope) -> None:
        self._scope = scope
        self._moved = moved_trials(pool) if scope == "changed" else set()
        self._orders: dict[str, list[str]] = {}
        self._revealed: dict[str, set[str]] = defaultdict(set)

    def reveal(self, labeller: str, trials: Iterable[str]) -> None:
        self._revealed[labeller].update(trials)

    def next(self, desk: Desk, labeller: str, held: Sequence[Pick], most: int) -> Offers:
        book = desk.book()
        picks = islice(self._picks(desk, book, labeller, held), most)
        items = [Offer(pick.chosen_by, show(desk, desk.trial(pick.trial))) for pick in picks]
        return Offers(items, sum(labeller in said.labels for said in book.opinions.values()))

    def _picks(self, desk: Desk, book: Book, labeller: str, held: Sequence[Pick]) -> Iterator[Pick]:
        if labeller not in self._orders:
            self._orders[labeller] = shuffled(desk.pool.trials, labeller)
        case_of = _open_trials(desk)
        order = [trial for trial in self._orders[labeller] if trial in case_of]
        queue = Queue(book, labeller, case_of, order, held, self._revealed[labeller])
        if self._scope == "recheck":
            return queue.recheck(desk.standard_of)
        return (
            queue.changed(self._moved & case_of.keys())
            if self._scope == "changed"
            else queue.usual()
        )


def _open_trials(desk: Desk) -> dict[str, str]:
    """The case of each trial that may be shown."""
    shown = {case for case, given in desk.pool.inputs.items() if desk.may_show(case, given)}
    case_of = {id: seen.attempt.case for id, seen in desk.pool.trials.items()}
    copies = desk.pool.copies.read().items()
    kept = {id: k.transcript.case for id, k in copies if desk.may_show(k.transcript.case, k.input)}
    return {id: case for id, case in case_of.items() if case in shown} | kept


def new_label(
    desk: Desk, kept: KeptTrial, labeller: str, *, passed: bool, note: str, chosen_by: str
) -> Label:
    case = kept.transcript.case
    return Label(
        trial=kept.id,
        case=case,
        input=kept.input,
        origin=kept.origin,
        labeller=labeller,
        passed=passed,
        note=desk.fit_to_commit(note),
        chosen_by=chosen_by,
        standard=desk.standard_of(case),
        at=now(),
    )


def add_label(desk: Desk, pick: Pick, labeller: str, *, passed: bool, note: str) -> Answer | None:
    """The trial's copy and then the label are on the disk when this returns."""
    kept = desk.trial(pick.trial)
    label = new_label(desk, kept, labeller, passed=passed, note=note, chosen_by=pick.chosen_by)
    desk.pool.copies.keep([kept])
    desk.ledgers.labels.append(label)
    return _settled_answer(desk, pick.trial) if pick.chosen_by == WARM_UP else None


def _settled_answer(desk: Desk, trial: str) -> Answer | None:
    said = desk.book().opinions.get(trial)
    if said is None or said.passed is None or not said.is_settled:
        return None
    lines = [said.ruling] if said.ruling else said.labels.values()
    return Answer(said.passed, [line.note for line in lines if line.note])
