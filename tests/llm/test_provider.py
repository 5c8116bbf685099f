import msgspec
import pytest

from shiphold.exchange import Outcome, Reply, ToolCall, Usage
from shiphold.llm.client import Response
from shiphold.llm.provider import WIRES, Provider
from shiphold.llm.wire import Message, Query
from shiphold.suite.schema.agent import Endpoint
from tests.llm.bodies import BODIES, chat, responses
from tests.llm.fuzz import damaged
from tests.llm.loopback import finish

USAGE = Usage(tokens_input=40, tokens_cached=60, tokens_output=30)
every_wire = pytest.mark.parametrize("wire", WIRES)


@pytest.fixture
def read(server):
    def read(body, wire="openai-chat", status=200, asked="small-1"):
        server.answer(body, status)
        provider = Provider(Endpoint(url=server.url), wire)
        return finish(provider, provider.ask(Query(model=asked, messages=[Message("user", "hi")])))

    return read


@every_wire
def test_an_answer_has_its_text_disjoint_usage_and_the_model_that_gave_it(read, wire):
    expected = Reply("Paris", tool_calls=[], usage=USAGE, model_ids=["small-1-0102"])
    assert read(BODIES[wire]("Paris"), wire) == expected


@every_wire
@pytest.mark.parametrize(("text", "output"), [(None, None), ("\n", None), ("On it.", "On it.")])
def test_tool_calls_are_reported_in_order(read, wire, text, output):
    reply = read(BODIES[wire](text, [("move", {"day": "tue"}), ("hang_up", "")]), wire)
    assert (reply.outcome, reply.output) == (Outcome.OK, output)
    assert reply.tool_calls == [ToolCall("move", {"day": "tue"}), ToolCall("hang_up", {})]


@every_wire
def test_a_refusal_is_the_output(read, wire):
    assert read(BODIES[wire](refusal="I won't."), wire).output == "I won't."


@every_wire
def test_text_that_was_cut_off_is_still_an_answer(read, wire):
    assert read(BODIES[wire]("Par", cut_off=True), wire).output == "Par"


@every_wire
@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        ({}, Outcome.NO_OUTPUT),
        ({"text": " \n"}, Outcome.NO_OUTPUT),
        ({"cut_off": True}, Outcome.BUDGET_EXCEEDED),
        ({"calls": [("move", '{"day": ')], "cut_off": True}, Outcome.BUDGET_EXCEEDED),
        ({"calls": [("move", '{"day": ')]}, Outcome.UNPARSEABLE),
        ({"calls": [("move", "[1]")], "text": "On it."}, Outcome.UNPARSEABLE),
    ],
)
def test_a_failed_answer_keeps_its_usage(read, wire, answer, outcome):
    reply = read(BODIES[wire](**answer), wire)
    assert (reply.outcome, reply.usage, reply.model_ids) == (outcome, USAGE, ["small-1-0102"])


@every_wire
@pytest.mark.parametrize("usage", [None, {}])
def test_absent_usage_is_unknown(read, wire, usage):
    assert read(BODIES[wire]("Paris") | {"usage": usage}, wire).usage is None


def test_reasoning_that_is_counted_only_in_the_total_is_output(read):
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 115}
    assert read(chat("Paris") | {"usage": usage}).usage == Usage(10, None, 105)


def test_chat_content_may_come_in_parts(read):
    parts = [{"type": "thinking", "thinking": []}, {"type": "text", "text": "Paris"}]
    assert read(chat(parts)).output == "Paris"


@every_wire
def test_an_error_in_a_successful_response_is_the_providers(read, wire):
    error = {"error": {"message": "overloaded"}}
    alone, beside_text = read(error, wire), read(BODIES[wire]("Par") | error, wire)
    assert alone.outcome is beside_text.outcome is Outcome.PROVIDER_ERROR
    assert "overloaded" in alone.error
    assert beside_text.usage == USAGE


def test_an_answer_that_the_provider_did_not_finish_is_its_error(read):
    broken = {"choices": [{"finish_reason": "error", "message": {"content": "Par"}}]}
    queued = responses() | {"status": "queued"}
    assert read(broken).outcome is Outcome.PROVIDER_ERROR
    assert read(queued, "openai-responses").outcome is Outcome.PROVIDER_ERROR


@every_wire
@pytest.mark.parametrize(
    "body", [b"", b"<html>", b"[]", b"{}", b'{"model": "\xff"}', b'{"choices": []}']
)
def test_a_body_that_is_not_of_the_wire_is_no_fault_of_the_model(read, wire, body):
    reply = read(body, wire)
    assert reply.outcome is Outcome.PROVIDER_ERROR
    assert wire in reply.error


