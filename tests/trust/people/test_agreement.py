import json
import shutil

import pytest
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score

import shiphold
from shiphold.errors import InputError
from shiphold.records.evidence.agreement import agreement_record, labels_fingerprint
from shiphold.trust.people.disagreements import add_cause, add_ruling, disputes, mismatches
from shiphold.trust.people.labels import import_labels
from tests.trust.people.clinic import DAYS, FLOORS, case, codes, is_right


def explain_all(clinic, kind="no_check"):
    for found in clinic.measure().differences:
        add_cause(clinic.review(), found.trial, "a", kind, "")


def test_the_rates_are_those_of_the_labels_with_wilsons_interval(clinic):
    clinic.run("right", "right", "reworded", "wrong", "wrong", "wrong", "rude").label("a")
    dev = clinic.measure().dev
    assert (dev.caught, dev.people_failed, dev.cleared, dev.people_passed) == (12, 16, 8, 12)
    for rate, test in (dev.catch_rate, binomtest(12, 16)), (dev.clean_pass_rate, binomtest(8, 12)):
        assert (rate.low, rate.high) == pytest.approx(tuple(test.proportion_ci(method="wilson")))


def test_a_suite_that_agrees_is_validated_and_the_result_is_stored(clinic):
    clinic.run("right", "wrong").label("a")
    assert clinic.measure().validated
    folder = clinic.review().folder
    stored = agreement_record(folder).read()
    assert (stored.validated, stored.shortfalls) == (("booking", "moving"), ())
    assert stored.labels == labels_fingerprint(folder)
    ran = clinic.review().pool.runs[0].manifest.conditions.cases
    assert stored.checks == {name: info.checks for name, info in ran.items()}
    assert stored.inputs == {name: info.input for name, info in ran.items()}


def test_the_default_floors_ask_for_sixty_labels_and_fifteen_of_each(clinic):
    clinic.run("right", "wrong", agreement={}).label("a")
    found = clinic.measure()
    assert codes(found)[:3] == ["too_few_labels"] * 3
    assert (found.floors.min_labels, found.floors.min_each) == (60, 15)
    assert not any(row.validated for row in found.categories)


def test_a_category_needs_rates_of_its_own(clinic):
    only_right = {"moving-monday": ["right"], "moving-tuesday": ["right"]}
    clinic.run("right", "wrong", "wrong", params=only_right).label("a")
    found = clinic.measure()
    assert found.validated
    assert {row.category: row.validated for row in found.categories} == {
        "booking": True,
        "moving": False,
    }


def test_a_difference_needs_a_cause_and_a_cause_changes_no_rate(clinic):
    clinic.run("right", "wrong", "wrong", params={"booking-monday": ["right", "wrong", "rude"]})
    clinic.label("a")
    before = clinic.measure()
    assert codes(before) == ["no_cause"]
    explain_all(clinic, "label")
    after = clinic.measure()
    assert (after.validated, after.dev) == (True, before.dev)


def test_labels_outlive_a_change_of_checks_and_the_run_with_no_agent_call(clinic):
    clinic.run("right", "wrong", "rude").label("a")
    assert clinic.measure().dev.catch_rate.value == 0.5
    shutil.rmtree(".shiphold")
    clinic.project.write("clinic_agent.py", "raise SystemExit('the agent was loaded')")
    clinic.edit(checks=[{"not": {"contains": "pestering"}}])
    found = clinic.measure()
    assert (found.dev.catch_rate.value, found.validated) == (1, True)


def test_a_trial_with_no_verdict_is_wrong_either_way(clinic):
    clinic.run("right", "rude").label("a")
    clinic.project.write("broken.py", "def check(trial): raise ValueError")
    clinic.edit(checks=[{"python": "broken:check"}])
    dev = clinic.measure().dev
    assert (dev.catch_rate.value, dev.clean_pass_rate.value) == (0, 0)


@pytest.mark.parametrize("damage", ["deleted", "edited"])
def test_losing_the_records_that_the_suite_gets_wrong_does_not_help(clinic, damage):
    clinic.run("right", "wrong", "rude").label("a")
    before = clinic.measure()
    shutil.rmtree(".shiphold")
    kept = clinic.trust / "private" / "trials.jsonl"
    lines = [
        line if "pestering" not in line else line.replace("done", "no") * (damage == "edited")
        for line in kept.read_text().splitlines(keepends=True)
    ]
    kept.write_text("".join(lines))
    after = clinic.measure()
    assert after.dev == before.dev
    assert "no record here of 4 labelled trials" in after.shortfalls[-1].message
    assert (after.validated, after.exit_status()) == (False, 4)


def test_a_fresh_clone_leaves_the_committed_measurement_alone(clinic):
    clinic.run("right", "wrong").label("a")
    clinic.measure()
    committed = (clinic.trust / "agreement.json").read_text()
    shutil.rmtree(".shiphold")
    shutil.rmtree(clinic.trust / "private")
    assert codes(clinic.measure()) == ["absent_records"]
    assert (clinic.trust / "agreement.json").read_text() == committed


def test_one_caught_failure_does_not_validate_a_category(clinic):
    clinic.run("right", "wrong", "wrong", params={"moving-monday": ["right"], "distinct": 1})
    clinic.edit(agreement={**FLOORS, "min_labels": 7})
    clinic.label("a")
    booking, moving = clinic.measure().categories
    assert (booking.validated, moving.validated, moving.dev.caught) == (True, False, 1)
    assert moving.shortfalls[0].message == "people have failed 1 of the 2 dev trials needed"


