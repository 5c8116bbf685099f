"""Labelling items for a judge on the review page, and calibrating it again."""

import sys
from collections.abc import Sequence
from time import monotonic

import msgspec
from msgspec import Struct

from shiphold.errors import InputError
from shiphold.suite.judges import judges_of
from shiphold.trust.judges.calibration import calibrate
from shiphold.trust.judges.labels import Item, add_labels, labels_of
from shiphold.trust.judges.names import one_judge
from shiphold.trust.judges.queue import Picker
from shiphold.trust.judges.sample import asked_of_people
from shiphold.trust.judges.status import Status, statuses
from shiphold.trust.judges.validity import MIN_LABELS
from shiphold.trust.people.display import Part, part
from shiphold.trust.people.review import Review
from shiphold.wording import count

_LOAN_SECONDS = 600


class JudgeCard(Struct, frozen=True):
    name: str
    question: str
    guidance: str
    status: Status
    min_tpr: float
    min_tnr: float
    min_labels: int = MIN_LABELS


class JudgeOffer(Struct, frozen=True):
    """What the judge is shown, and nothing that hints at what it said."""

    item: str
    parts: list[Part]


class JudgeOffers(Struct, frozen=True):
    items: list[JudgeOffer]
    labelled: int


def judge_cards(review: Review) -> list[JudgeCard]:
    found = statuses(review.suite)
    return [
        JudgeCard(name, asked_of_people(j), j.guidance, found[name], j.min_tpr, j.min_tnr)
        for name, j in judges_of(review.suite).items()
    ]


def recalibrate(review: Review, judge: str, confirmed_calls: int) -> None:
    name, _ = one_judge(review.suite, judge)
    if (calls := statuses(review.suite)[name].calls) > confirmed_calls:
        raise InputError(f"it now takes {count(calls, 'call')}. Cancel, and confirm the new cost")
    calibrate(review.suite, [name])


class JudgeQueue:
    """There is one order for everyone, so an item is lent to one person at a time."""

    def __init__(self, review: Review, judge: str) -> None:
        self._suite = review.suite
        self._picker = Picker(review.suite, review.pool.runs, judge)
        self.judge = self._picker.judge
        self._offered: dict[str, Item] = {}
        self._loans: dict[str, tuple[str, float]] = {}

    def next(self, labeller: str, held: Sequence[str], most: int) -> JudgeOffers:
        since = monotonic() - _LOAN_SECONDS
        lent = (id for id, (to, at) in self._loans.items() if to != labeller and at > since)
        labelled = labels_of(self._suite, self._picker.name, self.judge).items
        found = self._picker.next_items(most, skip={*held, *lent})
        self._offered |= found
        self._loans |= dict.fromkeys(found, (labeller, monotonic()))
        return JudgeOffers([_offer(id, item) for id, item in found.items()], len(labelled))

    def label(self, id: str, by: str, *, passed: bool, note: str) -> None:
        if id not in self._offered:
            self._offered = self._as_offered_before() | self._offered
        if id not in self._offered:
            raise InputError("this item is in no run here. Name the run that has it")
        add_labels(self._suite, [self._offered[id].labelled(by, passed=passed, note=note or None)])

    def _as_offered_before(self) -> dict[str, Item]:
        """By an earlier server. An item that was picked for its score must not turn blind."""
        labelled = labels_of(self._suite, self._picker.name, self.judge).items
        waiting = self._picker.next_items(sys.maxsize)
        return waiting | {id: each.item for id, each in labelled.items()}


def _offer(id: str, item: Item) -> JudgeOffer:
    seen = msgspec.to_builtins(item.parts)
    return JudgeOffer(id, [part(name, value) for name, value in seen.items()])
