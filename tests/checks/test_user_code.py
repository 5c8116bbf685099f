import sys

import pytest

from shiphold.checks.trial import Trial
from shiphold.errors import InputError
from shiphold.exchange import ToolCall, Turn


@pytest.fixture
def function(tmp_path):
    def write(*lines, prefix=""):
        body = "".join(f"    {line}\n" for line in lines)
        (tmp_path / "own_checks.py").write_text(f"calls = []\n{prefix}def check(trial):\n{body}")
        return {"python": "own_checks:check"}

    return write


def shell(script):
    return {"command": ["sh", "-c", script]}


@pytest.mark.parametrize(
    ("answer", "passed"),
    [
        ("True", True),
        ("False", False),
        ("True, 'fine'", True),
        ("False, None", False),
        ("__import__('numpy').float64(2) > 1", True),
        ("__import__('numpy').float64(0) > 1, 'low'", False),
        ("None", None),
        ("1", None),
        ("'False'", None),
        ("1, 'fine'", None),
        ("[True, False]", None),
        ("object()", None),
        ("1 / 0", None),
        ("__import__('sys').exit(0)", None),
    ],
)
def test_a_function_must_return_a_bool(grade, function, answer, passed):
    assert grade(function(f"return {answer}")).passed is passed


def test_an_async_function_gives_its_reason(grade, function):
    grading = grade(function("return False, f'rude: {trial.output}'", prefix="async "))
    assert (grading.passed, grading.detail) == (False, "rude: hi")


def test_a_function_cannot_change_the_trial_or_the_case(grader_of, grade_with, function):
    check = function(
        "seen = trial.input, trial['expect'], trial['output'], trial.tool_calls[0].args",
        "for part in (*seen, trial.history[0].output, trial.before, trial.after): part.pop('a')",
        "return True",
    )
    case = {"id": "a", "input": {"a": 1}, "expect": {"a": 1}, "checks": [{"not": {"not": check}}]}
    with grader_of(cases=[case]) as (cases, grader):
        one = {"a": 1}
        trial = Trial(cases[0], one, [ToolCall("t", one)], [Turn("q", one)], one, one)
        assert grade_with(grader, trial).passed is True
    assert one == cases[0].input == cases[0].expect == {"a": 1}


@pytest.mark.parametrize(("max_attempts", "passed"), [(2, None), (3, True)])
def test_an_error_is_retried(grade, function, max_attempts, passed):
    check = function("calls.append(1)", "assert len(calls) == 3", "return True")
    assert grade(check, max_attempts=max_attempts).passed is passed


def test_a_failure_is_not_retried(grade, function):
    assert grade(function("calls.append(1)", "return len(calls) > 1")).passed is False


def test_a_function_that_hangs_is_an_error(grade, function):
    check = function("__import__('time').sleep(30)", "return True")
    grading = grade(check, timeout=0.1, max_attempts=1)
    assert (grading.passed, grading.detail) == (None, "`own_checks:check` took over 0.1 s")


@pytest.mark.parametrize(
    ("script", "passed"),
    [
        ("""grep -q '"output":"hi"'""", True),
        ("""grep -q '"output":"bye"'""", False),
        ("echo warning >&2; echo rude; exit 1", False),
        ("echo broken >&2; exit 1", None),
        ("exit 2", None),
        ("kill -9 $$", None),
    ],
)
def test_a_command_answers_with_its_status(grade, script, passed):
    assert grade(shell(script)).passed is passed


def test_a_command_reads_the_trial_and_prints_its_reason(grade):
    script = "import json; t = json.loads(input()); print(t['case']['id'], t['input']); exit(1)"
    assert grade({"command": [sys.executable, "-c", script]}).detail == "a question"


def test_a_script_that_crashes_does_not_pass_under_not(grade):
    grading = grade({"not": {"command": [sys.executable, "-c", "print('working'); 1 / 0"]}})
    assert grading.passed is None
    assert "ZeroDivisionError" in grading.detail


def test_a_command_that_hangs_is_an_error(grade):
    assert grade(shell("sleep 30"), timeout=0.1, max_attempts=1).passed is None


def test_a_long_inline_script_is_not_taken_for_a_file(grade):
    assert grade(shell("true " + "x" * 5000)).passed is True


@pytest.mark.parametrize("check", [{"python": "absent_module:f"}, {"command": ["./absent"]}])
def test_code_that_cannot_run_is_refused_with_its_line(grade, check):
    with pytest.raises(InputError, match=r"suite\.yaml:\d+: .*absent"):
        grade({"any_of": [{"contains": "hi"}, check]})


def test_a_command_whose_script_is_missing_is_refused(grade):
    with pytest.raises(InputError, match=r"the script `nope\.py` was not found"):
        grade({"command": [sys.executable, "-u", "nope.py"]})
