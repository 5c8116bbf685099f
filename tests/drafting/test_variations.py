import json

import pytest

from shiphold import InputError
from shiphold.drafting.variations import vary_cases
from shiphold.suite.load import load_suite
from shiphold.trust.cases.acceptance import accept_cases
from tests.in_process import project as project
from tests.llm.loopback import serving

CASES = [
    {"id": "a/b", "input": {"text": "Please refund order 7", "lang": "en"}, "expect": "hush"},
    {"id": "held", "input": "A private question here", "expect": "x", "holdout": True},
]


@pytest.fixture
def server():
    with serving() as server:
        yield server


def says(server, *texts, content=None):
    message = {"content": content or json.dumps({"texts": texts})}
    usage = {"prompt_tokens": 1000, "completion_tokens": 0}
    server.answer({"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage})


def suite_of(project, server, price=None, **keys):
    judge = {"url": server.url, "model": "writer-1", "price": price}
    keys |= {"agent": {"command": ["cat"]}, "judge": judge, "cases": CASES}
    return project.write("suite.yaml", keys)


def test_a_variation_keeps_the_checks_and_counts_only_once_accepted(project, server):
    says(server, "order 7, money back pls")
    path = suite_of(project, server)
    ran = project.shiphold("cases", "vary", "suite.yaml", "--count", 1)
    assert (ran.status, "shiphold cases accept" in ran.stdout) == (0, True)
    suite = load_suite(path)
    [case] = suite.unaccepted
    assert (case.input, case.expect) == ({"text": "order 7, money back pls", "lang": "en"}, "hush")
    assert (case.provenance.based_on, len(suite.cases)) == ("a/b", 2)
    accept_cases(suite, [case.id], "a")
    assert len(load_suite(path).cases) == 3
    assert vary_cases(path, (), 1).calls == 0
    assert not any(word in str(server.received) for word in ("hush", "private"))


@pytest.mark.parametrize(
    ("texts", "content", "reason"),
    [
        (["Refund order 8"], None, "changes a number"),
        (["Refund order 7 to jo@example.org"], None, "personal identifier"),
        (["Please refund order 7"], None, "nothing in a new way"),
        (["Refund", "order 7"], None, "another number of texts"),
        ([], "Sure! Here you go", "not the JSON object"),
    ],
)
def test_a_proposal_that_the_checks_might_not_fit_is_dropped(
    project, server, texts, content, reason
):
    says(server, *texts, content=content)
    result = vary_cases(suite_of(project, server), (), 1)
    assert (result.added, result.exit_status()) == ([], 4)
    assert reason in result.rejected["a/b-v1"]


def test_an_id_may_lose_its_label(project, server):
    says(server, "This is ann_1234, stop it")
    cases = [{"id": "a", "input": "Stop it, my user id is ann_1234", "expect": "ok"}]
    judge = {"url": server.url, "model": "writer-1"}
    suite = project.write("s.yaml", {"agent": {"command": ["cat"]}, "judge": judge, "cases": cases})
    assert vary_cases(suite, (), 1).added == ["a-v1"]


@pytest.mark.parametrize("price", [None, {"input": 1000, "output": 0}])
def test_the_cost_cap_stops_it_also_when_the_cost_is_unknown(project, server, price):
    says(server, "order 7, money back pls")
    result = vary_cases(suite_of(project, server, price, max_cost_usd=0.5), (), 3)
    assert (result.calls, result.added, result.exit_status()) == (1, ["a/b-v1"], 4)


def test_it_stops_when_the_model_turns_it_away(project, server):
    server.answer({"error": "no"}, status=401)
    result = vary_cases(suite_of(project, server), (), 3)
    assert (result.calls, "auth_error" in result.stopped) == (1, True)


def test_it_needs_a_model(project):
    suite = project.write("suite.yaml", {"agent": {"command": ["cat"]}, "cases": CASES})
    with pytest.raises(InputError, match="--url and --model"):
        vary_cases(suite, (), 1)
