"""Labelling items for a judge on the review page, and calibrating it again."""

import sys
from time import monotonic

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from shiphold.checks.grader import Grader
from shiphold.errors import InputError
from shiphold.sandbox.workspace import Workspace
from shiphold.stats.types import Estimate
from shiphold.suite.judges import Question, judges_of
from shiphold.trust.judges.calibrating import calibrate, quote
from shiphold.trust.judges.labels import Item, add_label, item_id, labels_of
from shiphold.trust.judges.picking import Picker
from shiphold.trust.people.desk import Desk
from shiphold.trust.people.regrading import last_calibrations
from shiphold.trust.people.showing import Part, part
from shiphold.wording import count

_LOAN_SECONDS = 600


class Asked(Struct, frozen=True):
    text: str
    passing: str
    """The answer that is nearest a pass."""


class JudgeCard(Struct, frozen=True, kw_only=True):
    name: str
    guidance: str
    questions: list[Asked]
    labels: int
    tpr: Estimate
    tnr: Estimate
    shortfalls: tuple[str, ...]


class JudgeOffer(Struct, frozen=True):
    """What the judge is shown, and nothing that it said."""

    item: str
    for_threshold: bool
    parts: list[Part]


class JudgeOffers(Struct, frozen=True):
    items: list[JudgeOffer]
    labelled: int


def judge_cards(desk: Desk) -> list[JudgeCard]:
    with Workspace(desk.suite.folder) as workspace:
        measured = last_calibrations(desk, Grader(desk.suite, workspace, "cached"))
    return [
        JudgeCard(
            name=name,
            guidance=judge.guidance,
            questions=[*map(_asked, judge.questions)],
            labels=len(labels_of(desk.suite, name, judge).items),
            tpr=last.tpr if (last := measured.get(name)) else Estimate(),
            tnr=last.tnr if last else Estimate(),
            shortfalls=last.shortfalls if last else ("it has not been measured as it is today",),
        )
        for name, judge in judges_of(desk.suite).items()
    ]


def _asked(question: Question) -> Asked:
    name, best = max(question.options.items(), key=lambda option: option[1].credit)
    return Asked(question.text, f"{name}: {best.meaning}" if best.meaning else name)


def recalibrate(desk: Desk, judge: str, confirmed_calls: int) -> None:
    if (calls := quote(desk.suite, judge).calls) > confirmed_calls:
        raise InputError(f"it now takes {count(calls, 'call')}. Cancel, and confirm the new cost")
    calibrate(desk.suite, [judge])


class JudgeQueue:
    """There is one order for everyone, so an item is lent to one person at a time."""

    def __init__(self, desk: Desk, judge: str) -> None:
        self._suite = desk.suite
        self._picker = Picker(desk.suite, desk.pool.runs, judge)
        self.judge = self._picker.judge
        self._offered: dict[str, Item] = {}
        self._loans: dict[str, tuple[str, float]] = {}

    def next(self, labeller: str, held: list[str], most: int) -> JudgeOffers:
        since = monotonic() - _LOAN_SECONDS
        lent = (id for id, (to, at) in self._loans.items() if to != labeller and at > since)
        labelled = labels_of(self._suite, self._picker.name, self.judge).items
        away = {*held, *lent}
        found = self._by_id(self._picker.next_items(most + len(away)))
        free = [id for id in found if id not in away][:most]
        self._offered |= {id: found[id] for id in free}
        self._loans |= dict.fromkeys(free, (labeller, monotonic()))
        return JudgeOffers([_offer(id, found[id]) for id in free], len(labelled))

    def label(self, id: str, for_threshold: bool, by: str, *, passed: bool, note: str) -> None:
        if id not in self._offered:  # an earlier server offered it
            self._offered |= self._by_id(self._picker.items(sys.maxsize))
        if id not in self._offered:
            raise InputError("this item is in no run here. Name the run that has it")
        item = replace(self._offered[id], for_threshold=for_threshold)
        add_label(self._suite, item, by, passed=passed, note=note)

    def _by_id(self, items: list[Item]) -> dict[str, Item]:
        return {item_id(self.judge, item.parts): item for item in items}


def _offer(id: str, item: Item) -> JudgeOffer:
    seen = msgspec.to_builtins(item.parts)
    return JudgeOffer(id, item.for_threshold, [part(name, value) for name, value in seen.items()])
