import msgspec
import pytest

from shiphold.agents.http import HttpAgent
from shiphold.exchange import Outcome, Reply, ToolCall, Turn, Usage
from tests.llm.loopback import build, call, request, serving

QUESTION = {"question": "Why?", "tags": ["a", "b"], "first name": "Ada", "note": None}


@pytest.fixture
def server():
    with serving() as server:
        yield server


def agent_of(server, **api):
    return build(HttpAgent, http={"url": server.url, **api})


def mapped(server, body, paths, **response):
    server.answer(body, **response)
    return call(agent_of(server, reply=paths), request())


def test_the_request_is_posted_and_the_reply_read(server):
    server.answer({"output": {"day": 2}, "usage": {"cost_usd": 0.5}})
    sent = request(QUESTION, history=[Turn("hi", "hello")])
    reply = call(build(HttpAgent, http=f"{server.url}/run?v=2"), sent)
    assert reply == Reply({"day": 2}, usage=Usage(cost_usd=0.5))
    assert (server.last.path, server.last.body) == ("/run?v=2", msgspec.to_builtins(sent))


def test_an_answer_under_another_key_names_the_keys_and_the_way_to_map_it(server):
    server.answer({"answer": "yes", "id": 7})
    reply = call(agent_of(server), request())
    assert reply.outcome is Outcome.NO_OUTPUT
    assert "keys: answer, id. Map it with `reply: {output: KEY}`" in reply.error


def test_keys_and_headers_are_sent(server, monkeypatch):
    monkeypatch.setenv("KEY", "dummy")
    agent = agent_of(server, api_key_env="KEY", headers={"A": "1"}, headers_env={"B": "KEY"})
    call(agent, request())
    sent = [server.last.headers[name] for name in ("Authorization", "A", "B")]
    assert sent == ["Bearer dummy", "1", "dummy"]


@pytest.mark.parametrize(
    ("template", "filled"),
    [
        ("{{input.tags}}", ["a", "b"]),
        ("{{ trial }}", 0),
        ("{{input.note}}", None),
        ("{{input.first name}}: {{input.tags}} {{input.tags.-1}}", 'Ada: ["a", "b"] b'),
        ("{{history.0.output}}", "hello"),
        ("{{history}}", [{"input": "hi", "output": "hello", "tool_calls": None}]),
        ('{"a": {"b": 1}} {{"c": 2}}', '{"a": {"b": 1}} {{"c": 2}}'),
        ([1, None, {"id": "{{case}}"}], [1, None, {"id": "greet"}]),
    ],
)
def test_the_body_is_filled_from_the_request(server, template, filled):
    call(agent_of(server, body={"q": template}), request(QUESTION, history=[Turn("hi", "hello")]))
    assert server.last.body == {"q": filled}


def test_filled_text_is_not_expanded_again(server):
    call(agent_of(server, body=["{{input}}", "{{input}} {{case}}"]), request('"{{case}}" \\1'))
    assert server.last.body == ['"{{case}}" \\1', '"{{case}}" \\1 greet']


@pytest.mark.parametrize(
    ("template", "advice"),
    [
        ("{{input.questoin}}", "Did you mean `question`"),
        ("{{input.questoin.text}}", "`input` has no `questoin`"),
        ("{{inptu}}", "Did you mean `input`"),
        ("{{expect}}", "a request has no `expect`"),
        ("{{input.tags.2}}", "`input.tags` has no `2`"),
        ("Note: {{input.note}}", "it is null"),
    ],
)
def test_a_placeholder_that_cannot_be_filled_is_refused(server, template, advice):
    with pytest.raises(ValueError, match=advice):
        agent_of(server, body={"q": [template]}).vet(request(QUESTION))


def test_state_is_looked_for_only_once_it_is_seeded(server):
    agent = agent_of(server, body={"user": "{{state.user}}"})
    agent.vet(request())
    assert call(agent, request(state={})).outcome is Outcome.HARNESS_ERROR
    call(agent, request(state={"user": 7}))
    assert [seen.body for seen in server.received] == [{"user": 7}]


