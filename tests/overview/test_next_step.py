import json
import shutil
from pathlib import Path
from unittest.mock import ANY

import pytest

import shiphold
from shiphold.errors import InputError
from shiphold.overview.status import status_of
from tests.overview.following import changes, follow, offered, trust
from tests.runner.scratch import commit_all

SUITE = {
    "agent": {"python": "shouter:answer"},
    "cases": [{"id": word, "input": word, "expect": word.upper()} for word in ("one", "two")],
}


@pytest.fixture
def suite(project):
    project.write("shouter.py", "def answer(text): return text.upper()")
    return project.write("my suite.yaml", SUITE)


def break_the_agent(project):
    project.write("shouter.py", "def answer(text): return 'no'")


def test_a_suite_for_shadow_traffic_needs_no_cases_and_any_other_does(project):
    variants = [{"name": name, "model": name} for name in ("large", "small")]
    project.write("s.yaml", {"agent": {"llm": {"url": "http://127.0.0.1:9"}}, "variants": variants})
    assert "ready for shadow traffic only" in project.shiphold("check", "s.yaml").stdout
    assert "shiphold shadow replay s.yaml" in project.shiphold("status", "s.yaml").stdout
    assert project.shiphold("status", "s.yaml", "--html", "status.html").status == 0
    project.write("s.yaml", {"agent": {"command": ["cat"]}, "variants": variants})
    for command in ("check", "status"):
        assert "has no cases" in project.shiphold(command, "s.yaml").stderr


def test_an_empty_folder_is_led_to_a_gate_and_then_left_in_peace(project):
    assert project.shiphold("status", "--json").card["phase"] == "assess"
    assert not list(project.folder.iterdir())
    follow("init")
    assert (status_of().phase, trust()) == ("build", {None: "untested"})
    follow("gate suite.yaml")
    status = status_of()
    assert (status.phase, status.latest.verdict, status.next.optional) == ("judge", "ship", True)
    assert [each.name for each in status.unmet_safeguards] == [
        *("coverage_source", "quality_set", "people_agree")
    ]


def test_components_say_how_much_of_the_design_is_written_down(project, suite):
    whole = {"description": "d", "example": "e", "worth": "low", "cost_of_failure": "low"}
    design = {
        "categories": {"a": whole, "b": {"worth": "low"}, "other": whole | {"share": 0.2}},
        "failure_modes": {"wrong": {"checks": ["expect"]}, "rude": {}},
        "budgets": {"a": {"error_rate": 0.1}},
        "cases": [case | {"category": "a"} for case in SUITE["cases"]],
    }
    found = {c.name: c for c in status_of(project.write(suite.name, SUITE | design)).components}
    assert found["described categories"].detail == "1 of 3 descriptions"
    assert found["checked failure modes"].detail == "1 of 2 modes"
    assert (found["budgets"].state, found["side-effect checks"].state) == ("partly", "not yet")


def test_an_import_is_led_to_a_drafted_suite_and_a_replay(project, shared_data):
    export = shared_data / "transcripts" / "taubench_airline_gpt4o.jsonl"
    project.write("export.jsonl", "".join(export.read_text().splitlines(keepends=True)[:12]))
    project.shiphold("import", "export.jsonl", "--suite", "evals/air.yaml")
    Path("export.jsonl").unlink()
    assert [c.detail for c in status_of().components if c.state == "done"] == ["12 traces"]
    follow("init --from evals/air.trust")
    follow("cases screen evals/air.yaml")
    follow("run evals/air.yaml")
    assert set(trust().values()) == {"provisional"}
    assert "a replay ships nothing" in status_of().next.why
    file = Path("evals/air.yaml")
    file.write_text(file.read_text().replace("{replay: true}", "{command: [cat]}"))
    assert set(trust().values()) == {"untested"}


