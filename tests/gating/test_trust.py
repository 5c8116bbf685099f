"""What judges, screens and other evidence on trust do to a verdict."""

import pytest
from msgspec.structs import replace

import shiphold
from shiphold.gating.existing.redundancy import redundancy
from shiphold.records.evidence.calibration import Calibration, Confusion, calibration_ledger
from shiphold.records.evidence.judge_labels import JudgeLabel, judge_label_ledger
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.records.folder import RunFolder
from shiphold.records.manifest import now
from shiphold.render.tables import tables_of
from shiphold.stats.rates import wilson
from shiphold.stats.types import Estimate
from tests.in_process import project as project
from tests.runner.scratch import PAIR, gate, resume, run, write_suite

AGENT = """
def answer(n):
    is_new = current_trial().variant == "new"
    tone = "rude" if is_new and flag("rude") else "curt" if is_new and flag("curt") else "kind"
    return {"answer": "no" if is_new and flag(f"wrong-{n}") else "yes", "tone": tone}
"""
PRICED_AGENT = """
from shiphold import Reply, current_trial

def answer(n):
    return Reply(f"{current_trial().variant} {current_trial().trial}", usage={"cost_usd": 0.01})
"""
JUDGE = """
def judge(request):
    tone = str(request["state"]["output"])
    chance = 0.1 if "rude" in tone else 0.6 if "curt" in tone else 0.9
    return {"answers": {"q": chance}, "rationale": "by its tone", "cost_usd": 0.01}
"""
POLITE = {"judge": {"question": "Is it polite?"}, "name": "polite"}


@pytest.fixture(autouse=True)
def _in_the_project(project, monkeypatch):
    monkeypatch.chdir(project.folder)


def judged_suite(project, *, expect=True, **settings):
    project.write("tone.py", JUDGE)
    expected = {"expect": {"answer": "yes"}} if expect else {}
    cases = [{"id": f"c{n}", "input": n, **expected} for n in range(30)]
    backend = {"python": "tone:judge", "probabilistic": True}
    usual = {"variants": PAIR, "repeats": {"min": 2}, "judge": backend, "checks": [POLITE]}
    write_suite(project, AGENT, cases=cases, **usual | settings)


def calibrate(project, **changes):
    info = RunFolder(project.folder / "run").manifest().conditions.judges["polite"]
    calibration = Calibration(
        at=now(),
        judge=info.id,
        fingerprint=info.fingerprint,
        models=(),
        labels=200,
        threshold=0.5,
        confusion=Confusion(90, 10, 10, 90),
        tpr=wilson(0.9, 100),
        tnr=wilson(0.9, 100),
        kappa=Estimate(0.8),
        cost_per_judgement_usd=None,
        shortfalls=(),
    )
    ledger = calibration_ledger(TrustFolder.of(project.folder / "suite.yaml"))
    ledger.append(replace(calibration, **changes))


def codes(card):
    return {reason.code: reason.effect for reason in card.reasons}


def safeguards(card):
    return {each.name: each for each in card.safeguards}


def test_an_uncalibrated_judge_is_shown_and_out_of_the_headline(project):
    judged_suite(project)
    card = gate(project)
    assert (card.verdict, card.provisional, card.left_out.judges) == ("ship", False, ("polite",))
    assert card.judges["polite"].pass_rates["new"].value == 1
    assert card.spend.judges == pytest.approx(0.01 * card.judges["polite"].calls)
    assert card.spend.agents is None


def test_labelling_is_advised_until_there_are_labels_to_calibrate_on(project):
    def steps(card):
        (reason,) = (each for each in card.reasons if each.code == "judge_left_out")
        return {reason.next, safeguards(card)["judges_calibrated"].next}

    judged_suite(project)
    assert steps(shiphold.run("suite.yaml", out="run")) == {
        "shiphold review suite.yaml run --judges"
    }
    label = JudgeLabel(at=now(), judge="polite", labeller="a", passed=True, parts={})
    judge_label_ledger(TrustFolder.of(project.folder / "suite.yaml")).append(label)
    assert steps(shiphold.report("run")) == {"shiphold judge calibrate suite.yaml"}


