"""OpenTelemetry's GenAI attributes: the current ones, the older events, and numbered prompts."""

from typing import Any

from shiphold.importers.traces.messages import definitions_in
from shiphold.importers.traces.scalars import Json, amount, first, listed, mapping, text, unpacked
from shiphold.importers.traces.spending import split_tokens
from shiphold.importers.traces.steps import Kind, Step, packed

Events = list[tuple[str, Json]]

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("chat", "text_completion", "completion", "generate_content"), "model"),
    **dict.fromkeys(("embeddings", "embedding"), "embedding"),
    "execute_tool": "tool",
    **dict.fromkeys(("invoke_agent", "invoke_workflow"), "agent"),
    **dict.fromkeys(("create_agent", "retrieval"), "other"),  # They name a model, and call none.
}
_ARGUMENTS = ("gen_ai.tool.call.arguments", "tool_arguments", "gcp.vertex.agent.tool_call_args")
_RESULTS = ("gen_ai.tool.call.result", "tool_response", "gcp.vertex.agent.tool_response")
_PROMPTS = ("gen_ai.input.messages", "gen_ai.prompt", "gcp.vertex.agent.llm_request")
_COUNTS = [
    [f"gen_ai.usage.{name}" for name in names.split()]
    for names in (
        "input_tokens prompt_tokens",
        "output_tokens completion_tokens",
        "cache_read.input_tokens cache_read_input_tokens details.cache_read_tokens",
        "cache_creation.input_tokens cache_write.input_tokens cache_creation_input_tokens "
        "details.cache_write_tokens",
    )
]
_MESSAGE_EVENTS = {
    f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")
}


def fields(step: Step, attributes: Json, events: Events) -> Json:
    """What the attributes add to the step."""
    for name, held in events:
        if name.startswith(("gen_ai.content.", "gen_ai.client.")):
            attributes = held | attributes
    model = text(first(attributes, "gen_ai.response.model", "gen_ai.request.model"))
    operation = first(attributes, "gen_ai.operation.name", "llm.request.type")
    kind = _KINDS.get(str(operation), "model" if model else "other")
    if kind == "tool" or (kind == "other" and "gen_ai.tool.name" in attributes):
        return _tool(step, attributes)
    if kind == "other":
        return {}
    wait = amount(attributes.get("gen_ai.response.time_to_first_chunk"))
    tools = attributes.get("gen_ai.tool.definitions") or listed(attributes, "llm.request.functions")
    prompt, output, cached, written = [first(attributes, *names) for names in _COUNTS]
    return {
        "kind": kind,
        "model": model,
        "input": packed(_input(attributes, events)),
        "output": packed(_output(attributes, events)),
        "first_token": step.start + wait if step.start and wait else None,
        "tools": definitions_in(tools),
        "tokens": split_tokens(prompt, 0 if kind == "embedding" else output, cached, written),
        "cost_usd": amount(first(attributes, "gen_ai.usage.cost", "operation.cost")) or None,
    }


def _tool(step: Step, attributes: Json) -> Json:
    if (name := attributes.get("gen_ai.tool.name") or step.name) == "(merged tools)":
        return {}  # Google's agent kit adds this to the spans of parallel calls.
    return {
        "kind": "tool",
        "name": text(name),
        "call_id": text(attributes.get("gen_ai.tool.call.id")),
        "input": packed(unpacked(first(attributes, *_ARGUMENTS))),
        "output": packed(first(attributes, *_RESULTS)),
    }


def _input(attributes: Json, events: Events) -> Any:
    messages = (
        unpacked(first(attributes, *_PROMPTS))
        or _numbered(attributes, "gen_ai.prompt")
        or [_event(_MESSAGE_EVENTS[name], held) for name, held in events if name in _MESSAGE_EVENTS]
    )
    if (system := attributes.get("gen_ai.system_instructions")) and type(messages) is list:
        return [{"role": "system", "content": unpacked(system)}, *messages]
    return messages


def _output(attributes: Json, events: Events) -> Any:
    """Several output messages are alternatives, of which an application takes the first."""
    choices = (
        unpacked(attributes.get("gen_ai.output.messages"))
        or _numbered(attributes, "gen_ai.completion")
        or [_event("assistant", held) for name, held in events if name == "gen_ai.choice"]
    )
    if type(choices) is list and len({mapping(each).get("role") for each in choices}) == 1:
        return [{"role": "assistant", **mapping(choices[0])}]
    others = ("gen_ai.completion", "gcp.vertex.agent.llm_response")
    return choices or unpacked(first(attributes, *others))


def _numbered(attributes: Json, name: str) -> list[Json]:
    return [
        {**_with_parts(message), "tool_calls": listed(message, "tool_calls")}
        for message in listed(attributes, name)
    ]


def _event(role: str, held: Json) -> Json:
    body = mapping(held.get("gen_ai.event.content")) or held
    message = body.get("message", body)
    return {"role": role, **_with_parts(mapping(message) or {"content": message})}


def _with_parts(message: Json) -> Json:
    """An attribute holds a list of parts as JSON text."""
    content = message.get("content")
    has_parts = type(content) is str and content.startswith(('[{"type"', '[{"text"'))
    return {**message, "content": unpacked(content)} if has_parts else message
