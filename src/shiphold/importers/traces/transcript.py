"""Puts messages in order, and joins each tool's result to its call."""

from collections import defaultdict
from collections.abc import Iterable
from typing import cast

from msgspec.structs import replace

from shiphold.importers.traces.messages import Result, Said
from shiphold.records.traffic.trace import Message, RecordedCall


class Transcript:
    def __init__(self, said: Iterable[Said] = ()) -> None:
        self._messages: list[tuple[Message, range]] = []
        self._calls: list[RecordedCall] = []
        self._by_id: dict[str, int] = {}
        """The latest call with each id, since some models use an id again."""
        self._not_run: dict[str, list[int]] = defaultdict(list)
        self.add(said)

    def add(self, said: Iterable[Said]) -> None:
        for item in said:
            if isinstance(item, Message):
                self._say(item)
            elif (at := self._awaiting(item)) is not None:
                self._answer(at, item)

    def ran(self, call: RecordedCall) -> None:
        """A tool ran, at a model's request or with none on record."""
        asked = self._not_run[call.name]
        alike = (at for at in asked if self._calls[at].args == call.args)
        at = self._by_id.get(call.id or "", next(alike, asked[0] if asked else None))
        if at is None:
            self._say(Message("assistant", calls=(call,)))
            asked.pop()
            return
        self._answer(at, Result(value=call.result, error=call.error))
        if at in asked:
            asked.remove(at)

    def messages(self) -> tuple[Message, ...]:
        return tuple(
            replace(message, calls=tuple(self._calls[own.start : own.stop])) if own else message
            for message, own in self._messages
        )

    def _say(self, message: Message) -> None:
        own = range(len(self._calls), len(self._calls) + len(message.calls))
        self._messages.append((message, own))
        for at, call in enumerate(message.calls, own.start):
            self._calls.append(call)
            self._not_run[call.name].append(at)
            if call.id:
                self._by_id[call.id] = at

    def _awaiting(self, result: Result) -> int | None:
        """Without an id that is known, it is the first open call of the last message that fits."""
        if result.id in self._by_id:
            return self._by_id[result.id]
        for at in self._messages[-1][1] if self._messages else ():
            call = self._calls[at]
            is_anothers = call.id and result.id
            if call.result is None and result.name in (None, call.name) and not is_anothers:
                return at
        return None

    def _answer(self, at: int, result: Result) -> None:
        call = self._calls[at]
        value = call.result if result.value is None else result.value
        self._calls[at] = replace(call, result=value, error=call.error or result.error)


def without_system(said: list[Said]) -> tuple[str | None, tuple[Message, ...]]:
    """The system prompt that opens a conversation, and its other messages."""
    is_plain = all(type(each) is Message for each in said)
    messages = cast(tuple[Message, ...], tuple(said)) if is_plain else Transcript(said).messages()
    if not messages or messages[0].role != "system":
        return None, messages
    start = next((at for at, each in enumerate(messages) if each.role != "system"), len(messages))
    prompts = dict.fromkeys(message.text for message in messages[:start])
    return "\n\n".join(prompts) or None, messages[start:]