def test_one_variant_without_git_is_compared_with_its_last_run_when_it_changes(project, suite):
    follow("run 'my suite.yaml'")
    assert status_of().next.optional
    break_the_agent(project)
    assert "shouter.py" in changes()["agent"].what
    baseline = status_of().baseline_runs
    assert "&& shiphold compare" in follow("run", status=3)
    assert (status_of().baseline_runs, status_of().latest.verdict) == (baseline, "block")
    assert "was a block" in status_of().next.why
    project.write("shouter.py", "def answer(text): return 'still no'")
    assert f"compare {baseline[0]} " in status_of().next.command
    shiphold.run(suite)
    assert not changes()


def test_in_git_a_changed_agent_is_gated_against_the_baselines_commit(project, suite):
    commit_all(project)
    shiphold.run(suite)
    break_the_agent(project)
    assert changes().keys() == {"agent", "uncommitted"}
    baseline = status_of().baseline_runs
    follow("gate 'my suite.yaml' --against", status=3)
    assert status_of().baseline_runs == baseline
    assert "regressed" in status_of().next.why
    follow("report .shiphold/runs/", status=3)
    assert Path("report.html").exists()


def test_a_gate_that_stopped_early_is_resumed_unless_the_suite_has_changed(project, suite):
    gated = {**SUITE, "variants": [{"name": "current"}, {"name": "candidate"}]}
    project.write(suite.name, gated)
    shiphold.gate(suite, max_agent_calls=2)
    project.write(suite.name, {**gated, "gate": {"max_pass_drop": 0.2}})
    assert status_of().next.command == "shiphold gate 'my suite.yaml'"
    project.write(suite.name, gated)
    stopped = status_of().latest.run
    follow("gate --resume", status=ANY)
    assert len(project.lines(f"{stopped}/outcomes.jsonl")) > 2


def test_a_killed_run_is_no_baseline(suite):
    manifest = Path(shiphold.run(suite).run, "manifest.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"stop": None}))
    assert trust() == {None: "untested"}
    follow("run --resume")
    assert trust() == {None: "provisional"}


def test_a_run_in_which_nothing_was_graded_tests_nothing(project, suite):
    project.write("shouter.py", "def answer(text): raise ValueError")
    project.write(suite.name, {**SUITE, "stop_after": 100})
    shiphold.run(suite)
    assert (status_of().phase, trust()) == ("build", {None: "untested"})


def test_a_run_that_was_put_elsewhere_is_found_and_named_to_review(project, suite):
    project.shiphold("run", suite.name, "--out=results")
    assert status_of().baseline_runs == ["results"]
    follow("cases screen")
    assert offered("review 'my suite.yaml' results").startswith("2 distinct trials in 1 run")
    shutil.rmtree("results")
    assert trust() == {None: "untested"}


def test_no_agent_or_hook_is_even_imported(project, suite):
    project.write("shouter.py", "open('imported', 'w')")
    project.write(suite.name, {**SUITE, "hooks": {"setup": {"python": "shouter:answer"}}})
    assert status_of().phase == "build"
    assert not Path("imported").exists()


def test_of_several_suites_it_is_the_one_that_ran_last(project, suite):
    project.write("another.yaml", SUITE)
    shiphold.run(suite)
    assert (status_of().suite_file, status_of().other_suites) == (suite.name, ["another.yaml"])
    assert status_of(Path("another.yaml")).phase == "build"


def test_a_suite_is_found_two_folders_down(project):
    project.write("evals/golden/words.yaml", SUITE)
    assert status_of().suite_file == "evals/golden/words.yaml"


def test_a_misspelt_suite_is_refused(suite):
    with pytest.raises(InputError, match=r"mysuite\.yaml"):
        status_of(Path("mysuite.yaml"))


def test_a_suite_of_only_synthetic_cases_is_led_to_accept_them(project, suite):
    cases = [{**case, "provenance": {"synthetic": True}} for case in SUITE["cases"]]
    project.write(suite.name, {**SUITE, "cases": cases})
    follow("cases accept 'my suite.yaml'")
