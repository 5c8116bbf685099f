import shutil
from pathlib import Path

import msgspec
import pytest

from shiphold.errors import InputError
from shiphold.judges import cache
from shiphold.trust.judges.queue import Picker
from shiphold.trust.people.judge_items import JudgeQueue, judge_cards, recalibrate
from tests.review.served import serving
from tests.trust.people.clinic import JUDGED, codes, is_right


def calls():
    return len(Path("judge-calls").read_text())


def label_for_the_judge(clinic):
    queue = JudgeQueue(clinic.review(), "manners")
    for offer in queue.next("a", [], 100).items:
        queue.label(offer.item, "a", passed=is_right(offer), note="")


def test_a_judge_speaks_in_a_regrade_only_once_calibrated_and_at_its_threshold(clinic):
    clinic.run(*["right", "rude"] * 8, **JUDGED).label("a", 20)
    assert clinic.measure().dev.catch_rate.value == 0
    label_for_the_judge(clinic)
    made = calls()
    recalibrate(clinic.review(), "manners", 0)
    assert (clinic.measure().dev.catch_rate.value, calls()) == (1, made)
    stored = (clinic.trust / "agreement.json").read_text()
    shutil.rmtree(cache.FOLDER)
    found = clinic.measure()
    assert (found.dev.catch_rate.value, found.dev.clean_pass_rate.value, calls()) == (0, 0, made)
    assert "20 trials with no verdict in the judges' cache" in found.notes[0]
    assert (clinic.trust / "agreement.json").read_text() == stored


def test_agreement_asks_for_the_judge_that_it_left_out_before_any_cause(clinic):
    clinic.run(*["right", "rude"] * 8, **JUDGED).label("a", 20)
    assert codes(clinic.measure()) == ["judge_left_out"]
    assert clinic.measure().next == f"shiphold review {clinic.file} --judges"
    with serving(clinic, "--judges") as page:
        assert page.link.endswith("#judges")
    label_for_the_judge(clinic)
    assert clinic.measure().next == f"shiphold judge calibrate {clinic.file} --judge manners"


def test_recalibrating_makes_no_more_calls_than_were_confirmed(clinic):
    label_for_the_judge(clinic.run("right", "rude", **JUDGED))
    shutil.rmtree(cache.FOLDER)
    made = calls()
    [card] = judge_cards(clinic.review())
    with pytest.raises(InputError, match="now takes 8 calls"):
        recalibrate(clinic.review(), "manners", card.status.calls - 1)
    assert calls() == made
    recalibrate(clinic.review(), "manners", card.status.calls)
    assert calls() == made + 8


def test_two_people_get_different_items_and_nothing_that_the_judge_said(clinic):
    queue = JudgeQueue(clinic.run("right", "rude", **JUDGED).review(), "manners")
    first, second = (queue.next(name, [], 4).items for name in "ab")
    assert len({offer.item for offer in (*first, *second)}) == 8
    assert b"own reasons" not in msgspec.json.encode(first)
    restarted = JudgeQueue(clinic.review(), "manners")
    restarted.label(first[0].item, "a", passed=True, note="")
    assert restarted.next("a", [], 1).labelled == 1


def test_an_item_picked_for_its_score_looks_like_any_other_and_stays_so_after_a_restart(clinic):
    label_for_the_judge(clinic.run(*["right", "rude"] * 8, **JUDGED))
    recalibrate(clinic.review(), "manners", 0)
    clinic.run(*["right", "rude"] * 24)
    first = JudgeQueue(clinic.review(), "manners")
    offers = first.next("a", [], 20).items
    assert b"threshold" not in msgspec.json.encode(offers)
    picked = Picker(clinic.review().suite, clinic.review().pool.runs, "manners").next_items(20)
    [near, *_] = (id for id, item in picked.items() if item.for_threshold)
    for _ in range(2):  # the page sends a label again until it is acknowledged
        JudgeQueue(clinic.review(), "manners").label(near, "a", passed=True, note="")
        assert clinic.lines("judge-labels")[-1]["for_threshold"]
