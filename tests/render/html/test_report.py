import json
import re
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

import shiphold
from shiphold.records.evidence.calibration import Calibration, Confusion, calibration_ledger
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.records.folder import RunFolder
from shiphold.records.manifest import now
from shiphold.render.html import report_page, sheet_page
from shiphold.render.html.chart import plot
from shiphold.render.html.scale import Scale
from shiphold.render.sheet import Chart, Line, Panel, Sheet
from shiphold.stats.types import Estimate
from shiphold.trust.judges.backends import reliability
from shiphold.trust.runs import open_suite
from tests.browser.shop import CASES, RIGHT, gate, write_suite
from tests.importers.logs.test_logs import inspect_log, sample
from tests.in_process import InProcess
from tests.trust.people.clinic import Clinic

JUDGE = """
    def judge(request):
        is_right = "right" in request["state"]["output"]
        return {"answers": {"q": "yes" if is_right else "no"}, "rationale": "its-reasoning"}
"""
JUDGED = {
    "judge": {"python": "shop_judge:judge", "model": "words-1"},
    "checks": [{"judge": {"question": "Is it kind?"}, "name": "kind"}],
}


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return InProcess(tmp_path)


def book_of(page):
    return json.loads(re.search(r'id="s1-book">(.*?)</script>', page)[1])


def entry_of(page, case):
    """With its notes and parts spelt out."""
    book = book_of(page)
    entry = next(each for each in book["entries"] if each["id"] == case)
    notes = " ".join(book["texts"][n] for n in entry.get("notes", []))
    parts = {title: book["texts"][n] for title, n in entry.get("parts", [])}
    return entry | {"notes": notes, "parts": parts}


def panel(page, name):
    section = re.search(rf'id="s1-{name}">(.*?)</section>', page, re.DOTALL)[1]
    return " ".join(re.sub("<[^>]*>", " ", section).split())


def test_the_command_writes_a_page_with_or_without_text_and_on_an_error(project):
    project.write("shop_judge.py", JUDGE)
    write_suite(project, **JUDGED)
    page = project.folder / "out" / "page.html"
    assert project.installed("gate", "suite.json", "--out", "run", "--html", page).status == 3
    texts = ("question-on", "mistaken", "pay_out", "refunded", "its-reasoning")
    assert all(text in page.read_text() for text in texts)

    assert project.shiphold("report", "run", "--html", page, "--html-no-text").status == 3
    assert [text for text in texts if text in page.read_text()] == []
    assert entry_of(page.read_text(), "hours")["marks"][1].startswith("pfpp")

    assert project.shiphold("report", "nowhere", "--html", page).status == 2
    assert "neither a run nor a results file" in page.read_text()
    assert "refund" not in page.read_text()
    assert "Add --html FILE" in project.shiphold("report", "run", "--html-no-text").stderr


def test_a_hooks_error_is_left_out_for_sharing(project):
    project.write("hook.py", "def set_up(*_): raise RuntimeError('customer-name')")
    card = gate(project, hooks={"setup": {"python": "hook:set_up"}})
    assert "customer-name" in report_page.render(card)
    assert "customer-name" not in report_page.render(card, text=False)


@pytest.mark.parametrize("held_out_after_the_run", [False, True])
def test_a_holdout_case_shows_its_marks_and_no_text(project, held_out_after_the_run):
    project.write("private.json", CASES[-1:])
    hidden = {"cases": CASES[:-1], "holdout": "private.json"}
    gate(project, **({} if held_out_after_the_run else hidden))
    write_suite(project, **(hidden if held_out_after_the_run else {}))
    page = report_page.render(shiphold.report("run"))
    assert "question-on-refund" not in page
    assert "refunded" not in page
    assert "question-on-hours" in page
    assert entry_of(page, "refund")["marks"][1].startswith("ffff")


def test_a_secret_reaches_no_page_even_where_its_text_is_clipped(project, monkeypatch):
    monkeypatch.setenv("SHOP_PIN", secret := "open-sesame-1234")
    long = {"id": "long", "input": "x" * 5990 + secret + "y" * 9000, "checks": RIGHT}
    short = {"id": "short", "input": f"use {secret}", "checks": RIGHT}
    page = report_page.render(gate(project, cases=[long, short], secrets_env=["SHOP_PIN"]))
    assert "open-ses" not in page
    assert "About use [secret:SHOP_PIN]" in page
    shown = entry_of(page, "long")["parts"]["Input"]
    assert "7,007 characters are left out" in shown
    assert len(shown) < 8100


