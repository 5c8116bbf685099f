import pytest

from shiphold.checks.grader import Grader
from shiphold.errors import InputError
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.judges import BUILT_IN, judges_of
from shiphold.suite.load import load_suite

BACKEND = {"url": "http://127.0.0.1:9/v1", "model": "arbiter-1"}
ASKED = {"judge": {"question": "Is it polite?"}}


def suite_of(project, *checks, **keys):
    usual = {"agent": {"python": "a:b"}, "judge": BACKEND, "cases": [{"id": "a", "input": "hi"}]}
    return load_suite(project.write("suite.json", usual | {"checks": checks} | keys))


def refusal(project, *checks, **keys):
    with pytest.raises(InputError) as caught, Workspace(project.folder) as workspace:
        Grader(suite_of(project, *checks, **keys), workspace)
    return str(caught.value)


def test_a_check_is_named_after_its_judge(project):
    project.write("judges/tone.yaml", "version: 3\nquestion: Is it rude?\npasses: no\nmin_tnr: 0.9")
    checks = [{"judge": "judges/tone.yaml"}, ASKED, {"judge": "grounded", "name": "true"}]
    judges = judges_of(suite_of(project, *checks))
    assert [name[:18] for name in judges] == ["judge:tone", "judge:is-it-polite", "true"]
    tone = judges["judge:tone"]
    assert (tone.version, tone.min_tpr, tone.min_tnr) == ("3", 0.75, 0.9)


def test_the_built_in_judges_load(project):
    checks = [{"judge": file.stem} for file in BUILT_IN.iterdir()]
    assert {judge.id for judge in judges_of(suite_of(project, *checks)).values()} == {
        *("answers-question", "matches-reference", "grounded", "refuses-rightly")
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("question: Kind?", "j.yaml:1: a judge's file needs a `version`"),
        (
            "version: 1\nquestoin: Kind?",
            "j.yaml:2: unknown key `questoin`. Did you mean `question`",
        ),
        ("version: 1\nquestion: ' '", "j.yaml:2: the `question` is blank"),
        ("version: 1\nquestion: Is {{answer}} kind?", "j.yaml:2: `{{answer}}` cannot be filled"),
        ("version: 1\nquestion: Kind?\nsees: [outptu]", "Did you mean `output`"),
        ("version: 1\nquestion: Kind?\npasses: [yes, no]", "could never fail"),
        ("version: 1\nquestion: Tone?\nchoices: {a: x, b: y}", "needs `passes`"),
        ("version: 1\nquestion: Tone?\nchoices: {a: x, b: y}\npasses: c", "cannot be `c`"),
        ("version: 1\nrubric: [{name: a, question: b}]", "needs a `pass_line`"),
        ("version: 1\nrubric: [{name: a, question: b}]\npass_line: 0", "must be above 0"),
        ("version: 1\nquestion: Done?\nsees: [state_change]", "needs an `observe` hook"),
        ("version: 1\nquestion: Same?\nsees: [reference]", "Give the case a `reference`"),
    ],
)
def test_a_faulty_judge_is_refused_before_any_call(project, text, message):
    project.write("j.yaml", text)
    assert message in refusal(project, {"judge": "j.yaml"})


@pytest.mark.parametrize(
    ("checks", "message"),
    [
        ([{"judge": "groundd"}], "Did you mean `grounded`"),
        ([{"judge": "Is it kind?"}], "write `judge: {question"),
        ([{"not": ASKED}], "cannot be inside `not`"),
        ([{"any_of": [ASKED, {"regex": "a"}]}], "cannot be inside `any_of`"),
        ([ASKED | {"name": "x"}, {"judge": "grounded", "name": "x"}], "two different judges"),
        ([ASKED | {"name": "x"}, {"regex": "a", "name": "x"}], "both a judge and another check"),
    ],
)
def test_a_faulty_check_is_refused(project, checks, message):
    assert message in refusal(project, *checks)


@pytest.mark.parametrize(
    ("backend", "message"),
    [
        (None, "nothing answers for the judge"),
        (BACKEND | {"model": "claude-sonnet-latest"}, "alias that moves"),
        (BACKEND | {"model": "llama3:latest"}, "alias that moves"),
        (BACKEND | {"model": None}, "needs a `model`"),
        (BACKEND | {"params": {"model": "x-latest"}}, "may not set `model`"),
        (BACKEND | {"wire": "anthropic-messages", "logprobs": True}, "no log-probabilities"),
        (BACKEND | {"api_key_env": "NOT_SET_ANYWHERE"}, "NOT_SET_ANYWHERE is not set"),
        (BACKEND | {"python": "a:b"}, "exactly one of"),
        ({"python": "a:b", "logprobs": True}, "belongs to a backend with a `url`"),
        ({"command": ["no-such-program"]}, "was not found"),
    ],
)
def test_a_faulty_backend_is_refused(project, backend, message):
    assert message in refusal(project, ASKED, judge=backend)


def test_the_keys_of_all_backends_are_secrets(project):
    own = {"version": 1, "question": "Kind?", "backend": BACKEND | {"api_key_env": "OWN"}}
    project.write("j.json", own)
    suite = suite_of(project, {"judge": "j.json"}, judge=BACKEND | {"headers_env": {"x": "USUAL"}})
    assert {"OWN", "USUAL"} <= set(suite.secret_sources())
