"""Chat transcripts: a list of messages, or a request with its response."""

from collections.abc import Collection
from typing import Any

from shiphold.importers.traces.conversation import Conversation, split_off_last
from shiphold.importers.traces.messages import call_in, said_by, said_in, text_in
from shiphold.importers.traces.scalars import Json, first, mapping, sequence, text, unpacked
from shiphold.importers.traces.spending import tokens_in
from shiphold.importers.traces.tools import definitions_in
from shiphold.importers.traces.transcript import Transcript, without_system
from shiphold.llm.wire import TokenCounts
from shiphold.records.traffic.trace import Message, RecordedCall, ToolDefinition

Messages = tuple[Message, ...]
ModelCall = tuple[str | None, TokenCounts | None]


def recognises(record: Json) -> bool:
    return "messages" in record or bool(said_in(first(record, "request", "conversation")))


def has_talk(fields: Collection[str]) -> bool:
    return "messages" in fields or "input" in fields or "output" in fields


def read(fields: Json) -> Conversation:
    given, returned = _value(first(fields, "messages", "input")), _value(fields.get("output"))
    asked, answered = said_in(given), said_in(returned)
    if fields.get("messages") and given and not asked:
        raise ValueError('`messages` must be a list like [{"role": "user", "content": "Hello"}]')
    system, shown = without_system(Transcript(asked or said_by("user", given or None)).messages())
    reply = without_system(Transcript(answered or said_by("assistant", returned)).messages())[1]
    history, messages = _joined(shown, calls_in(fields.get("tool_calls")), reply)
    return Conversation(
        system=text_in(fields["system"]) if fields.get("system") else system,
        history=history,
        messages=messages,
        input=None if asked or type(given) is str else given or None,
        output=None if answered or type(returned) is str else returned,
        first_reply=None,
    )


def _joined(
    shown: Messages, calls: tuple[RecordedCall, ...], reply: Messages
) -> tuple[Messages, Messages]:
    """Where the response is given apart, the messages before the last are only its context."""
    is_whole = shown and shown[-1].role == "assistant" and not shown[-1].calls
    history, opening = split_off_last(shown) if reply and not is_whole else ((), shown)
    if is_whole:
        opening, reply = opening[:-1], opening[-1:]
    is_news = calls and not any(message.calls for message in (*opening, *reply))
    acted = (Message("assistant", calls=calls),) if is_news else ()
    return history, opening + acted + reply


def _value(cell: Any) -> Any:
    """JSON in a cell is data, but a text that is only in quotes keeps them."""
    return cell if type(found := unpacked(cell)) is str else found


def calls_in(listed: Any) -> tuple[RecordedCall, ...]:
    """Calls, or only their names. A count of calls names none."""
    return tuple(
        call_in(call) if type(call) is dict else RecordedCall(name=str(call))
        for call in sequence(listed)
    )


def tools(fields: Json) -> tuple[ToolDefinition, ...]:
    return definitions_in(fields.get("tools") or mapping(fields.get("input")).get("tools"))


def model_calls(fields: Json) -> list[ModelCall]:
    """The model and the tokens: of the whole row, or else of each response that it holds."""
    response = mapping(fields.get("output"))
    asked_for = text(fields.get("model") or mapping(fields.get("input")).get("model"))
    if usage := fields.get("usage"):
        return [(asked_for, tokens_in(usage))]
    replies = [each for each in sequence(fields.get("messages")) if type(each) is dict]
    replies = [each for each in replies if each.get("role") == "assistant"]
    calls = [
        (text(reply.get("model")) or asked_for, tokens_in(reply.get("usage")))
        for reply in ([response] if "usage" in response else replies)
    ]
    return (
        calls if any(model != asked_for or used for model, used in calls) else [(asked_for, None)]
    )
