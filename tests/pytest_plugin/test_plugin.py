"""The plugin, in a pytest of its own."""

import json
import os
import subprocess
import sys
from unittest.mock import patch

import pytest

AGENT = """
import pathlib, shiphold
def answer(text):
    pathlib.Path("called").touch()
    return "no" if text == "hard" and shiphold.current_trial().variant == "branch" else "yes"
"""
BOTH = [{"name": "main"}, {"name": "branch"}]


@pytest.fixture
def suite(project):
    project.write("pytest.ini", "[pytest]\naddopts = --strict-markers\nmarkers = unit\n")
    project.write("agent.py", AGENT)

    def write(file, **keys):
        content = {
            "agent": {"python": "agent:answer"},
            "checks": [{"exact": "yes"}],
            "cases": [{"id": "handoff", "input": "hard"}, {"id": "move", "input": "easy"}],
        }
        project.write(file, {k: v for k, v in (content | keys).items() if v is not None})
        return file

    return write


@pytest.fixture
def run_pytest(project):
    def run(*args, autoload=False):
        """Only the plugins that are needed, since the others are slow to load."""
        plugins = ["-p", "shiphold.pytest_plugin", *(["-p", "xdist"] if "-n" in args else [])]
        env = project.env | ({} if autoload else {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})
        command = [sys.executable, "-m", "pytest", *([] if autoload else plugins), *args]
        ran = subprocess.run(
            command, cwd=project.folder, env=env, capture_output=True, encoding="utf-8"
        )
        return ran.returncode, tidy(ran.stdout, ran.stderr)

    return run


@pytest.fixture
def call_pytest(project, monkeypatch, capsys):
    """In this process, for the projects that have no conftest or test module to leave in it."""
    monkeypatch.chdir(project.folder)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")

    def call(*args):
        with patch.dict(os.environ):  # pytest keeps the name of the current test there
            status = pytest.main(["-p", "shiphold.pytest_plugin", "--assert=plain", *args])
        return status, tidy(*capsys.readouterr())

    return call


def tidy(stdout, stderr):
    assert not stderr
    assert "site-packages" not in stdout
    assert "src/shiphold" not in stdout
    return stdout


def report(project):
    return json.loads((project.folder / "r.json").read_text())


def test_a_plain_pytest_loads_nothing_and_spends_nothing(project, suite, run_pytest):
    suite("suite.yaml")
    project.write(
        "test_other.py",
        """
        import sys
        def test_light():
            ours = {name for name in sys.modules if name.startswith("shiphold")}
            assert ours == {"shiphold", "shiphold.version", "shiphold.pytest_plugin"}
            assert not {"numpy", "msgspec", "click"} & set(sys.modules)
        """,
    )
    status, output = run_pytest(autoload=True)
    assert status == 0
    assert "collected 1 item" in output
    assert not (project.folder / "called").exists()


@pytest.mark.parametrize(
    ("args", "wanted"),
    [
        (["--shiphold"], ["safety.suite.yaml::gate", "suite.yaml::run"]),
        (["-m", "unit or golden"], ["suite.yaml::run"]),
        (["-m", "not golden"], []),
        (["-o", "shiphold_suites=other.*"], ["other.yaml::run"]),
        (["other.yaml", "--shiphold-against=main"], ["other.yaml::gate"]),
        (["--shiphold-against=@production"], ["safety.suite.yaml::gate", "suite.yaml::gate"]),
        (["--shiphold-baseline-run=latest", "-m", "not safety"], ["suite.yaml::gate"]),
    ],
)
def test_only_the_suites_that_were_asked_for_are_collected(
    project, suite, call_pytest, args, wanted
):
    suite("suite.yaml"), suite("other.yaml")
    suite("safety.suite.yaml", layer="safety", variants=BOTH)
    project.write("foreign.suite.yaml", "suite: of another tool\nstages: []")
    output = call_pytest("--collect-only", "-q", *args)[1]
    assert [line for line in output.splitlines() if "::" in line] == wanted
    assert "error" not in output


@pytest.mark.parametrize(
    "args",
    [
        ["-m", "not safety", "--shiphold-report=r.json"],
        ["--shiphold", "-m", "not golden"],
        ["test_unit.py", "--shiphold-against=main", "-n", "1"],
    ],
)
def test_asking_for_suites_and_running_none_fails(project, suite, run_pytest, args):
    suite("suite.yaml")
    project.write("test_unit.py", "def test_unit(): pass")
    status, output = run_pytest(*args)
    assert (status, "1 passed" in output, "no suite was run" in output) == (4, True, True)


def test_a_fixtures_run_fills_a_report_but_stands_in_for_no_gate(project, suite, run_pytest):
    suite("a.yaml")
    project.write("test_own.py", "def test_own(shiphold_run): shiphold_run('a.yaml')")
    assert run_pytest("--shiphold-report=r.json")[0] == 0
    assert run_pytest("--shiphold-report=r.json", "--shiphold-against=main")[0] == 4
    assert report(project)["verdict"] == "hold"


@pytest.mark.parametrize(
    ("file", "text", "arg"),
    [
        ("suite.yaml", "agnet: {python: 'a:b'}\ncases: c.csv", "--shiphold"),
        ("suite.yaml", "agent: {python: 'a:b'}\ntests: c.csv", "--shiphold"),
        ("chat.yaml", "agnet: {python: 'a:b'}\ncaess: c.csv", "chat.yaml"),
    ],
)
def test_a_misspelt_suite_is_an_error_with_its_line(project, call_pytest, file, text, arg):
    project.write(file, text)
    status, output = call_pytest(arg)
    assert (status, f"{file}:" in output, "unknown key" in output) == (2, True, True)


