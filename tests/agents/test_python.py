from types import SimpleNamespace

import pytest
import uvloop

from shiphold.agents import build_agent
from shiphold.exchange import Reply, Request, ToolCall, Usage
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.schema.agent import AgentSpec


def request(given):
    return Request("move", 0, 1, "current", "small-1", {}, given, (), None, "w1")


@pytest.fixture
def agent(tmp_path):
    def build(source):
        (tmp_path / "agent.py").write_text(f"from shiphold.exchange import *\n{source}")
        return build_agent(AgentSpec(python="agent:run"), workspace)

    with Workspace(tmp_path) as workspace:
        yield build


def ask(agent, given="hi"):
    return uvloop.run(agent.call(request(given)))


def test_a_mapping_arrives_as_keywords_and_anything_else_as_one_argument(agent):
    echo = agent("def run(*args, **kwargs): return [args, kwargs]")
    assert ask(echo, {"day": 1}).output == [[], {"day": 1}]
    assert ask(echo, [1, 2]).output == [[[1, 2]], {}]


@pytest.mark.parametrize("kind", ["def", "async def"])
def test_the_agent_can_read_its_request(agent, kind):
    assert ask(agent(f"{kind} run(_): return current_trial().model")) == Reply("small-1")


def test_an_input_that_does_not_fit_is_refused_before_the_run(agent):
    picky = agent("def run(day, hour=9): ...")
    picky.vet(request({"day": 1}))
    picky.vet(request("monday"))
    with pytest.raises(ValueError, match=r"`agent:run\(day, hour\)` cannot take .*'minute'"):
        picky.vet(request({"day": 1, "minute": 2}))


@pytest.mark.parametrize(
    ("returned", "reply"),
    [
        ("'née'", Reply("née")),
        ("None", Reply()),
        ("{'outcome': 'timeout', 1: (2,)}", Reply({"outcome": "timeout", "1": [2]})),
        (
            "Reply('a', usage={'cost_usd': 1}, tool_calls=[{'name': 'book'}])",
            Reply("a", usage=Usage(cost_usd=1), tool_calls=[ToolCall("book")]),
        ),
    ],
)
def test_the_return_value_is_normalised(agent, returned, reply):
    assert ask(agent(f"def run(_): return {returned}")) == reply


@pytest.mark.parametrize(
    "returned",
    [
        "object()",
        r"'\ud800'",
        "'x' * 2**25",
        "Reply('a', usage={'cost_usd': -1})",
        "Reply('a', outcome='fine')",
        "type('Model', (), {'model_dump': lambda self: 1 / 0})()",
    ],
)
def test_what_a_reply_cannot_hold_is_unparseable(agent, returned):
    assert ask(agent(f"def run(_): return {returned}")).outcome == "unparseable"


def test_an_exception_is_a_crash_with_its_place(agent):
    reply = ask(agent("def run(_): return {}['day']"))
    assert (reply.outcome, reply.error) == ("crashed", "KeyError: 'day' (agent.py:2)")


def response(status, wait):
    return {"response": SimpleNamespace(status_code=status, headers={"Retry-After": wait})}


@pytest.mark.parametrize(
    ("attributes", "outcome", "wait"),
    [
        ({"status_code": 401}, "auth_error", None),
        ({"status_code": 529}, "provider_error", None),
        ({"status_code": 400}, "crashed", None),
        ({"status_code": 404}, "crashed", None),
        ({"status_code": "429"}, "crashed", None),
        ({"response": property(lambda self: 1 / 0)}, "crashed", None),
        (response(429, "2.5"), "rate_limited", 2.5),
        (response(429, "nan"), "rate_limited", None),
    ],
)
def test_a_providers_failure_is_not_the_agents(agent, attributes, outcome, wait):
    reply = ask(agent("def run(error): raise error"), type("SdkError", (Exception,), attributes)())
    assert (reply.outcome, reply.retry_after) == (outcome, wait)


@pytest.mark.parametrize("name", ["APIConnectionError", "ModelConnectionError"])
def test_an_sdk_that_cannot_connect_is_a_provider_error(agent, name):
    timeout = type("APITimeoutError", (type(name, (Exception,), {}),), {})
    assert ask(agent("def run(error): raise error"), timeout()).outcome == "provider_error"