def test_leaving_a_judge_out_never_helps_and_calibrating_later_blocks_without_a_rerun(project):
    judged_suite(project)
    project.write("rude", "")
    card = gate(project)
    assert (card.verdict, card.hold) == ("hold", "unmeasured")
    assert card.variants["new"].pass_rate.value == 1
    assert card.reasons[0].message.startswith("counting polite, ")
    calibrate(project)
    later = shiphold.report(project.folder / "run")
    assert (later.verdict, later.variants["new"].pass_rate.value) == ("block", 0)


def test_a_code_check_blocks_beside_an_uncalibrated_judge(project):
    judged_suite(project)
    project.write("wrong-3", "")
    card = gate(project)
    assert (card.verdict, card.comparisons[0].regressed_cases) == ("block", ["c3"])


@pytest.mark.parametrize("command", [gate, run])
def test_a_suite_with_no_other_check_holds(project, command):
    judged_suite(project, expect=False)
    card = command(project)
    assert (card.exit_status("block"), card.reasons[0].code) == (4, "no_counted_check")
    assert card.variants["new"].pass_rate.value is None
    assert card.variants["new"].cost_per_success_usd is None


def test_a_gate_says_before_it_spends_that_its_judge_does_not_count(project):
    judged_suite(project, expect=False)
    shown = project.shiphold("gate", "suite.yaml")
    assert (shown.status, "warning: not calibrated: polite" in shown.stderr) == (4, True)


def test_a_gate_with_another_check_is_not_said_to_hold_for_its_judge(project):
    judged_suite(project, expect=False, checks=[{"contains": "yes"}, POLITE])
    shown = project.shiphold("gate", "suite.yaml")
    assert (shown.status, "will hold" in shown.stderr) == (0, False)


def test_counting_an_uncalibrated_judge_is_provisional(project):
    judged_suite(project, expect=False, gate={"uncalibrated_judges": "count"})
    shown = project.shiphold("gate", "suite.yaml", "--out", "run")
    assert shown.status == 0
    assert "SHIP (provisional)" in shown.stdout
    card = shiphold.report(project.folder / "run")
    assert (card.verdict, card.provisional, card.validity.compounded) == ("ship", True, None)


def test_a_calibrated_judge_narrows_the_margin_and_a_resume_settles_it(project):
    judged_suite(project, expect=False)
    before = gate(project)
    calibrate(project)
    card = shiphold.report(project.folder / "run")
    assert 0.03 < card.comparisons[0].margin < 0.04
    assert (card.hold, codes(card)["margin_narrowed"]) == ("undecided", "note")
    card = resume(project, shiphold.gate)
    assert (card.verdict, card.run_calls > before.run_calls) == ("ship", True)
    assert card.variants["new"].corrected_pass_rate.value == 1
    assert card.validity.compounded == pytest.approx(0.9)


def test_a_run_that_was_moved_from_its_suite_does_not_ship_at_the_wider_margin(project):
    judged_suite(project)
    gate(project)
    calibrate(project)
    (project.folder / "elsewhere").mkdir()
    moved = (project.folder / "run").rename(project.folder / "elsewhere/run")
    assert codes(shiphold.report(moved))["suite_lost"] == "unmeasured"
    assert shiphold.report(moved, suite="suite.yaml").hold == "undecided"


def test_a_plan_allows_for_the_narrowed_margin_and_for_what_judges_cost(project):
    judged_suite(project, expect=False)
    project.write("agent.py", PRICED_AGENT)
    card = gate(project)
    before = shiphold.plan("suite.yaml", sources="run")
    price = (card.spend.agents + card.spend.judges) / card.run_calls
    assert before.needed.cost_usd == pytest.approx(before.needed.agent_calls * price, rel=0.1)
    calibrate(project)
    after = shiphold.plan("suite.yaml", sources="run")
    assert after.needed.agent_calls > 1.2 * before.needed.agent_calls
    assert (after.margin, after.notes[0].code) == (0.05, "margin_narrowed")


def test_stored_scores_are_read_at_the_calibrated_threshold(project):
    judged_suite(project)
    project.write("curt", "")
    assert gate(project).verdict == "ship"
    calibrate(project, threshold=0.7)
    assert shiphold.report(project.folder / "run").verdict == "block"


