"""Several suites in one command."""

from pathlib import Path
from xml.etree import ElementTree

import click
import pytest

from shiphold import InputError
from shiphold.gating.options import Options
from shiphold.gating.suites import play_suites
from shiphold.render import terminal
from tests.in_process import project as project

AGENT = """
import os, pathlib, signal, time, shiphold
def answer(text):
    pathlib.Path("called").touch()
    if text == "ctrl-c":
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(60)
    if text == "vandal":
        pathlib.Path("b.yaml").write_text("nonsense: 1")
    return "no" if text == "hard" and shiphold.current_trial().variant == "branch" else "yes"
"""


@pytest.fixture
def suite(project, monkeypatch):
    monkeypatch.chdir(project.folder)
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


def play(*files, command="gate", layers=(), **options):
    return play_suites(command, [*map(Path, files)], Options.parse(options), layers)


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
    assert (project.folder / "m.md").read_text().splitlines()[1] == "## 2 suites: BLOCK"


def test_a_suite_that_only_warns_does_not_fail_the_command(suite):
    cards = play(suite("a.yaml"), suite("b.yaml", "hard", gate={"mode": "warn"}))
    assert cards.exit_status() == 0
    assert click.unstyle(terminal.render(*cards.results)).endswith("BLOCK (not blocking)  overall")


@pytest.mark.parametrize(
    "flaw", [{"casse": 1}, {"agent": {"python": "agent:no"}}, {"variants": []}]
)
def test_a_bad_suite_is_refused_before_any_is_run(project, suite, flaw):
    with pytest.raises(InputError, match=r"b\.yaml"):
        play(suite("a.yaml"), suite("b.yaml", **flaw), out="runs")
    assert not any((project.folder / name).exists() for name in ("called", "runs"))


def test_a_refusal_replaces_the_report_of_an_earlier_command(project, suite):
    project.write("j.xml", "<testsuites failures='0' errors='0'/>")
    ran = project.shiphold("gate", suite("a.yaml"), suite("b.yaml", casse=1), "--junit", "j.xml")
    assert (ran.status, junit_totals(project)) == (2, (0, 1))


def test_an_error_in_a_later_suite_keeps_the_results_of_the_others(suite):
    cards = play(suite("a.yaml", "vandal"), suite("b.yaml"))
    assert (cards.exit_status(), cards.verdict) == (2, "hold")
    assert [each.suite for each in cards.results] == ["a", "b"]


def test_namesakes_get_their_own_folders_and_resume_in_any_order(project, suite):
    files = suite("a.yaml", suite="../Same"), suite("b.yaml", "hard", suite="../Same")
    first = play(*files, out="runs", resume_or_start=True).scorecards
    again = play(*reversed(files), out="runs", resume_or_start=True).scorecards
    assert len(list(project.folder.glob("runs/same-*/manifest.json"))) == 2
    assert [card.suite for card in first] == ["../Same (a.yaml)", "../Same (b.yaml)"]
    assert [(card.verdict, card.agent_calls) for card in again] == [("block", 0), ("ship", 0)]


def test_a_run_that_cannot_be_resumed_is_never_started_afresh(suite):
    options = {"out": "run", "resume_or_start": True, "retry_errors": True}
    assert play(suite("a.yaml"), **options).exit_status() == 0
    with pytest.raises(InputError, match="cannot resume"):
        play(suite("a.yaml", "other"), **options)


def test_layers_choose_suites_and_none_left_is_an_error(suite):
    files = suite("a.yaml"), suite("b.yaml", "hard", layer="safety")
    cards = play(*files, command="run", layers=["golden"], out="runs")
    assert [card.run for card in cards.scorecards] == ["runs/a"]
    for named in (files, files[:1]):
        with pytest.raises(InputError, match="layer replay"):
            play(*named, layers=["replay"])


def test_ctrl_c_ends_all_the_suites(project, suite):
    files = suite("a.yaml", "ctrl-c", concurrency=1), suite("b.yaml")
    ran = project.shiphold("gate", *files, "--json")
    assert (ran.status, [each["suite"] for each in ran.card["unscored"]]) == (4, ["b"])


def test_junit_tells_of_a_report_that_could_not_be_written(project, suite):
    ran = project.shiphold("gate", suite("a.yaml"), "--markdown", "a.yaml/m", "--junit", "j.xml")
    assert (ran.status, junit_totals(project)) == (1, (0, 1))