def test_a_reply_is_gathered_from_an_existing_api(server):
    paths = {
        "output": "answers.0",
        "usage.tokens_input": "meta.in",
        "usage.tokens_output": "meta.absent",
        "usage.cost_usd": "meta.cost",
        "scores.confidence": "meta.p",
        "trace_id": "meta.id",
        "model_ids": "meta.model",
    }
    meta = {"in": 9, "cost": "0.25", "p": 0.5, "id": 77, "model": "m"}
    assert mapped(server, {"answers": ["yes"], "meta": meta}, paths) == Reply(
        "yes",
        usage=Usage(tokens_input=9, cost_usd=0.25),
        scores={"confidence": 0.5},
        trace_id="77",
        model_ids=["m"],
    )


def test_tool_calls_of_another_shape_are_mapped_or_else_refused(server):
    body = {"text": None, "calls": [{"name": "move", "arguments": '{"day": 2}'}, {"name": "end"}]}
    paths = {"output": "text", "tool_calls": "calls"}
    assert "set `tool_calls.args`" in mapped(server, body, paths).error
    reply = mapped(server, body, paths | {"tool_calls.args": "arguments"})
    assert reply == Reply(tool_calls=[ToolCall("move", {"day": 2}), ToolCall("end")])


@pytest.mark.parametrize(
    ("body", "kind", "output"),
    [
        (b'{"a": 1}', "text/plain", {"a": 1}),
        (b"Just words", "application/json", "Just words"),
        (b"42", "application/json", 42),
        (b"42", "text/plain", "42"),
    ],
)
def test_a_dot_is_the_whole_body(server, body, kind, output):
    assert mapped(server, body, {"output": "."}, headers={"Content-Type": kind}) == Reply(output)


@pytest.mark.parametrize("body", [{"other": 1}, b"<html>", {"text": "hi", "tokens": -1}])
def test_a_response_that_does_not_fit_the_map_is_unparseable(server, body):
    reply = mapped(server, body, {"output": "text", "usage.tokens_input": "tokens"})
    assert reply.outcome is Outcome.UNPARSEABLE


@pytest.mark.parametrize("paths", [None, {"output": "."}, {"output": "text"}])
def test_an_empty_body_is_no_output(server, paths):
    assert mapped(server, b"", paths).outcome is Outcome.NO_OUTPUT


@pytest.mark.parametrize(
    ("paths", "advice"),
    [
        ({"ouptut": "a"}, "Did you mean `output`"),
        ({"output": "a", "usage.cost": "b"}, "Did you mean `usage.cost_usd`"),
        ({"output": "a", "usage": "b", "usage.cost_usd": "c"}, "Keep one"),
        ({"output": "a", "tool_calls.name": "b"}, "needs `tool_calls`"),
        ({}, "needs `output`"),
    ],
)
def test_a_faulty_map_is_refused(server, paths, advice):
    with pytest.raises(ValueError, match=advice):
        agent_of(server, reply=paths)


@pytest.mark.parametrize("paths", [None, {"output": "."}])
@pytest.mark.parametrize("body", [b"Oops", {"output": "looks fine"}])
@pytest.mark.parametrize(
    ("status", "outcome"),
    [
        (500, Outcome.CRASHED),
        (503, Outcome.PROVIDER_ERROR),
        (404, Outcome.PROVIDER_ERROR),
        (401, Outcome.AUTH_ERROR),
        (429, Outcome.RATE_LIMITED),
    ],
)
def test_an_error_status_is_never_an_answer(server, paths, body, status, outcome):
    reply = mapped(server, body, paths, status=status)
    assert (reply.outcome, reply.output) == (outcome, None)
    assert reply.error.startswith(f"HTTP {status}: ")


@pytest.mark.parametrize("status", [200, 500])
@pytest.mark.parametrize("paths", [None, {"output": "a", "outcome": "outcome", "usage": "usage"}])
def test_a_failure_that_the_agent_declares_is_kept(server, status, paths):
    body = {"outcome": "rate_limited", "usage": {"cost_usd": 0.5}}
    reply = mapped(server, body, paths, status=status, headers={"Retry-After": "3"})
    assert reply == Reply(outcome=Outcome.RATE_LIMITED, usage=Usage(cost_usd=0.5), retry_after=3)