@pytest.mark.parametrize("change", [{"fingerprint": "other"}, {"shortfalls": ("too few labels",)}])
def test_a_calibration_of_something_else_or_one_that_falls_short_does_not_count(project, change):
    judged_suite(project, expect=False)
    gate(project)
    calibrate(project, **change)
    assert shiphold.report(project.folder / "run").reasons[0].code == "no_counted_check"


def loosely_checked(project, loose):
    sound = [{"id": f"c{n}", "input": n, "expect": {"answer": "yes"}} for n in range(loose, 30)]
    project.write(
        "own.py", "def lax(trial): return trial.output != {'answer': 'no', 'tone': 'kind'}"
    )
    check = {"python": "own:lax"}
    unsound = [{"id": f"c{n}", "input": n, "checks": [check]} for n in range(loose)]
    write_suite(project, AGENT, cases=unsound + sound, variants=PAIR, repeats={"min": 2})


def test_a_case_that_fails_a_free_screen_is_named_and_out_of_the_headline(project):
    loosely_checked(project, 2)
    card = gate(project)
    assert (card.verdict, card.left_out.unsound_cases) == ("ship", ("c0", "c1"))
    assert card.comparisons[0].cases == 28
    assert card.validity.cases == pytest.approx(28 / 30)
    assert safeguards(card)["cases_screened"].status == "unmet"
    assert shiphold.report(project.folder / "run").left_out == card.left_out


def test_such_a_case_can_still_block(project):
    loosely_checked(project, 2)
    project.write("wrong-1", "")
    card = gate(project)
    assert (card.verdict, card.comparisons[0].regressed_cases) == ("block", ["c1"])


def test_a_suite_with_no_sound_case_holds(project):
    loosely_checked(project, 30)
    assert gate(project).reasons[0].code == "no_sound_case"


def test_only_the_weighted_quality_set_is_called_quality(project):
    def case(n, category, kind):
        expect = {"answer": "yes" if n % 2 or category == "big" else "other"}
        return {"id": n, "input": n, "expect": expect, "category": category, "set": kind}

    cases = [case(n, "big" if n < 4 else "small", "quality_estimate") for n in range(12)]
    cases += [case(n, "small", "error_finding") for n in range(12, 40, 2)]
    shares = {"big": {"share": 0.8}, "small": {"share": 0.2}}
    write_suite(project, AGENT, cases=cases, categories=shares, repeats=2)
    card = run(project)
    variant = card.variants["default"]
    assert variant.quality.low < variant.quality.value == pytest.approx(0.9)
    assert variant.sets["error_finding"].pass_rate.value == 0
    small = {name: part.pass_rate.value for name, part in variant.categories["small"].sets.items()}
    assert small == {"error_finding": 0, "quality_estimate": 0.5}
    assert [row[0] for row in tables_of(card)[1].rows[1:5]] == [
        *("big", "small, error-finding set", "small, quality-estimate set"),
        "error-finding set (not a quality estimate)",
    ]
    assert safeguards(card)["quality_set"].status == "met"


def test_redundancy_reads_scores_at_the_calibrated_threshold_too(project):
    judged_suite(project, repeats=2, variants=[PAIR[0], PAIR[1] | {"model": "other"}])
    project.write("curt", "")
    run(project)
    assert redundancy([project.folder / "run"]).discriminating == 0
    calibrate(project, threshold=0.7)
    found = redundancy([project.folder / "run"])
    assert (found.discriminating, found.checks[0].fired, found.proposal.prune) == (30, 60, [])


def test_a_plain_gate_names_fourteen_safeguards_and_how_its_evidence_grew(project):
    write_suite(project, "def answer(n): return 'yes'", cases=30, variants=PAIR, repeats={"min": 2})
    card = gate(project)
    unmet = [each for each in card.safeguards if each.status == "unmet"]
    assert len(safeguards(card)) == 14
    assert [each.name for each in unmet] == ["coverage_source", "quality_set", "people_agree"]
    assert all(each.found and each.withholds and each.next for each in unmet)
    assert card.variants["new"].quality is None
    comparison = card.comparisons[0]
    assert [look.round for look in comparison.trail] == list(range(1, comparison.rounds + 1))
    assert comparison.trail[-1].delta == comparison.delta
