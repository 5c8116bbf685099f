"""Lines in the shapes that the real CLIs print, less the fields that are not read."""

import json
import tomllib

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shiphold.agents.harness import CLIS
from shiphold.agents.harness.bills import Bill, since, usage_of
from shiphold.exchange import UNMEASURED, Reply, ToolCall, Usage
from shiphold.llm.prices import Prices, makers_tariff
from shiphold.llm.route import route_to
from shiphold.llm.wire import TokenCounts
from shiphold.sandbox.process import Finished
from shiphold.suite.schema.agent import AgentSpec, Endpoint
from tests.llm.fuzz import damaged

PRICES = Prices(route_to(Endpoint(url="http://127.0.0.1:1")))
SONNET = "claude-sonnet-4-5-20250929"
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=30)


def heard(name, *events):
    cli = CLIS[name]()
    for event in events:
        cli.take((event if isinstance(event, str) else json.dumps(event)).encode())
    return cli


def reply(name, *events, status=0):
    cli = heard(name, *events)
    return cli.reply(None if cli.abandoned else Finished(status, b"", ""))


def usage(name, *events, model=None):
    return usage_of(heard(name, *events).bills, model, PRICES)


def list_price(model, **tokens):
    return pytest.approx(makers_tariff(model)(TokenCounts(**tokens), {}))


def said(*blocks, model=SONNET):
    return {"type": "assistant", "message": {"model": model, "content": blocks}}


def result(**fields):
    usual = {"subtype": "success", "is_error": False, "result": "Done.", "modelUsage": {}}
    return {"type": "result", **usual, **fields}


def counted(basis):
    tokens = {"inputTokens": 3000, "cacheReadInputTokens": 1200, "cacheCreationInputTokens": 500}
    return {**tokens, "outputTokens": 150, "costUSD": 7.0, "costBasis": basis}


def item(stage="completed", **fields):
    return {"type": f"item.{stage}", "item": {"id": "item_1", **fields}}


CODEX_USAGE = {"input_tokens": 4200, "cached_input_tokens": 1200, "output_tokens": 150}
COMPLETED = {"type": "turn.completed", "usage": CODEX_USAGE}
GEMINI_USAGE = {"total_tokens": 4350, "input_tokens": 4200, "output_tokens": 90, "cached": 1200}


def ended(status="success", **fields):
    stats = {"models": {"gemini-2.5-pro": GEMINI_USAGE, "idle": dict.fromkeys(GEMINI_USAGE, 0)}}
    return {"type": "result", "status": status, "stats": stats, **fields}


