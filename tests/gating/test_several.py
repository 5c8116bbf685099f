"""Several suites in one command."""

import signal
import time
from xml.etree import ElementTree

import pytest

AGENT = """
import pathlib, time, shiphold
def answer(text):
    pathlib.Path("called").touch()
    if text == "slow":
        time.sleep(60)
    if text == "vandal":
        pathlib.Path("b.yaml").write_text("nonsense: 1")
    return "no" if text == "hard" and shiphold.current_trial().variant == "branch" else "yes"
"""


@pytest.fixture
def suite(project):
    project.write("agent.py", AGENT)

    def write(file, first="easy", **keys):
        content = {
            "agent": {"python": "agent:answer"},
            "variants": [{"name": "main"}, {"name": "branch"}],
            "checks": [{"exact": "yes"}],
            "cases": [{"id": "first", "input": first}, {"id": "second", "input": "easy"}],
            "gate": {"max_pass_drop": 0.3},
        }
        project.write(file, content | keys)
        return file

    return write


def junit_totals(project):
    root = ElementTree.parse(project.folder / "j.xml").getroot()
    return int(root.get("failures")), int(root.get("errors"))


def test_the_gravest_suite_decides_and_every_report_has_all(project, suite):
    files = suite("a.yaml"), suite("b.yaml", "hard")
    ran = project.shiphold("gate", *files, "--json", "--junit", "j.xml", "--markdown", "m.md")
    assert (ran.status, ran.card["verdict"]) == (3, "block")
    assert ran.card["schema"] == "shiphold/scorecards@1"
    assert [card["verdict"] for card in ran.card["scorecards"]] == ["ship", "block"]
    assert junit_totals(project) == (2, 0)
    assert (project.folder / "m.md").read_text().startswith("## 2 suites: BLOCK")


def test_a_suite_that_only_warns_does_not_fail_the_command(project, suite):
    ran = project.shiphold("gate", suite("a.yaml"), suite("b.yaml", "hard", gate={"mode": "warn"}))
    assert ran.status == 0
    assert ran.stdout.endswith("BLOCK (not blocking)  overall\n")


@pytest.mark.parametrize(
    "flaw", [{"casse": 1}, {"agent": {"python": "agent:no"}}, {"variants": []}]
)
def test_a_bad_suite_is_refused_before_any_is_run(project, suite, flaw):
    project.write("j.xml", "<testsuites failures='0' errors='0'/>")
    ran = project.shiphold("gate", suite("a.yaml"), suite("b.yaml", **flaw), "--junit", "j.xml")
    assert ran.status == 2
    assert "b.yaml" in ran.stderr
    assert not (project.folder / "called").exists()
    assert junit_totals(project) == (0, 1)


def test_an_error_in_a_later_suite_keeps_the_results_of_the_others(project, suite):
    ran = project.shiphold("gate", suite("a.yaml", "vandal"), suite("b.yaml"), "--json")
    assert (ran.status, ran.card["verdict"]) == (2, "hold")
    assert [each["suite"] for each in ran.card["scorecards"] + ran.card["unscored"]] == ["a", "b"]


def test_namesakes_get_their_own_folders_and_resume_in_any_order(project, suite):
    files = suite("a.yaml", suite="../Same"), suite("b.yaml", "hard", suite="../Same")
    options = "--out", "runs", "--resume-or-start", "--json"
    first = project.shiphold("gate", *files, *options).card["scorecards"]
    again = project.shiphold("gate", *reversed(files), *options).card["scorecards"]
    assert len(list(project.folder.glob("runs/same-*/manifest.json"))) == 2
    assert [card["suite"] for card in first] == ["../Same (a.yaml)", "../Same (b.yaml)"]
    assert [(c["verdict"], c["agent_calls"]) for c in again] == [("block", 0), ("ship", 0)]


def test_a_run_that_cannot_be_resumed_is_never_started_afresh(project, suite):
    command = "gate", suite("a.yaml"), "--out", "run", "--resume-or-start", "--retry-errors"
    assert project.shiphold(*command).status == 0
    suite("a.yaml", "other")
    ran = project.shiphold(*command)
    assert ran.status == 2
    assert "cannot resume" in ran.stderr


def test_layers_choose_suites_and_none_left_is_an_error(project, suite):
    files = suite("a.yaml"), suite("b.yaml", "hard", layer="safety")
    ran = project.shiphold("run", *files, "--layer", "golden", "--out", "runs", "--json")
    assert [card["run"] for card in ran.card["scorecards"]] == ["runs/a"]
    for named in (files, files[:1]):
        assert project.shiphold("run", *named, "--layer", "replay").status == 2


def test_ctrl_c_ends_all_the_suites(project, suite):
    process = project.start("gate", suite("a.yaml", "slow"), suite("b.yaml"), "--json")
    while not (project.folder / "called").exists() and process.poll() is None:
        time.sleep(0.02)
    process.send_signal(signal.SIGINT)
    ran = project.finish(process)
    assert ran.status == 4
    assert [each["suite"] for each in ran.card["unscored"]] == ["b"]


def test_junit_tells_of_a_report_that_could_not_be_written(project, suite):
    ran = project.shiphold("gate", suite("a.yaml"), "--markdown", "a.yaml/m", "--junit", "j.xml")
    assert (ran.status, junit_totals(project)) == (1, (0, 1))