def test_only_what_the_run_was_given_is_shown_of_todays_suite(project):
    card = gate(project)
    rewritten = CASES[0] | {"input": "another question"}
    stricter = CASES[1] | {"checks": [{"contains": "another answer"}]}
    write_suite(project, cases=[rewritten, stricter, CASES[2]])
    page = report_page.render(card)
    assert "another" not in json.dumps(book_of(page))
    assert "differs from what the run was given" in entry_of(page, "greeting")["notes"]
    assert entry_of(page, "hours")["parts"] == {"Input": "question-on-hours"}
    assert "Checks" in entry_of(page, "address")["parts"]
    assert "no longer has this case" in entry_of(page, "refund")["notes"]


def test_an_earlier_grading_is_not_shown_beside_a_later_expectation(project):
    gate(project)
    write_suite(project, cases=[CASES[0] | {"checks": [{"contains": "never"}]}, *CASES[1:]])
    later = entry_of(report_page.render(shiphold.regrade("run")), "greeting")
    first = entry_of(report_page.render(shiphold.report("run", grading=0)), "greeting")
    assert (later["passed"][0], later["parts"]["Checks"]) == (0, 'contains: "never"')
    assert first["passed"] == first["tried"]
    assert "Checks" not in first["parts"]


def test_a_run_without_raw_still_has_inputs_marks_and_checks(project):
    card = gate(project)
    shutil.rmtree("run/raw")
    entry = entry_of(report_page.render(card), "refund")
    assert "raw/ folder is absent" in entry["notes"]
    assert entry["parts"]["Input"] == "question-on-refund"
    assert [check[:2] for check in entry["trials"][1][0]["checks"]] == [
        ["contains", "fail"],
        ["tool_forbidden", "fail"],
    ]
    shutil.rmtree("run")
    assert "The cases cannot be listed" in panel(report_page.render(card), "cases")


def test_two_runs_are_shown_side_by_side_and_parts_are_pooled(project):
    for out, model in (("a1", "old"), ("a2", "old"), ("b", "new")):
        suite = write_suite(project, variants=[{"name": "bot", "model": model}], repeats=2)
        shiphold.run(suite, out=out)
    page = report_page.render(shiphold.compare(["a1", "a2"], "b", variable="model"))
    assert book_of(page)["variants"] == ["bot (baseline)", "bot"]
    entry = entry_of(page, "hours")
    assert entry["marks"] == ["pppp", "pf"]
    assert [len(trials) for trials in entry["trials"]] == [4, 2]
    assert entry["parts"]["Input"] == "question-on-hours"


def test_a_log_is_marked_by_the_score_that_was_chosen(project):
    log = project.write("log.json", inspect_log([sample(1, scores={"f1": 0.9})]))
    pages = (report_page.render(shiphold.report(log, score=f"f1>={x}")) for x in (0.8, 0.95))
    assert [entry_of(page, "1")["marks"] for page in pages] == [["p"], ["f"]]


def test_graded_outputs_show_their_own_prompts(project):
    rows = "id,input,output,reference\na,Two and two?,4,4\nb,Capital?,Lyon,Paris"
    page = report_page.render(shiphold.grade(project.write("outputs.csv", rows), out="run"))
    parts = entry_of(page, "b")["parts"]
    assert (parts["Input"], parts["Expected"]) == ("Capital?", "Paris")


def test_a_rare_miss_is_among_the_trials_that_are_kept_of_many(project):
    project.write(
        "rare.py", "import shiphold\ndef run(q): return shiphold.current_trial().trial != 130"
    )
    suite = {"agent": {"python": "rare:run"}, "cases": [{"id": "a", "input": 1, "expect": True}]}
    card = shiphold.run(project.write("suite.json", suite | {"repeats": 150}), out="run")
    entry = entry_of(report_page.render(card), "a")
    assert (entry["passed"], entry["tried"], len(entry["trials"][0])) == ([149], [150], 100)
    assert (entry["trials"][0][-1]["number"], entry["trials"][0][-1]["mark"]) == (131, "f")


