import pytest

from shiphold.checks import KINDS
from shiphold.checks.trial import Trial
from shiphold.errors import InputError
from shiphold.suite.schema.check import Check

CASE = {"id": "a", "input": "question", "expect": "hi"}


@pytest.fixture
def grade_all(grader_of, grade_with):
    def run(output, case_checks, suite_checks=()):
        with grader_of(cases=[CASE | {"checks": case_checks}], checks=suite_checks) as opened:
            cases, grader = opened
            return grade_with(grader, Trial(cases[0], output, None, (), None, None))

    return run


@pytest.fixture
def fingerprint(grader_of):
    def of(case=CASE, **keys):
        with grader_of(cases=[case], **keys) as (cases, grader):
            return grader.fingerprint(cases[0])

    return of


def test_every_kind_of_the_schema_is_registered():
    assert set(KINDS) == set(Check.KINDS)


def test_checks_are_named_and_repeats_numbered(grade_all):
    own = [{"contains": "h"}, {"contains": "i", "name": "polite"}, {"expect": "hi"}]
    grading = grade_all("hi", own, [{"contains": "h"}])
    assert list(grading.checks) == ["expect", "contains", "polite", "expect#2", "contains#2"]
    assert (grading.passed, grading.detail) == (True, None)


def test_all_checks_run_and_a_failure_outweighs_an_error(grade_all):
    grading = grade_all("ho", [{"tool_count": 0}], [{"contains": "h"}])
    assert grading.passed is False
    assert grading.checks == {"expect": "fail", "tool_count": "error", "contains": "pass"}
    assert grading.detail.startswith('expected "hi", got "ho"; the agent did not report')


def test_each_case_is_held_to_its_own_expectation(grader_of, grade_with):
    written = [CASE, CASE | {"id": "b", "expect": "ho"}, {"id": "c", "input": "question"}]
    with grader_of(cases=written, checks=[{"contains": "h"}]) as (cases, grader):
        gradings = [grade_with(grader, Trial(case, "hi", None, (), None, None)) for case in cases]
    assert [grading.passed for grading in gradings] == [True, False, True]
    assert gradings[2].checks == {"contains": "pass"}


def test_a_bad_suite_check_is_refused_with_its_line(fingerprint):
    with pytest.raises(InputError, match=r"suite\.yaml:\d+: .*absent"):
        fingerprint(checks=[{"command": ["./absent"]}])


def test_the_fingerprint_follows_the_checks(fingerprint):
    prints = [
        fingerprint(),
        fingerprint(CASE | {"expect": "ho"}),
        fingerprint(CASE | {"checks": [{"contains": "h"}]}),
        fingerprint(checks=[{"contains": "h", "ignore_case": True}]),
    ]
    assert len(set(prints)) == len(prints)


def test_the_fingerprint_ignores_the_input_and_the_order_of_keys(fingerprint):
    def case(question, expect):
        return {"id": "a", "input": question, "expect": expect, "checks": [{"exact": expect}]}

    assert fingerprint(case("one", {"a": 1, "b": 2})) == fingerprint(case("two", {"b": 2, "a": 1}))


@pytest.mark.parametrize(
    ("check", "name", "text"),
    [
        ({"json_schema": "shape.yaml"}, "shape.yaml", "maxItems: {}\n"),
        ({"python": "own_rule:check"}, "own_rule.py", "def check(trial): return {} > 1\n"),
        ({"command": ["sh", "rule.sh"]}, "rule.sh", "exit {}\n"),
    ],
)
def test_the_fingerprint_follows_the_files_of_a_check(fingerprint, tmp_path, check, name, text):
    def after_writing(content):
        (tmp_path / name).write_bytes(content.encode())
        return fingerprint(checks=[{"not": {"any_of": [check]}}])

    first = after_writing(text.format(1))
    assert after_writing(text.format(1).replace("\n", "\r\n")) == first
    assert after_writing(text.format(2)) != first
