import os
import subprocess
from pathlib import Path

import pytest

from tests.conftest import SHIPHOLD
from tests.in_process import project as project
from tests.runner.scratch import PAIR, notes, write_suite

DEMO = Path(__file__).resolve().parents[2] / "examples/support/demo.sh"
AGENT = "async def answer(n): return 'yes' if current_trial().variant == 'old' else {}"


def test_init_names_the_gate_and_its_run_is_found_by_id(project):
    assert "shiphold gate suite.yaml" in project.shiphold("init").stdout
    project.shiphold("gate", "suite.yaml")
    (folder,) = (project.folder / ".shiphold/runs").iterdir()
    assert "SHIP" in project.shiphold("report", folder.name).stdout


def test_latest_names_the_newest_run(project):
    write_suite(project, "def answer(n): return 1")
    assert "there is none" in project.shiphold("report", "latest").stderr
    _, newest = (project.shiphold("run", "suite.yaml", "--json").card["run"] for _ in range(2))
    for command in (["report"], ["regrade"], ["run", "--resume"]):
        assert project.shiphold(*command, "latest", "--json").card["run"] == newest


def test_init_overwrites_nothing(project):
    mine = project.write("evals/starter_agent.py", "mine")
    assert project.shiphold("init", "evals").status == 2
    assert (list(mine.parent.iterdir()), mine.read_text()) == ([mine], "mine")


def test_check_calls_no_agent_hook_or_check(project):
    function = {"python": "agent:answer"}
    agent = "print('loading')\ndef answer(n): note(1)"
    write_suite(project, agent, variants=PAIR, hooks={"setup": function}, checks=[function])
    ran = project.installed("check", "suite.yaml", "--json")
    assert (ran.status, ran.card["variants"], notes(project)) == (0, ["old", "new"], [])
    assert not (project.folder / ".shiphold").exists()


@pytest.mark.parametrize(
    ("args", "settings", "named"),
    [
        ("check suite.yaml", {"agent": {"command": ["./absent"]}}, "./absent"),
        ("run suite.yaml", {"hooks": {"seed": {"python": "agent:absent"}}}, "agent:absent"),
        ("run suite.yaml", {"repeats": 0}, "suite.yaml:1"),
        ("run absent.yaml", {}, "absent.yaml"),
        ("run", {}, "name a suite"),
        ("run --resume absent", {}, "absent is not a run"),
        ("run suite.yaml --max-cost 1", {}, "--max-cost-usd"),
        ("gate suite.yaml", {}, "only one variant"),
    ],
)
def test_bad_input_exits_2_and_names_the_cause(project, args, settings, named):
    write_suite(project, "def answer(n): note(n)", **settings)
    ran = project.shiphold(*args.split(), "--json")
    assert (ran.status, ran.stdout, notes(project)) == (2, "", [])
    assert named in ran.stderr


@pytest.mark.parametrize(
    ("command", "candidate", "settings", "status", "lenient"),
    [
        ("run", "'no'", {}, 0, 0),
        ("run", "'no'", {"threshold": 0.9}, 3, 3),
        ("run", "1 / 0", {}, 4, 4),
        ("gate", "'no'", {}, 3, 3),
        ("gate", "'yes'", {"repeats": {"min": 2, "max": 2}}, 4, 0),
        ("gate", "Reply(outcome='auth_error')", {"max_attempts": 1}, 4, 4),
    ],
    ids=["low score", "threshold", "all crashed", "worse", "undecided", "unmeasured"],
)
def test_exit_statuses(project, command, candidate, settings, status, lenient):
    settings = {"cases": 10, "variants": PAIR, "repeats": 4} | settings
    write_suite(project, AGENT.format(candidate), **settings)
    ran = project.installed(command, "suite.yaml", "--out", "run", "--fail-on", "block")
    assert (ran.status, project.shiphold("report", "run").status) == (lenient, status)


def test_the_demo_ships_blocks_and_holds(project):
    project.env["PATH"] = f"{SHIPHOLD.parent}{os.pathsep}{os.defpath}"
    shown = subprocess.check_output([DEMO], cwd=project.folder, env=project.env, encoding="utf-8")
    assert shown.index("SHIP") < shown.index("BLOCK") < shown.index("HOLD")


def test_an_error_shows_a_files_control_characters_as_spaces(project):
    write_suite(project, "def answer(n): pass", **{"bell\x07\x1b]0;title": 1})
    assert "`bell  ]0;title`" in project.shiphold("check", "suite.yaml").stderr