def test_a_judge_is_greyed_until_it_is_calibrated(project):
    project.write("shop_judge.py", JUDGE)
    page = report_page.render(gate(project, **JUDGED))
    assert "kind uncalibrated not counted" in panel(page, "judges")
    assert book_of(page)["uncounted_checks"] == ["kind"]
    info = RunFolder(project.folder / "run").manifest().conditions.judges["kind"]
    rate = Estimate(0.95, 0.84, 0.99)
    measured = Calibration(
        at=now(),
        judge=info.id,
        fingerprint=info.fingerprint,
        labels=80,
        models=("words-1",),
        threshold=0.5,
        confusion=Confusion(38, 2, 2, 38),
        tpr=rate,
        tnr=rate,
        kappa=Estimate(0.9, 0.8, 1.0),
        shortfalls=(),
        cost_per_judgement_usd=None,
    )
    calibration_ledger(TrustFolder.of(project.folder / "suite.json")).append(measured)
    reliability(open_suite(project.folder / "suite.json", []), runs=[project.folder / "run"])
    judges = panel(report_page.render(shiphold.report("run")), "judges")
    assert "kind calibrated" in judges
    assert "3 repeats Agrees with itself 100.0%" in judges
    assert "Passes good (TPR) 95.0% (84–99)" in judges
    assert "Labelled fail 2 38" in judges


def test_a_page_never_replaces_an_input(project):
    suite = project.write("suite.yaml", "cases: []")
    ran = project.shiphold("status", "--html", "suite.yaml")
    assert (ran.status, suite.read_text()) == (2, "cases: []")
    assert "would be replaced" in ran.stderr


def test_each_category_says_whether_it_is_validated(project):
    clinic, only_right = Clinic(project), {"moving-monday": ["right"], "moving-tuesday": ["right"]}
    clinic.run("right", "wrong", "wrong", params=only_right).label("a")
    clinic.measure()
    shown = panel(report_page.render(shiphold.run(clinic.file)), "correctness")
    assert re.search("booking validated .* moving provisional", shown)


def test_coverage_is_drawn_only_from_an_outside_list(project):
    cases = [case | {"covers": ["billing"]} for case in CASES]
    listed = {"entries": ["billing", "returns"]}
    outside = listed | {"source": "the help centre", "read_on": "2026-11-02"}
    worth = {"talk": {"worth": "critical"}, "orders": {"worth": "low"}}
    page = report_page.render(gate(project, cases=cases, coverage=outside, categories=worth))
    assert "returns 0 billing 4" in panel(page, "coverage")
    assert "shiphold cases coverage" in panel(page, "next")
    assert re.search("talk critical worth.*orders low worth", panel(page, "correctness"))
    assert "Tell variants apart 2 of 4 cases" in panel(page, "discrimination")
    shutil.rmtree("run")
    page = report_page.render(gate(project, cases=cases, coverage=listed))
    assert panel(page, "coverage").startswith("Coverage Withheld")
    assert "billing" not in panel(page, "coverage")


def test_a_chart_of_many_points_stays_light_and_keeps_its_spike():
    points = [Estimate(9.0 if n == 12_345 else 1.0, 0.5, 1.5) for n in range(20_000)]
    chart = Chart(title="Latency", labels=[*map(str, range(20_000))], lines=[Line("p90", points)])
    assert ",10 " in plot(chart).traces[0].line  # 9, on a scale from 0 to 10
    assert len(sheet_page.render(Sheet("online", "", [Panel(None, [chart])]))) < 50_000


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.none() | st.floats(-1e9, 1e9) | st.just(float("nan"))))
def test_a_scale_holds_every_value_between_a_few_ticks(values):
    scale = Scale.around(values)
    slack = scale.step * 1e-6
    known = [value for value in values if value is not None and value == value]
    assert all(scale.low - slack <= value <= scale.high + slack for value in known)
    assert 2 <= len(scale.ticks) <= 8


def test_the_change_on_cases_like_these_is_no_surer_than_the_verdict(project):
    card = gate(project)
    (each,) = card.comparisons
    each = replace(each, delta=Estimate(-0.1, -0.2, 0.04), bootstrap=Estimate(-0.1, -0.3, -0.02))
    page = report_page.render(replace(card, comparisons=[each]))
    said = re.search(r"On cases like these, (.*?) points", page, re.DOTALL)[1]
    assert "(−30.0 to +4.0)" in said
