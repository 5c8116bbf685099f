import json

import pytest

from shiphold.records.folder import RunFolder
from tests.in_process import project as project

AGENT = """
    import shiphold
    def run(text):
        return shiphold.Reply(text, scores={"quality": 1.0, "own": 0.5, "expect": 1.0})
"""
CHECKS = """
    import pathlib, shiphold
    def quality(trial):
        if trial.case.id in pathlib.Path("broken").read_text():
            raise RuntimeError("no answer")
        return shiphold.Checked(True, scores={"quality": float(pathlib.Path("mark").read_text())})
    def steady(trial):
        return {"passed": True, "scores": {"steady": float(pathlib.Path("mark").read_text())}}
"""


@pytest.fixture
def returning(grade, tmp_path):
    module = f"answers_{tmp_path.name}"

    def returning(answer, wrap=lambda check: check):
        text = f"import numpy\nfrom shiphold import Checked\ndef check(t): return {answer}"
        (tmp_path / f"{module}.py").write_text(text)
        return grade(wrap({"python": f"{module}:check"}), max_attempts=1)

    return returning


@pytest.mark.parametrize(
    ("answer", "passed", "scores"),
    [
        ("Checked(True, scores={'x': -2})", True, {"x": -2}),
        ("Checked(numpy.bool_(0), 'why', {'x': numpy.float32(0.5)})", False, {"x": 0.5}),
        ("{'passed': False, 'scores': {'x': 1}}", False, {"x": 1}),
        ("Checked(True)", True, None),
        ("Checked(0.9)", None, None),
        ("Checked(True, scores={'x': float('nan')})", None, None),
        ("Checked(True, scores={'x': '1'})", None, None),
        ("{'scores': {'x': 1}}", None, None),
        ("{'passed': True, 'score': 1}", None, None),
    ],
)
def test_a_function_may_give_finite_scores(returning, answer, passed, scores):
    found = returning(answer)
    assert (found.passed, found.scores) == (passed, scores)


def test_inside_another_check_only_the_verdict_counts(returning):
    found = returning("Checked(False, scores={'x': 1})", lambda check: {"not": check})
    assert (found.passed, found.scores) == (True, None)


@pytest.mark.parametrize(
    ("printed", "status", "passed", "scores"),
    [
        ('{"passed": true, "scores": {"x": 2}}', 0, True, {"x": 2}),
        ('{"passed": false, "scores": {"x": 2}}', 0, False, {"x": 2}),
        ('{"passed": false, "reason": "why"}', 1, False, None),
        ('{"passed": true}', 1, None, None),
        ('{"passed": false, "scores": {"x": NaN}}', 0, None, None),
        ('starting\n{"passed": false}', 0, None, None),
        ("{'passed': False}", 0, None, None),
        ('{"took": 3}', 0, True, None),
    ],
)
def test_a_command_may_print_its_answer(grade, printed, status, passed, scores):
    found = grade({"command": ["sh", "-c", f'printf %s "$0"; exit {status}', printed]})
    assert (found.passed, found.scores) == (passed, scores)


def test_two_checks_cannot_give_one_score(grade):
    check = {"command": ["echo", json.dumps({"passed": True, "scores": {"x": 1}})]}
    found = grade(check, checks=[check])
    assert found.passed is None
    assert "gave the score `x`" in found.detail


@pytest.fixture
def scored(project):
    """Runs a command, and gives each case's scores as the run then has them."""
    project.write("agent.py", AGENT)
    project.write("marks.py", CHECKS)
    suite = {
        "agent": {"python": "agent:run"},
        "cases": [{"id": name, "input": "x", "expect": "x"} for name in "ab"],
        "checks": [{"python": "marks:quality"}, {"python": "marks:steady"}],
    }
    project.write("suite.yaml", suite | {"repeats": 1, "max_attempts": 1, "concurrency": 1})

    def scored(*command, mark, broken=""):
        project.write("mark", str(mark))
        project.write("broken", broken)
        assert project.shiphold(*command).status == (4 if broken else 0)
        run = RunFolder(project.folder / "run")
        return {attempt.case: attempt.scores for attempt in run.attempts(run.manifest())}

    return scored


def test_a_check_wins_over_the_agent_and_a_regrade_replaces_only_its_scores(scored, project):
    first = scored("run", "suite.yaml", "--out", "run", mark=0.25)
    assert first["a"] == {"quality": 0.25, "steady": 0.25, "own": 0.5}
    project.write("marks.py", CHECKS.replace('"steady"', '"renamed"'))
    assert scored("regrade", "run", mark=0.75)["a"] == {
        "quality": 0.75,
        "renamed": 0.75,
        "own": 0.5,
    }


@pytest.mark.parametrize("broken", ["a", "b"])
def test_a_check_that_errs_leaves_the_agent_no_say_and_alone_is_retried(scored, broken):
    assert (
        "quality"
        not in scored("run", "suite.yaml", "--out", "run", mark=0.25, broken=broken)[broken]
    )
    retried = scored("run", "--resume", "run", mark=0.75)
    assert retried[broken] == {"quality": 0.75, "steady": 0.25, "own": 0.5}