def test_claude_gives_its_tool_calls_their_errors_and_the_model_that_answered():
    use = {"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "ls x"}}
    back = {"type": "tool_result", "tool_use_id": "t", "content": "Exit code 2", "is_error": True}
    events = said(use), {"type": "user", "message": {"content": [back]}}, said(model="<synthetic>")
    got = reply("claude", *events, result())
    assert (got.outcome, got.output, got.model_ids) == ("ok", "Done.", [SONNET])
    assert got.tool_calls == [ToolCall("Bash", {"command": "ls x"}, {"error": "Exit code 2"})]


def test_claudes_cost_is_taken_unless_it_is_a_guess():
    assert usage("claude", result(modelUsage={SONNET: counted("list")})) == Usage(
        3500, 1200, 150, 7
    )
    guessed = result(modelUsage={"sonnet-direct": counted("unknown")})
    price = list_price(SONNET, input=3500, cached=1200, output=150, cache_written=500)
    assert usage("claude", said(), guessed).cost_usd == price
    assert usage("claude", said(model="sonnet-direct"), guessed).cost_usd is None


@pytest.mark.parametrize(
    ("fields", "outcome"),
    [
        ({"api_error_status": 429}, "rate_limited"),
        ({"api_error_status": 401}, "auth_error"),
        ({"api_error_status": 529}, "provider_error"),
        ({"api_error_status": None}, "provider_error"),
        ({"api_error_status": 400, "result": "Prompt is too long"}, "budget_exceeded"),
        ({"subtype": "error_max_turns"}, "budget_exceeded"),
        ({"subtype": "error_max_budget_usd"}, "budget_exceeded"),
        ({"subtype": "error_during_execution"}, "crashed"),
    ],
)
def test_claudes_failures(fields, outcome):
    assert reply("claude", result(is_error=True, **fields), status=1).outcome == outcome


def test_codex_gives_each_tool_call_once_and_its_warnings_are_no_failure():
    command = {"type": "command_execution", "command": "ls x"}
    got = reply(
        "codex",
        item(id="item_0", type="error", message="Model metadata not found."),
        {"type": "error", "message": "Reconnecting... 1/2 (unexpected status 503)"},
        item("started", **command, exit_code=None, status="in_progress"),
        item(**command, aggregated_output="no x", exit_code=2, status="failed"),
        item(id="item_2", type="file_change", changes=[{"path": "a"}], status="completed"),
        item(id="item_3", type="agent_message", text="Done."),
        COMPLETED,
    )
    assert (got.outcome, got.output, got.model_ids) == ("ok", "Done.", None)
    assert got.tool_calls == [
        ToolCall("command_execution", {"command": "ls x"}, {"error": "no x"}),
        ToolCall("file_change", {"changes": [{"path": "a"}]}),
    ]


def test_codex_is_priced_as_the_model_that_was_asked_for():
    price = list_price("gpt-5", input=3000, cached=1200, output=150)
    assert usage("codex", COMPLETED, model="gpt-5") == Usage(3000, 1200, 150, price)
    assert usage("codex", COMPLETED, model="codex-default").cost_usd is None
    assert usage("codex", COMPLETED).cost_usd is None


@pytest.mark.parametrize(
    ("message", "outcome"),
    [
        ("exceeded retry limit, last status: 429 Too Many Requests", "rate_limited"),
        ("unexpected status 401 Unauthorized: no, url: http://127.0.0.1", "auth_error"),
        ('{"error": {"code": 400}}', "provider_error"),
        ("Quota exceeded. Check your plan and billing details.", "auth_error"),
        ("stream disconnected before completion", "provider_error"),
        ("Codex ran out of room in the model's context window.", "budget_exceeded"),
    ],
)
def test_codexs_failures(message, outcome):
    event = {"type": "turn.failed", "error": {"message": message}}
    assert reply("codex", event, status=1).outcome == outcome


def test_gemini_gives_its_last_message_and_its_thinking_counts_as_output():
    def says(text, role="assistant"):
        return {"type": "message", "role": role, "content": text}

    use = {"type": "tool_use", "tool_id": "t", "tool_name": "read_file", "parameters": {"a": 1}}
    back = {"type": "tool_result", "tool_id": "t", "status": "error", "error": {"message": "no"}}
    events = "YOLO mode is enabled.", says("Looking."), use, back, says("Do"), says("x", "user")
    got = reply("gemini", *events, says("ne."), ended())
    assert (got.outcome, got.output, got.model_ids) == ("ok", "Done.", ["gemini-2.5-pro"])
    assert got.tool_calls == [ToolCall("read_file", {"a": 1}, {"error": "no"})]
    price = list_price("gemini-2.5-pro", input=3000, cached=1200, output=150)
    assert usage("gemini", ended()) == Usage(3000, 1200, 150, price)


@pytest.mark.parametrize(
    ("kind", "message", "stderr", "outcome"),
    [
        ("Error", "[API Error: no]", "  status: 429", "rate_limited"),
        ("Error", "[API Error: no]", "  status: 401", "auth_error"),
        ("Error", "[API Error: no]", "  code: 404", "model_disabled"),
        ("Error", "[API Error: no]", "  status: 500", "provider_error"),
        ("FatalTurnLimitedError", "Reached max session turns", "", "budget_exceeded"),
        ("FatalToolExecutionError", "No space left", "", "crashed"),
    ],
)
def test_geminis_failures(kind, message, stderr, outcome):
    event = ended("error", error={"type": kind, "message": message})
    assert reply("gemini", stderr, event, status=1).outcome == outcome


def test_only_a_long_wait_is_left_to_the_runner():
    retry = {"type": "system", "subtype": "api_retry", "error_status": 429}
    assert reply("claude", retry | {"retry_delay_ms": 500}, result()).outcome == "ok"
    for got in (
        reply("claude", retry | {"retry_delay_ms": 50_000}),
        reply("gemini", "Attempt 1 failed: no. Retrying after 50000ms..."),
    ):
        assert (got.outcome, got.retry_after) == ("rate_limited", 50)


@pytest.mark.parametrize("name", CLIS)
def test_a_cli_that_never_says_it_finished_is_not_ok(name):
    unstarted = reply(name, "unknown option --x", status=2)
    assert (unstarted.outcome, "unknown option" in unstarted.error) == ("harness_error", True)
    assert reply(name, {"type": "init"}).outcome == "crashed"


def test_a_success_with_a_bad_exit_status_is_a_crash():
    assert reply("claude", result(), status=137).outcome == "crashed"


@pytest.mark.parametrize(
    ("name", "event"),
    [
        ("claude", said({"type": "tool_use", "tool": "Bash"})),
        ("claude", result(modelUsage={SONNET: counted("list") | {"outputTokens": "many"}})),
        ("codex", {"type": "turn.completed", "usage": CODEX_USAGE | {"input_tokens": 0}}),
        ("gemini", {"type": "tool_use", "name": "read_file"}),
    ],
)
def test_an_event_of_another_form_is_unmeasured(name, event):
    assert reply(name, event).outcome in UNMEASURED


SESSIONS = {
    "claude": [
        {"type": "system", "subtype": "api_retry", "error_status": 429, "retry_delay_ms": 1},
        said({"type": "tool_use", "id": "t", "name": "Bash", "input": {}}),
        {"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": "t"}]}},
        result(subtype="error_max_turns", modelUsage={SONNET: counted("list")}),
    ],
    "codex": [
        item(type="mcp_tool_call", tool="find", arguments={}, result="x", status="completed"),
        item(type="agent_message", text="Done."),
        {"type": "error", "message": "status 503"},
        COMPLETED,
    ],
    "gemini": [
        {"type": "tool_use", "tool_id": "t", "tool_name": "read_file", "parameters": {}},
        {"type": "tool_result", "tool_id": "t", "status": "error", "error": {"message": "no"}},
        {"type": "message", "role": "assistant", "content": "Done."},
        ended("error", error={"type": "FatalTurnLimitedError", "message": "no"}),
    ],
}


