"""A conversation on each row: a chat transcript, or the columns of an application's own log."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from msgspec.structs import asdict

from shiphold import values
from shiphold.exchange import Usage
from shiphold.formats.numbers import Notation
from shiphold.importers.traces.columns import Columns
from shiphold.importers.traces.conversation import Conversation, split_off_last
from shiphold.importers.traces.dates import SheetDates
from shiphold.importers.traces.messages import call_in, definitions_in, said_by, said_in, text_in
from shiphold.importers.traces.rows import Row, blaming
from shiphold.importers.traces.scalars import (
    Json,
    amount,
    first,
    labels,
    mapping,
    moment,
    sequence,
    text,
    unpacked,
    utc,
    whole,
)
from shiphold.importers.traces.spending import (
    known_sum,
    list_price,
    split_tokens,
    tokens_in,
    usage_of,
)
from shiphold.importers.traces.transcript import without_system
from shiphold.llm.wire import TokenCounts
from shiphold.records.traffic.trace import Message, Origin, RecordedCall, Trace
from shiphold.wording import clip, some, suggest

_COUNTS = ("tokens_prompt", "tokens_input", "tokens_cached", "tokens_output")
_NUMBERS = (*_COUNTS, "latency_ms", "latency_s", "first_reply_ms", "cost_usd")
_TIMES = ("started", "ended")
_MISSING = {"", "nan", "na", "n/a", "#n/a", "<na>", "null", "none", "-"}
_NO_ERROR = _MISSING | {"false", "no", "0", "0.0", "ok", "success", "{}", "[]"}
_TALK = frozenset({"messages", "input", "output"})
_NO_TALK = (
    "this is in no known format, and has no `messages`, `input` or `output`. "
    "Name its columns, as in --map input=COLUMN."
)
_VERDICTS = {"true": 1.0, "pass": 1.0, "yes": 1.0, "false": 0.0, "fail": 0.0, "no": 0.0}

Messages = tuple[Message, ...]
_ModelCall = tuple[str | None, TokenCounts | None]


def is_chat(record: Json) -> bool:
    return "messages" in record or bool(said_in(first(record, "request", "conversation")))


def traces_in(
    rows: Callable[[], Iterable[Row]], format: str, mapped: Mapping[str, str]
) -> Iterator[Trace]:
    columns, notation = Columns(mapped), Notation()
    dates = SheetDates(columns.read(row.value)[0].get("started") for row in rows())
    unseen, row = dict(mapped), None
    for position, row in enumerate(rows()):
        fields, others = columns.read(row.value)
        if unseen:  # A row of JSON may lack a key that later rows have.
            unseen = {field: name for field, name in unseen.items() if field not in fields}
        if unseen and _TALK.isdisjoint(fields):
            break
        _refuse_strays(row, fields)
        with blaming(row.path, row.line, "a conversation"):
            id = text(fields.get("id")) or values.fingerprint([position, row.value])
            fields |= _numbers(fields, notation, row.delimiter)
            fields |= {name: dates.as_iso(fields[name]) for name in _TIMES if name in fields}
            yield _trace(id, fields, others, Origin(format, row.path.name, row.line))
    if unseen and row:
        field, name = next(iter(unseen.items()))
        raise row.refuse(f"there is no `{name}` for --map {field}. {suggest(name, row.value)}")


def _refuse_strays(row: Row, fields: Json) -> None:
    if _TALK.isdisjoint(fields):
        raise row.refuse(f"{_NO_TALK} It has: {some(list(row.value), 20)}")
    if row.delimiter and not (fields.get("output") or fields.get("messages")):
        lead = next(filter(None, row.value.values()), "")
        if lead.strip(": ").lower() in ("total", "totals", "grand total", "sum", "average"):
            raise row.refuse("this row sums up the others, and would count as traffic. Remove it")


def _numbers(fields: Json, notation: Notation, delimiter: str | None) -> Json:
    """The numbers that are written as text, in whichever way a spreadsheet wrote them."""
    cells = {name: fields[name].strip() for name in _NUMBERS if type(fields.get(name)) is str}
    if all(map(str.isdecimal, cells.values())):
        return cells
    notation.learn(cells.values())
    read: Json = dict.fromkeys(cells)
    for name, cell in cells.items():
        try:
            if cell.lower() not in _MISSING:
                read[name] = notation.read(cell, whole=name in _COUNTS, delimiter=delimiter)
        except ValueError as error:
            raise ValueError(f'`{name}` "{clip(cell, 60)}" {error}') from None
    return read


def _trace(id: str, fields: Json, others: Json, origin: Origin) -> Trace:
    metadata = labels(others | mapping(fields.get("metadata")))
    start, error = moment(fields.get("started")), text(fields.get("error"))
    calls, expected = _model_calls(fields), fields.get("expected_calls")
    usage, is_list_price = _usage(fields, calls)
    return Trace(
        id=id,
        origin=origin,
        session=text(fields.get("session")),
        task=text(fields.get("task")),
        category=text(first(fields, "category") or metadata.get("category")),
        started=utc(start),
        latency_ms=_latency(fields, start),
        first_reply_ms=amount(fields.get("first_reply_ms")),
        **asdict(_conversation(fields)),
        tools=definitions_in(fields.get("tools") or mapping(fields.get("input")).get("tools")),
        models=tuple(dict.fromkeys(model for model, _ in calls if model)),
        usage=usage,
        is_list_price=is_list_price,
        error=error if error and error.lower() not in _NO_ERROR else None,
        records_errors="error" in fields,
        expected=unpacked(fields.get("expected")),
        expected_calls=None if expected is None else _calls_in(expected),
        scores=_scores(fields.get("score")),
        version=text(fields.get("version")),
        release=text(fields.get("release")),
        metadata=metadata,
    )


def _conversation(fields: Json) -> Conversation:
    given, returned = _value(first(fields, "messages", "input")), _value(fields.get("output"))
    asked, answered = said_in(given), said_in(returned)
    if fields.get("messages") and given and not asked:
        raise ValueError('`messages` must be a list like [{"role": "user", "content": "Hello"}]')
    system, shown = without_system(asked or said_by("user", given or None))
    _, reply = without_system(answered or said_by("assistant", returned))
    history, messages = _joined(shown, _calls_in(fields.get("tool_calls")), reply)
    return Conversation(
        system=text_in(fields["system"]) if fields.get("system") else system,
        history=history,
        messages=messages,
        input=None if asked or type(given) is str else given or None,
        output=None if answered or type(returned) is str else returned,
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


def _calls_in(listed: Any) -> tuple[RecordedCall, ...]:
    """Calls, or only their names. A count of calls names none."""
    return tuple(
        call_in(call) if type(call) is dict else RecordedCall(name=str(call))
        for call in sequence(listed)
    )


def _model_calls(fields: Json) -> list[_ModelCall]:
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


def _latency(fields: Json, start: float | None) -> float | None:
    if (milliseconds := amount(fields.get("latency_ms"))) is not None:
        return milliseconds
    seconds = amount(fields.get("latency_s"))
    if seconds is None and start and (end := moment(fields.get("ended"))):
        seconds = amount(end - start)
    return None if seconds is None else round(seconds * 1000, 3)


def _usage(fields: Json, calls: list[_ModelCall]) -> tuple[Usage, bool]:
    prompt, fresh, cached, output = map(whole, map(fields.get, _COUNTS))
    if own := split_tokens(prompt if fresh is None else fresh + (cached or 0), output, cached):
        calls = [(calls[0][0], own)]
    recorded = amount(fields.get("cost_usd"))
    cost = known_sum([list_price(*call) for call in calls]) if recorded is None else recorded
    counts = [tokens for _, tokens in calls if tokens]
    usage = usage_of(counts if len(counts) == len(calls) else [], cost)
    return usage, recorded is None and cost is not None


def _scores(value: Any) -> dict[str, float]:
    """One score, or a mapping of several."""
    if value is None:
        return {}
    named = mapping(value) or {"score": value}
    cells = {name: str(score).strip().lower() for name, score in named.items()}
    return {name: _score(cell) for name, cell in cells.items() if cell not in _MISSING}


def _score(cell: str) -> float:
    if cell in _VERDICTS:
        return _VERDICTS[cell]
    size = amount(cell.removeprefix("-").replace(",", ".")) or 0.0
    return -size if cell.startswith("-") else size
