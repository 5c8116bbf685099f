"""A recorded stream of server-sent events, put together as the body that the wire would send."""

import re
from collections import defaultdict
from collections.abc import Callable

from shiphold import values
from shiphold.llm.wire import Json

_DATA = re.compile(r"^data: ?(\{[^\r\n]*)", re.MULTILINE)
_CUT = {"error": "the stream broke off"}


def whole_body(recorded: str, wire: str) -> bytes:
    """Text that is no stream is a body already. Raises one of `values.NOT_JSON`."""
    if not (events := [values.decode(data) for data in _DATA.findall(recorded)]):
        return recorded.encode()
    try:
        failure = next((e for e in events if e.get("error") or e.get("type") == "error"), None)
        body = {"error": failure.get("error") or failure} if failure else _JOINERS[wire](events)
    except (LookupError, AttributeError):
        raise ValueError("its events are of another shape") from None
    return values.encode(body)


def _chat(chunks: list[Json]) -> Json:
    choices = [c for chunk in chunks for c in chunk.get("choices") or () if not c.get("index")]
    deltas = [choice.get("delta") or {} for choice in choices]
    functions: dict[int, Json] = defaultdict(lambda: {"name": "", "arguments": ""})
    for call in (call for delta in deltas for call in delta.get("tool_calls") or ()):
        function, piece = functions[call.get("index", len(functions))], call.get("function") or {}
        function["name"] = piece.get("name") or function["name"]
        function["arguments"] += piece.get("arguments") or ""
    if not any(choice.get("finish_reason") for choice in choices):
        return _CUT
    text = "".join(delta.get("content") or delta.get("refusal") or "" for delta in deltas)
    message = {"content": text, "tool_calls": [{"function": each} for each in functions.values()]}
    return {"choices": [{"message": message}], "usage": chunks[-1].get("usage")}


def _responses(events: list[Json]) -> Json:
    """The last event holds the whole response, though some servers leave its items out."""
    if events[-1]["type"] not in ("response.completed", "response.incomplete", "response.failed"):
        return _CUT
    items = [event["item"] for event in events if event["type"] == "response.output_item.done"]
    response = events[-1]["response"]
    return {**response, "output": response.get("output") or items}


def _messages(events: list[Json]) -> Json:
    blocks: dict[int, Json] = {}
    pieces: dict[int, str] = defaultdict(str)
    for event in events:
        if event["type"] == "content_block_start":
            blocks[event["index"]] = event["content_block"]
        elif event["type"] == "content_block_delta":
            delta = event["delta"]
            pieces[event["index"]] += delta.get("text") or delta.get("partial_json") or ""
    if not (endings := [event for event in events if event["type"] == "message_delta"]):
        return _CUT
    for index, piece in pieces.items():
        blocks[index]["input" if "input" in blocks[index] else "text"] = piece
    return {"content": list(blocks.values()), "usage": endings[-1].get("usage")}


_JOINERS: dict[str, Callable[[list[Json]], Json]] = {
    "openai-chat": _chat,
    "openai-responses": _responses,
    "anthropic-messages": _messages,
}
