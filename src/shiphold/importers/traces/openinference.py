"""OpenInference's attributes of a span."""

from typing import Any

from shiphold.importers.traces.messages import definitions_in
from shiphold.importers.traces.scalars import Json, amount, first, listed, text, unpacked
from shiphold.importers.traces.spending import split_tokens
from shiphold.importers.traces.steps import Kind, Step, packed

_KINDS: dict[str, Kind] = {"LLM": "model", "TOOL": "tool", "EMBEDDING": "embedding"}
_MODELS = [f"{of}.model_name" for of in ("llm.response", "llm", "llm.request", "embedding")]
_COMPLETIONS = {"input": ("llm.prompts", "user"), "output": ("llm.choices", "assistant")}


def fields(step: Step, attributes: Json) -> Json:
    """What the attributes add to the step."""
    kind = _KINDS.get(str(attributes["openinference.span.kind"]).upper(), "agent")
    output = attributes.get("output.value")
    tools = listed(attributes, "llm.tools", "tool.")
    return {
        "kind": kind,
        "name": text(attributes.get("tool.name")) or step.name,
        "call_id": text(first(attributes, "tool.id", "tool_call.id")),
        "input": packed(_messages(attributes, "input") or unpacked(attributes.get("input.value"))),
        "output": packed(
            output if kind == "tool" else _messages(attributes, "output") or unpacked(output)
        ),
        "tools": definitions_in([tool.get("json_schema", tool) for tool in tools]),
        "model": text(first(attributes, *_MODELS)),
        "tokens": split_tokens(
            attributes.get("llm.token_count.prompt"),
            0 if kind == "embedding" else attributes.get("llm.token_count.completion"),
            attributes.get("llm.token_count.prompt_details.cache_read"),
            attributes.get("llm.token_count.prompt_details.cache_write"),
            attributes.get("llm.token_count.total"),
        ),
        "cost_usd": amount(attributes.get("llm.cost.total")) or None,
    }


def _messages(attributes: Json, side: str) -> list[Json]:
    """Those of a chat, or else the first text of a plain completion."""
    if chat := listed(attributes, f"llm.{side}_messages", "message."):
        return list(map(_message, chat))
    name, role = _COMPLETIONS[side]
    said = first(attributes, f"{name}.0.prompt.text", f"{name}.0.completion.text")
    return [{"role": role, "content": said}] if said else []


def _message(flat: Json) -> Json:
    calls: list[Any] = [
        {key.removeprefix("function."): value for key, value in call.items()}
        for call in listed(flat, "tool_calls", "tool_call.")
    ]
    if name := flat.get("function_call_name"):
        calls.append({"name": name, "arguments": flat.get("function_call_arguments_json")})
    content = flat.get("content") or listed(flat, "contents", "message_content.") or None
    return {**flat, "content": content, "tool_calls": calls}
