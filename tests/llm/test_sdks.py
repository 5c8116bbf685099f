"""The providers' own SDKs and shiphold, against one server, must send and read the same."""

import json

import pytest

from shiphold.exchange import ToolCall, Usage
from shiphold.llm.provider import Provider
from shiphold.llm.wire import Message, Query
from shiphold.suite.schema.agent import Endpoint, Tool
from tests.llm.bodies import BODIES
from tests.llm.loopback import finish

SCHEMA = {"type": "object", "properties": {"day": {"type": "string"}}}
TOOL = {"name": "move", "description": "Move it."}
ARGUMENTS, RESULT = '{"day": "mon"}', "The tool was not run."
QUERY = Query(
    model="small-1",
    messages=[
        Message("system", "Be brief."),
        Message("user", "Monday?"),
        Message("assistant", "", [ToolCall("move", {"day": "mon"})]),
        Message("user", "Tuesday?"),
    ],
    tools=[Tool(**TOOL, parameters=SCHEMA)],
    max_tokens=50,
)


@pytest.fixture
def ask(server, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", "dummy")
    monkeypatch.setenv("no_proxy", "*")

    def ask(wire):
        server.answer(BODIES[wire]("On it.", [("move", {"day": "tue"})]))
        provider = Provider(Endpoint(url=f"{server.url}/v1", api_key_env="MODEL_KEY"), wire)
        return finish(provider, provider.ask(QUERY))

    return ask


def openai_at(server):
    from openai import OpenAI

    return OpenAI(base_url=f"{server.url}/v1", api_key="dummy", _strict_response_validation=True)


def assert_same_request(server):
    ours, theirs = server.received
    assert (ours.path, ours.body) == (theirs.path, theirs.body)
    for name in ("Content-Type", "Authorization"):
        assert ours.headers[name] == theirs.headers[name] is not None


def assert_valid(items, sdk_type):
    """The SDKs send whatever they are given, so their types are checked apart."""
    from pydantic import TypeAdapter

    adapter = TypeAdapter(sdk_type)
    for item in items:
        assert adapter.dump_python(adapter.validate_python(item), mode="json") == item


def test_openai_chat(server, ask):
    from openai.types.chat import ChatCompletionFunctionToolParam, ChatCompletionMessageParam

    reply = ask("openai-chat")
    function = {"name": "move", "arguments": ARGUMENTS}
    call = {"id": "c00020000", "type": "function", "function": function}
    with openai_at(server) as sdk:
        answer = sdk.chat.completions.create(
            model="small-1",
            messages=[
                {"role": "system", "content": "Be brief."},
                {"role": "user", "content": "Monday?"},
                {"role": "assistant", "content": None, "tool_calls": [call]},
                {"role": "tool", "tool_call_id": call["id"], "content": RESULT},
                {"role": "user", "content": "Tuesday?"},
            ],
            tools=[{"type": "function", "function": {**TOOL, "parameters": SCHEMA}}],
            max_tokens=50,
        )
    assert_same_request(server)
    assert_valid(server.last.body["messages"], ChatCompletionMessageParam)
    assert_valid(server.last.body["tools"], ChatCompletionFunctionToolParam)
    message, usage = answer.choices[0].message, answer.usage
    asked, cached = message.tool_calls[0].function, usage.prompt_tokens_details.cached_tokens
    assert (reply.output, reply.model_ids) == (message.content, [answer.model])
    assert reply.tool_calls == [ToolCall(asked.name, json.loads(asked.arguments))]
    assert reply.usage == Usage(usage.prompt_tokens - cached, cached, usage.completion_tokens)


def test_openai_responses(server, ask):
    from openai.types.responses import FunctionToolParam, ResponseInputItemParam

    reply = ask("openai-responses")
    call = {"call_id": "c00020000"}
    with openai_at(server) as sdk:
        answer = sdk.responses.create(
            model="small-1",
            input=[
                {"type": "message", "role": "system", "content": "Be brief."},
                {"type": "message", "role": "user", "content": "Monday?"},
                {"type": "function_call", **call, "name": "move", "arguments": ARGUMENTS},
                {"type": "function_call_output", **call, "output": RESULT},
                {"type": "message", "role": "user", "content": "Tuesday?"},
            ],
            tools=[{"type": "function", **TOOL, "parameters": SCHEMA, "strict": False}],
            max_output_tokens=50,
            store=False,
        )
    assert_same_request(server)
    assert_valid(server.last.body["input"], ResponseInputItemParam)
    assert_valid(server.last.body["tools"], FunctionToolParam)
    asked, usage = answer.output[-1], answer.usage
    cached = usage.input_tokens_details.cached_tokens
    assert (reply.output, reply.model_ids) == (answer.output_text, [answer.model])
    assert reply.tool_calls == [ToolCall(asked.name, json.loads(asked.arguments))]
    assert reply.usage == Usage(usage.input_tokens - cached, cached, usage.output_tokens)


def test_anthropic_messages(server, ask):
    from anthropic import Anthropic
    from anthropic.types import ToolParam, ToolResultBlockParam, ToolUseBlockParam

    reply = ask("anthropic-messages")
    use = {"type": "tool_use", "id": "c00010000", "name": "move", "input": {"day": "mon"}}
    result = {"type": "tool_result", "tool_use_id": use["id"], "content": RESULT}
    with Anthropic(base_url=server.url, api_key="dummy", _strict_response_validation=True) as sdk:
        answer = sdk.messages.create(
            model="small-1",
            system="Be brief.",
            messages=[
                {"role": "user", "content": "Monday?"},
                {"role": "assistant", "content": [use]},
                {"role": "user", "content": [result]},
                {"role": "user", "content": "Tuesday?"},
            ],
            tools=[{**TOOL, "input_schema": SCHEMA}],
            max_tokens=50,
        )
    assert_same_request(server)
    ours = server.received[0].headers
    assert (ours["x-api-key"], ours["anthropic-version"]) == ("dummy", "2023-06-01")
    assert_valid([use, result], ToolUseBlockParam | ToolResultBlockParam)
    assert_valid(server.last.body["tools"], ToolParam)
    (_, said, asked), usage = answer.content, answer.usage
    uncached = usage.input_tokens + usage.cache_creation_input_tokens
    assert (reply.output, reply.model_ids) == (said.text, [answer.model])
    assert reply.tool_calls == [ToolCall(asked.name, asked.input)]
    assert reply.usage == Usage(uncached, usage.cache_read_input_tokens, usage.output_tokens)