@pytest.mark.parametrize("change", ["standard", "category"])
def test_a_scorecard_names_the_validated_categories_until_their_basis_changes(clinic, change):
    clinic.run("right", "wrong").label("a")
    clinic.measure()
    assert shiphold.run(clinic.file).validated == ["booking", "moving"]
    if change == "category":
        clinic.suite["cases"][0]["category"] = "moving"
    clinic.edit(standard=[{"id": "time", "text": "Names the time."}] * (change == "standard"))
    card = shiphold.run(clinic.file)
    assert card.validated == []
    assert change in card.safeguards[-1].found


def test_labels_from_a_file_are_imported_again_after_a_new_rule(clinic):
    clinic.run("right", "wrong")
    rows = [f"{c['id']},{n},{said}" for c in clinic.suite["cases"] for n, said in enumerate("10")]
    file = clinic.project.write("labels.csv", "\n".join(["case,trial,label", *rows]))
    import_labels(clinic.review(), file)
    clinic.edit(standard=[{"id": "time", "text": "Names the time.", "categories": ["moving"]}])
    assert codes(clinic.measure()) == ["old_standard"]
    assert import_labels(clinic.review(), file) == 4
    assert clinic.measure().validated


def test_identical_answers_count_once(clinic):
    clinic.run(*["right", "wrong"] * 10, params={"distinct": 1}).run("right", "wrong")
    assert len(clinic.label("a")) == clinic.measure().labelled == 4 * 3


def test_labels_on_a_rewritten_case_are_left_out(clinic):
    clinic.run("right", "wrong").label("a")
    clinic.suite["cases"][0]["input"]["message"] = "Another question"
    clinic.edit()
    found = clinic.measure()
    assert found.labelled == 6
    assert "2 trials of rewritten or removed cases (booking-monday)" in found.notes[0]


def test_nobody_sees_where_the_suite_errs_on_the_holdout(clinic):
    clinic.run(*["rude"] * 10, agreement={**FLOORS, "holdout_share": 0.3}).label("a")
    found = clinic.measure()
    assert 5 < found.holdout.people_failed < 20
    assert found.dev.people_failed + found.holdout.people_failed == 40
    assert len(found.differences) == mismatches(clinic.review()).open == found.dev.people_failed
    assert "holdout's catch rate is clearly under" in found.notes[0]


def test_a_dispute_has_no_verdict_until_it_is_ruled_on_and_kappa_ignores_the_ruling(clinic):
    clinic.run("right", "wrong").label("a")
    said = iter([False, True, True, True, True, True, True, True])
    clinic.label("b", say=lambda shown: is_right(shown) == next(said))
    assert codes(clinic.measure()) == ["too_few_labels", "unruled"]
    [dispute] = disputes(clinic.review()).items
    add_ruling(clinic.review(), dispute.shown.trial, "c", passed=is_right(dispute.shown), note="")
    found = clinic.measure()
    lines = sorted(clinic.lines("labels"), key=lambda line: line["trial"])
    a, b = ([line["passed"] for line in lines if line["labeller"] == name] for name in "ab")
    [pair] = found.labellers
    assert (found.validated, pair.agreed.value) == (True, 7 / 8)
    assert pair.kappa.value == pytest.approx(cohen_kappa_score(a, b))


def test_a_ruling_cannot_overturn_labels_that_agree(clinic):
    [pick] = clinic.run("rude", "rude").label("a", 1)
    with pytest.raises(InputError, match="needs no ruling"):
        add_ruling(clinic.review(), pick.trial, "a", passed=True, note="")


def test_trials_chosen_for_their_verdict_have_a_yield_and_enter_no_rate(clinic):
    clinic.edit(cases=[case("booking", day) for day in DAYS])
    clinic.run("right", "right").run("right", "right", params={"booking-friday": ["wrong"]})
    assert len(clinic.label("a", scope="changed")) == 4
    found = clinic.measure()
    [way] = found.yields
    assert (way.chosen_by, way.failures.value, way.in_rates) == ("changed", 0.5, False)
    assert found.labelled == 0
    clinic.label("a")  # they stay in the draw
    assert clinic.measure().dev.people_failed == 2


def test_committed_files_hold_no_agent_text_secret_or_personal_detail(clinic, monkeypatch):
    monkeypatch.setenv("CLINIC_TOKEN", "swordfish-123456")
    clinic.run("right", "wrong").label("a", note="ask pat@example.com, swordfish-123456")
    clinic.measure()
    committed = "".join(file.read_text() for file in clinic.trust.glob("*.json*"))
    assert "ask [email:" in committed
    for text in "Of course", "knee", "pat@", "swordfish":
        assert text not in committed
    assert (clinic.trust / "private" / ".gitignore").read_text() == "*\n"


def test_the_command_imports_labels_and_prints_the_standing(clinic):
    clinic.run("right", "wrong")
    rows = [f"{c['id']},{n},{said}" for c in clinic.suite["cases"] for n, said in enumerate("10")]
    clinic.project.write("labels.csv", "\n".join(["case,trial,label", *rows]))
    ran = clinic.project.shiphold("agreement", "clinic.yaml", "--labels", "labels.csv")
    assert (ran.status, ran.stderr) == (0, "Added 8 labels.\n")
    assert "VALIDATED  the suite clears its floors, as 2 of 2 categories do" in ran.stdout
    assert json.loads((clinic.trust / "agreement.json").read_text())["labelled"] == 8
