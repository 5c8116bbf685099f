from pathlib import Path

import pytest

import shiphold
from shiphold.overview.status import status_of
from shiphold.trust.people.judge_items import recalibrate
from tests.overview.following import changes, follow, offered, trust
from tests.trust.people.clinic import FLOORS, JUDGED, case
from tests.trust.people.test_judge_items import label_for_the_judge

VALIDATED = {"booking": "validated", "moving": "validated"}
PROVISIONAL = dict.fromkeys(VALIDATED, "provisional")


@pytest.fixture
def validated(clinic):
    clinic.run("right", "wrong").label("a")
    clinic.measure()
    assert trust() == VALIDATED
    return clinic


def test_labels_validate_a_category_only_once_they_are_measured(clinic):
    clinic.run("right", "wrong").label("a")
    assert (trust(), changes()["agreement"].what) == (PROVISIONAL, "labels were added")
    follow("agreement")
    status = status_of()
    assert (status.phase, trust(), status.changes) == ("validated", VALIDATED, [])
    assert "people_agree" not in [each.name for each in status.unmet_safeguards]


def test_a_suite_without_categories_is_validated_as_a_whole(clinic):
    cases = [{**each, "category": None} for each in clinic.suite["cases"]]
    clinic.run("right", "wrong", cases=cases).label("a")
    clinic.measure()
    assert trust() == {None: "validated"}


def test_more_labels_invalidate_the_agreement(validated):
    validated.label("b")
    assert changes()["agreement"].invalidates == "the measured agreement"
    assert trust() == PROVISIONAL


@pytest.mark.parametrize(
    "edit",
    [
        lambda cases: {"agreement": {**FLOORS, "min_labels": 9}},
        lambda cases: {"cases": cases[1:]},
        lambda cases: {"cases": [{**cases[0], "input": {"message": "?", "day": "?"}}, *cases[1:]]},
    ],
    ids=["floors", "removed", "rewritten"],
)
def test_the_agreement_lapses_with_what_it_was_measured_on(validated, edit):
    validated.edit(**edit(validated.suite["cases"]))
    assert "agreement" in changes()
    assert trust() == PROVISIONAL


def test_a_changed_check_is_made_good_with_no_agent_call(validated):
    validated.edit(checks=[{"regex": "K", "path": "reply"}])
    assert (changes().keys(), trust()) == ({"checks", "agreement"}, PROVISIONAL)
    follow("regrade")
    assert status_of().next.command == "shiphold agreement clinic.yaml"
    validated.measure()
    assert (changes(), trust()) == ({}, VALIDATED)


def test_a_changed_agent_invalidates_the_baseline_and_not_the_agreement(validated):
    validated.edit(variants=[{**validated.suite["variants"][0], "model": "next"}])
    [change] = status_of().changes
    assert change.what == "the model changed from none to next"
    assert change.invalidates.startswith("the baseline")
    assert trust() == VALIDATED


def test_a_new_category_is_untested_and_a_run_of_it_leaves_the_other_baselines(validated):
    [whole] = status_of().baseline_runs
    fresh = case("booking", "Friday") | {"category": "new"}
    validated.edit(cases=[*validated.suite["cases"], fresh])
    assert (changes().keys(), trust()) == ({"category"}, VALIDATED | {"new": "untested"})
    part = shiphold.run(validated.file, category="new").run
    assert status_of().baseline_runs == [part, whole]
    assert (changes(), trust()) == ({}, VALIDATED | {"new": "provisional"})


def test_a_new_case_invalidates_nothing(validated):
    validated.edit(cases=[*validated.suite["cases"], case("booking", "Friday")])
    assert (changes().keys(), trust()) == ({"cases"}, VALIDATED)
    assert "booking-friday" in changes()["cases"].what


def test_a_new_rule_sends_back_only_the_labels_that_it_could_flip(validated):
    validated.edit(standard=[{"id": "day", "text": "Name the day.", "categories": ["moving"]}])
    assert changes()["standard"].invalidates.startswith("4 labels")
    assert "8 distinct trials" in offered("review clinic.yaml --recheck --labeller=a")
    validated.label("a", scope="recheck")
    assert changes().keys() == {"agreement"}


def test_a_changed_judge_loses_its_calibration_and_status_never_asks_it(clinic):
    clinic.run(*["right", "rude"] * 8, **JUDGED)
    assert status_of().next.command == "shiphold review clinic.yaml --judges"
    label_for_the_judge(clinic)
    assert status_of().next.command == "shiphold judge calibrate clinic.yaml --judge manners"
    recalibrate(clinic.review(), "manners", 0)
    calls = Path("judge-calls").read_text()
    clinic.edit(
        checks=[{"name": "manners", "judge": JUDGED["checks"][0]["judge"] | {"version": "2"}}]
    )
    assert changes()["judge"].invalidates == "its calibration"
    assert Path("judge-calls").read_text() == calls
    follow("judge calibrate")
    assert "judge" not in changes()


def test_after_a_gate_people_are_sent_only_to_the_cases_that_moved(clinic):
    before = {"answers": ["right"], "moving-monday": ["wrong"]}
    variants = [
        {"name": "old", "params": before},
        {"name": "new", "params": {"answers": ["right"]}},
    ]
    clinic.edit(variants=variants, repeats=2)
    shiphold.run(clinic.file)
    clinic.label("a", 1)
    clinic.measure()
    labels = clinic.trust / "labels.jsonl"
    labels.write_text(labels.read_text().replace('"at":"2', '"at":"1'))
    clinic.measure()
    clinic.edit(repeats={"min": 2})
    assert shiphold.gate(clinic.file).verdict == "ship"
    assert "in 2 runs" in offered("review clinic.yaml --changed")
