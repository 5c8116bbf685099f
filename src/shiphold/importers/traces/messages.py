"""Messages and tools in the forms of OpenAI, Anthropic, Gemini, LangChain and OpenTelemetry."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from shiphold import values
from shiphold.importers.traces.scalars import Json, first, mapping, sequence, text, unpacked
from shiphold.records.traffic.trace import Message, RecordedCall, Role, ToolDefinition

_ROLES: dict[str, Role] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human", "customer"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "agent", "bot"), "assistant"),
}
_TOOL_ROLES = ("tool", "function")
_CALLS = ("tool_use", "tool_call", "tool-call", "function_call")
_RESULTS = ("tool_result", "tool-result", "_call_response", "_call_output")
"""How the type of a part ends, as `mcp_tool_use` and `web_fetch_tool_result` do."""
_UNSPOKEN = {"thinking", "redacted_thinking", "reasoning"}
_SYSTEM_KEYS = ("system", "instructions", "system_instruction", "systemInstruction")
_PART_KEYS = {"type", "text", "inline_data", "inlineData", "file_data", "fileData"}
_PART_KEYS |= {"function_call", "functionCall", "function_response", "functionResponse"}
_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema", "parameters_json_schema")
_ENVELOPES = ("messages", "contents", "input", "message", "output", "content")


class Result(Struct, frozen=True, kw_only=True):
    """What a tool gave back, before it is joined to its call."""

    id: str | None = None
    name: str | None = None
    value: Any = None
    error: str | None = None


Said = Message | Result


def said_in(value: Any) -> list[Said]:
    """The messages of a list, a request or a response. Other data holds none."""
    return list(_said(value)) if type(value) in (list, dict) else []


def said_by(role: Role, value: Any) -> list[Said]:
    """The messages in the value, or else the value as a message."""
    return said_in(value) or ([] if value is None else [Message(role, text_in(value))])


def text_in(content: Any) -> str:
    """Text, a list of parts, or else data as JSON."""
    return content if type(content) is str else values.as_text(_plain(content))


def call_in(call: Json) -> RecordedCall:
    function = mapping(first(call, "function", "custom")) or call
    args = unpacked(first(function, "arguments", "args", "input", "kwargs"))
    return RecordedCall(
        name=text(first(function, "name", "toolName", "tool")) or "(unnamed)",
        id=_call_id(call),
        args={} if args is None else args,
        result=call.get("result"),
    )


def is_definition(record: Json) -> bool:
    tool = mapping(record.get("function")) or record
    is_small = tool.keys() <= {"name", "description", "type", "strict", "title", *_SCHEMA_KEYS}
    return (
        "name" in tool and is_small and ("function" in record or bool(tool.keys() & _SCHEMA_KEYS))
    )


def definitions_in(listed: Any) -> tuple[ToolDefinition, ...]:
    tools = (mapping(entry.get("function")) or entry for entry in map(mapping, sequence(listed)))
    return tuple(
        ToolDefinition(
            name, text(tool.get("description")) or "", mapping(first(tool, *_SCHEMA_KEYS)) or None
        )
        for tool in tools
        if (name := text(tool.get("name")))
    )


def _said(value: Any) -> Iterator[Said]:
    if type(value) is list:
        if len(value) == 2 and type(value[0]) is str and value[0] in _ROLES:
            value = [{"role": value[0], "content": value[1]}]
        for item in value:
            yield from _said(item)
    elif type(value) is dict:
        kind = str(value.get("type"))
        if role := _role_of(value):
            yield from _message(role, value)
        elif kind.endswith(_CALLS + _RESULTS):
            yield from _message("assistant", {"content": [value]})
        elif kind == "constructor":  # LangChain names the class, such as AIMessageChunk.
            yield from _said({"type": value["id"][-1], **mapping(value.get("kwargs"))})
        else:
            yield from _enveloped(value)


def _role_of(message: Json) -> str | None:
    if (role := message.get("role")) in ("user", "assistant", "system") and "content" in message:
        return str(role)
    role = str(first(message, "role", "type")).lower().removesuffix("chunk").removesuffix("message")
    has_body = not message.keys().isdisjoint(("content", "parts", "contents", "tool_calls", "text"))
    if role in _ROLES or role in _TOOL_ROLES:
        return role if has_body or "function_call" in message else None
    if "role" in message and "content" in message:
        return "user" if role != "none" else None  # A third party's words are input to the agent.
    return None


def _enveloped(body: Json) -> Iterator[Said]:
    if options := first(body, "choices", "generations", "candidates"):
        while type(options) is list and options:
            options = options[0]
        plain = mapping(options).get("text")
        yield from said_in(options) or said_by("assistant", plain)
        return
    if "model" in body and type(body.get("input")) is str:
        found: list[Said] = [Message("user", body["input"])]
    else:
        found = next(filter(None, (said_in(body.get(key)) for key in _ENVELOPES)), [])
    system = first({**mapping(body.get("config")), **body}, *_SYSTEM_KEYS) if found else None
    if system:
        yield Message("system", text_in(mapping(system).get("parts", system)))
    yield from found


def _message(role: str, message: Json) -> Iterator[Said]:
    content = first(message, "content", "parts", "contents", "text", "refusal")
    parts = content if type(content) is list else ()
    results = parts and [r for part in parts if type(part) is dict and (r := _result_in(part))]
    if role in _TOOL_ROLES:
        yield from results or [_result(message, message.get("content"))]
        return
    calls = _calls_in(message, parts)
    words = "" if content is None else text_in(content)
    if not calls:
        yield from results
    if words or calls or not parts:
        yield Message(_ROLES[role], words, calls)
    if calls:
        yield from results


def _calls_in(message: Json, parts: Any) -> tuple[RecordedCall, ...]:
    """LangChain lists calls that are among the parts too."""
    listed = message.get("tool_calls") or message.get("function_call")
    if not (listed or parts):
        return ()
    if type(listed) is dict:
        listed = [listed]
    inline = (_called_in(part) for part in parts if type(part) is dict)
    return tuple(map(call_in, sequence(listed) or filter(None, inline)))


def _called_in(part: Json) -> Any:
    is_call = str(part.get("type")).endswith(_CALLS)
    return part if is_call else first(part, "function_call", "functionCall")


def _result_in(part: Json) -> Result | None:
    if answer := first(part, "function_response", "functionResponse"):
        return _result(answer, answer.get("response"))
    if str(part.get("type")).endswith(_RESULTS):
        return _result(part, first(part, "content", "response", "result", "output"))
    return None


def _result(holder: Json, content: Any) -> Result:
    is_text = type(content) is list and any(mapping(part).get("type") == "text" for part in content)
    value = _plain(content) if is_text else "" if content is None else content
    is_error = holder.get("is_error") or holder.get("status") == "error"
    failed = is_error or (type(value) is str and value.startswith("Error:"))
    return Result(
        id=_call_id(holder),
        name=text(first(holder, "name", "toolName")),
        value=value,
        error=(text(value) or "error") if failed else None,
    )


def _call_id(holder: Json) -> str | None:
    return text(first(holder, "tool_call_id", "tool_use_id", "call_id", "toolCallId", "id"))


def _plain(content: Any) -> Any:
    """Parts become their text, with a mark such as `[image]` for what is not text."""
    if type(content) is not list or not all(map(_is_part, content)):
        return content
    return "\n".join(filter(None, map(_words_of, content)))


def _is_part(part: Any) -> bool:
    return type(part) is str or (type(part) is dict and not part.keys().isdisjoint(_PART_KEYS))


def _words_of(part: Any) -> str:
    if type(part) is str:
        return part
    kind = str(part.get("type", "text" if "text" in part else "file"))
    if kind in _UNSPOKEN or part.get("thought") or _called_in(part) or _result_in(part):
        return ""
    if kind.endswith(("text", "refusal")):
        return values.as_text(first(part, "text", "content", "refusal") or "")
    return f"[{kind.removeprefix('input_').removesuffix('_url')}]"