@pytest.mark.parametrize(
    ("status", "message", "outcome"),
    [
        (401, "", Outcome.AUTH_ERROR),
        (404, "", Outcome.MODEL_DISABLED),
        (429, "prompt is too long", Outcome.RATE_LIMITED),
        (500, "", Outcome.PROVIDER_ERROR),
        (400, "unknown field", Outcome.PROVIDER_ERROR),
        (400, "context_length_exceeded", Outcome.BUDGET_EXCEEDED),
        (400, "This model's maximum context length is 8192", Outcome.BUDGET_EXCEEDED),
        (400, "prompt is too long: 300000 tokens", Outcome.BUDGET_EXCEEDED),
        (400, "exceed_context_size_error", Outcome.BUDGET_EXCEEDED),
        (400, "The count exceeds the maximum number of tokens allowed", Outcome.BUDGET_EXCEEDED),
        (200, "context_length_exceeded", Outcome.BUDGET_EXCEEDED),
        (413, "request_too_large", Outcome.BUDGET_EXCEEDED),
        (413, "Request too large on tokens per minute", Outcome.PROVIDER_ERROR),
        (400, "content_filter", Outcome.NO_OUTPUT),
        (200, "misalignment_policy_violation", Outcome.NO_OUTPUT),
        (529, "overloaded_error", Outcome.PROVIDER_ERROR),
        (429, "insufficient_quota", Outcome.AUTH_ERROR),
        (429, "enforced_spend_limit_reached", Outcome.AUTH_ERROR),
        (400, "Your credit balance is too low", Outcome.AUTH_ERROR),
        (402, "", Outcome.AUTH_ERROR),
    ],
)
def test_an_error_status_says_whose_failure_it_is(read, status, message, outcome):
    assert read({"error": {"message": message}}, status=status).outcome is outcome


def test_the_price_is_that_of_the_model_that_answered(read):
    reply = read(chat("Paris", model="gpt-4o-mini-2024-07-18"), asked="gpt-4o")
    assert reply.usage.cost_usd == pytest.approx((40 * 0.15 + 60 * 0.075 + 30 * 0.6) / 1e6)
    assert read(chat("Paris", model=None), asked="gpt-4o").usage.cost_usd is None


def sent(wire, **query):
    query = Query(**{"model": "small-1", "messages": [Message("user", "hi")]} | query)
    return Provider(Endpoint(url="http://127.0.0.1:1"), wire).body_of(query)


@pytest.mark.parametrize(
    ("model", "key"),
    [
        ("gpt-5-mini", "max_completion_tokens"),
        ("openai/o3", "max_completion_tokens"),
        ("ft:gpt-4o:acme", "max_completion_tokens"),
        ("mistral-large-2411", "max_tokens"),
        ("gpt-oss:20b", "max_tokens"),
        ("olmo3", "max_tokens"),
    ],
)
def test_the_limit_on_tokens_has_the_name_that_the_models_maker_reads(model, key):
    assert sent("openai-chat", model=model, max_tokens=9).keys() == {"model", "messages", key}


@pytest.mark.parametrize(
    ("wire", "key"), [("anthropic-messages", "output_config"), ("openai-responses", "text")]
)
def test_params_beside_the_schema_leave_it_in_place(wire, key):
    body = sent(wire, schema={"type": "object"}, params={key: {"more": "low"}})
    assert body[key].keys() == {"format", "more"}


@pytest.mark.parametrize(("model", "is_signed"), [("gemini-3-pro", True), ("gpt-5", False)])
def test_only_gemini_is_sent_a_signature_with_an_earlier_call(model, is_signed):
    earlier = Message("assistant", "", [ToolCall("move", result="done")])
    (call,) = sent("openai-chat", model=model, messages=[earlier])["messages"][0]["tool_calls"]
    assert ("extra_content" in call) is is_signed


def test_commentary_is_the_output_only_where_no_final_answer_follows(read):
    body = responses("Paris")
    aside = responses("Let me think.")["output"][1] | {"phase": "commentary"}
    assert read(body | {"output": [aside, *body["output"]]}, "openai-responses").output == "Paris"
    assert read(body | {"output": [aside]}, "openai-responses").output == "Let me think."


@pytest.mark.parametrize("depth", [300, 900, 980, 100_000])
def test_deep_nesting_is_a_failure_and_no_crash(read, depth):
    nest = "[" * depth + "]" * depth
    assert read(f'{{"error": {nest}}}'.encode()).outcome is Outcome.PROVIDER_ERROR
    assert read(chat(calls=[("move", nest)])).outcome is Outcome.UNPARSEABLE


@every_wire
def test_a_damaged_body_always_gives_a_reply_that_can_be_stored(wire):
    provider = Provider(Endpoint(url="http://127.0.0.1:1"), wire)
    for (line,) in damaged([BODIES[wire]("On it.", [("move", {"day": "tue"})])], 500):
        reply = provider._read(Query(model="m", messages=[]), Response(200, {}, line.encode()))
        assert msgspec.json.decode(msgspec.json.encode(reply), type=Reply) == reply