@pytest.mark.parametrize("name", CLIS)
def test_damaged_events_always_give_a_reply_that_can_be_stored(name):
    for lines in damaged(SESSIONS[name], 500):
        cli = heard(name, *lines)
        got = cli.reply(None if cli.abandoned else Finished(0, b"", ""))
        got = msgspec.structs.replace(got, usage=usage_of(cli.bills or [], "small-1", PRICES))
        assert msgspec.json.decode(msgspec.json.encode(got), type=Reply) == got


def test_a_long_session_is_not_priced_as_one_long_request():
    small, large = (Bill(input=n, cached=n, output=n) for n in (1000, 1_000_000))
    costs = [usage_of([bill], SONNET, PRICES).cost_usd for bill in (small, large)]
    assert costs[1] == pytest.approx(1000 * costs[0])


def test_what_a_followup_adds_is_unknown_where_the_total_fell():
    assert since(Usage(5, 5, 5, None), Usage(7, 5, 1, 2.0)) == Usage(2, 0, None, None)


def nested(leaves):
    return st.recursive(leaves, lambda v: st.lists(v) | st.dictionaries(st.text(), v), max_leaves=5)


@seeded
@given(nested(st.text() | st.booleans() | st.integers(-9, 9) | st.floats(-1e20, 1e20)))
def test_any_setting_reaches_codex_as_it_was_written(value):
    spec = AgentSpec(harness="codex", version="1.0.0", settings={"features": {"a.b": value}})
    (config,) = CLIS["codex"].start("codex", spec, False).home_files.values()
    assert tomllib.loads(config)["features"] == {"plugins": False, "apps": False, "a.b": value}