def test_each_pattern_must_match_a_file_somewhere_in_the_project(suite, call_pytest, capsys):
    suite("deep/evals/a.yaml"), suite("b.yaml")
    assert call_pytest("b.yaml", "-o", "shiphold_suites=evals/*.yaml")[0] == 0
    misspelt = ["-p", "shiphold.pytest_plugin", "-o", "shiphold_suites=b.yaml evals/suit.yaml"]
    assert pytest.main([*misspelt, "--assert=plain"]) == 4
    assert "`evals/suit.yaml` in shiphold_suites matches no" in capsys.readouterr().err


def test_a_failure_reads_as_the_terminal_does(project, suite, run_pytest):
    status, output = run_pytest(suite("a.yaml", variants=BOTH), "--shiphold-markdown=m.md")
    assert status == 1
    assert "  BLOCK  1 case regressed: handoff\n" in output
    assert "FAILED a.yaml::gate - Failed: BLOCK: 1 case regressed: handoff" in output
    assert 'expected "yes", got "no"' in (project.folder / "m.md").read_text()


def test_a_bad_suite_stops_everything_and_is_in_the_report(project, suite, call_pytest):
    files = suite("a.yaml"), suite("b.yaml", treshold=1)
    status, output = call_pytest(*files, "--shiphold-report=r.json")
    assert status == 2
    assert "Did you mean `threshold`?" in output
    assert not (project.folder / "called").exists()
    assert report(project)["unscored"][0]["suite"] == "b.yaml"


def test_an_undecided_hold_can_be_excused(suite, call_pytest):
    file = suite("a.yaml", variants=[{"name": "a"}, {"name": "b"}], repeats={"min": 2, "max": 2})
    assert call_pytest(file)[0] == 1
    status, output = call_pytest(file, "--shiphold-fail-on=block")
    assert status == 0
    assert "HOLD   a" in output


def test_a_fixture_gives_the_agent_with_its_scope_and_parameters(project, suite, run_pytest):
    file = suite("a.yaml", agent=None, threshold=0.9)
    assert "define a fixture `shiphold_agent`" in run_pytest(file, "--shiphold-report=r.json")[1]
    assert report(project)["verdict"] == "hold"
    project.write(
        "conftest.py",
        """
        import pytest
        @pytest.fixture(scope="module", params=["yes", "no"])
        def shiphold_agent(request):
            return lambda text: request.param
        """,
    )
    output = run_pytest(file)[1]
    assert "FAILED a.yaml::run[no]" in output
    assert "1 failed, 1 passed" in output


def test_a_simulators_test_that_cannot_start_is_in_the_report(project, suite, call_pytest):
    never_called = {"url": "http://127.0.0.1:9/v1", "model": "m"}
    simulators = [{"name": name, **never_called} for name in ("calm", "rude")]
    call_pytest(suite("a.yaml", agent=None, simulators=simulators), "--shiphold-report=r.json")
    tests = [each["suite"] for each in report(project)["unscored"]]
    assert tests == ["a.yaml::run with calm", "a.yaml::run with rude"]


def test_xdist_workers_give_one_report(project, suite, run_pytest):
    suite("suite.yaml", variants=BOTH)
    suite("bare.yaml", agent=None)
    project.write(
        "test_by_hand.py",
        """
        import asyncio

        def test_in_a_loop(shiphold_gate):
            async def main():
                same = lambda _: "yes"
                return shiphold_gate("bare.yaml", baseline=same, candidate=same)
            assert asyncio.run(main()).verdict == "ship"

        def test_elsewhere(shiphold_run, tmp_path, monkeypatch):
            monkeypatch.chdir(tmp_path)
            shiphold_run("bare.yaml", agent=lambda _: "yes")
        """,
    )
    output = run_pytest("--shiphold", "-n", "2", "--shiphold-report=r.json")[1]
    assert "1 failed, 2 passed" in output
    assert [(card["suite"], card["verdict"]) for card in report(project)["scorecards"]] == [
        ("suite", "block"),
        ("bare (test_by_hand.py::test_elsewhere)", None),
        ("bare (test_by_hand.py::test_in_a_loop)", "ship"),
    ]
    assert len(list(project.folder.glob(".shiphold/runs/*"))) == 3


def test_ctrl_c_in_a_suite_ends_pytest(project, suite, run_pytest):
    project.write(
        "stopper.py",
        """
        import os, signal, time
        def answer(text):
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(60)
        """,
    )
    files = suite("a.yaml", agent={"python": "stopper:answer"}, concurrency=1), suite("b.yaml")
    assert run_pytest(*files, "--shiphold-report=r.json")[0] == 2
    assert not (project.folder / "called").exists()
    assert report(project)["unscored"][0]["suite"] == "pytest"


def test_the_agent_of_a_fixture_is_gated_against_its_last_commit(project, suite, run_pytest):
    suite("a.yaml", agent=None)
    fixture = "import agent, pytest\n@pytest.fixture\ndef shiphold_agent(): return agent.answer"
    project.write("conftest.py", fixture)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for words in (["init", "-qb", "main"], ["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run([*git, *words], cwd=project.folder, check=True)
    project.write("agent.py", "def answer(text): return 'no' if text == 'hard' else 'yes'")
    assert "BLOCK  1 case regressed: handoff" in run_pytest("a.yaml", "--shiphold-against=main")[1]
