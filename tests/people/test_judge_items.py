import shutil
from pathlib import Path

import msgspec
import pytest

from shiphold.errors import InputError
from shiphold.judges import cache
from shiphold.trust.people.judge_items import JudgeQueue, judge_cards, recalibrate
from tests.people.clinic import JUDGED, is_right


def calls():
    return len(Path("judge-calls").read_text())


def label_for_the_judge(clinic):
    queue = JudgeQueue(clinic.desk(), "manners")
    for offer in queue.next("a", [], 100).items:
        queue.label(offer.item, offer.for_threshold, "a", passed=is_right(offer), note="")


def test_a_judge_speaks_in_a_regrade_only_once_calibrated_and_at_its_threshold(clinic):
    clinic.run(*["right", "rude"] * 8, **JUDGED).label("a", 20)
    assert clinic.measure().dev.catch_rate.value == 0
    label_for_the_judge(clinic)
    made = calls()
    recalibrate(clinic.desk(), "manners", 0)
    assert (clinic.measure().dev.catch_rate.value, calls()) == (1, made)
    shutil.rmtree(cache.FOLDER)
    dev = clinic.measure().dev
    assert (dev.catch_rate.value, dev.clean_pass_rate.value, calls()) == (0, 0, made)


def test_recalibrating_makes_no_more_calls_than_were_confirmed(clinic):
    label_for_the_judge(clinic.run("right", "rude", **JUDGED))
    shutil.rmtree(cache.FOLDER)
    made = calls()
    [card] = judge_cards(clinic.desk())
    with pytest.raises(InputError, match="now takes 8 calls"):
        recalibrate(clinic.desk(), "manners", card.status.calls - 1)
    assert calls() == made
    recalibrate(clinic.desk(), "manners", card.status.calls)
    assert calls() == made + 8


def test_two_people_get_different_items_and_nothing_that_the_judge_said(clinic):
    queue = JudgeQueue(clinic.run("right", "rude", **JUDGED).desk(), "manners")
    first, second = (queue.next(name, [], 4).items for name in "ab")
    assert len({offer.item for offer in (*first, *second)}) == 8
    assert b"own reasons" not in msgspec.json.encode(first)
    restarted = JudgeQueue(clinic.desk(), "manners")
    restarted.label(first[0].item, False, "a", passed=True, note="")
    assert restarted.next("a", [], 1).labelled == 1
