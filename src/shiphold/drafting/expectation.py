"""The checks of a drafted case. They look at tool calls, and at words only if there are none."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import UNSET, Struct
from msgspec.structs import replace

from shiphold import values
from shiphold.drafting.conversation import Conversation
from shiphold.drafting.tools import Tools
from shiphold.exchange import ToolCall
from shiphold.suite.schema.check import Check, ToolCount, ToolPattern
from shiphold.suite.schema.declared import Reference
from shiphold.suite.schema.suite_file import Case

_MOST_WORDS, _MOST_FACTS = 5, 3
_FREE_TEXT = re.compile(
    r"(?i)(summary|reason|message|body|text|content|note|comment|description|subject|query)s?$"
)
_FACT = re.compile(r"(?<![\w.,:/-])\d+(?:[.,:/-]\d+)*\b(?![.)] +[A-Z*])|(?<=[a-z,] )[A-Z]\w{2,}")
"""A number that is not that of an item in a list, or a name."""


class Expecter(Struct, frozen=True):
    tools: Tools
    changing: Sequence[str]
    """Every tool in the traffic that changes things."""
    has_judge: bool

    def checked(self, case: Case, model: Conversation) -> Case | None:
        """The case with checks and a reference, or None where nothing could be checked."""
        calls = right_calls(model)
        actions = self.tools.actions(calls)
        answer = model.expected if model.expected is not None or model.has_failed else model.output
        wanted = [*self._changes(actions)] if actions else [*self._lookups(model, calls)]
        if model.expected is not None or not (wanted or self.changing or model.has_expectation):
            wanted += self._words(answer)
            if not wanted:
                return None
        checks = (*wanted, *self._limits(model, actions))
        made = tuple(ToolCall(call.name, call.args) for call in actions or self._reads(calls))
        reference = Reference(UNSET if answer is None else answer, made if wanted else ())
        case = replace(case, checks=checks, reference=reference, do_nothing_is_right=not wanted)
        return case if checks else None

    def _changes(self, actions: list[ToolCall]) -> Iterator[Check]:
        patterns: list[str | ToolPattern] = [self.pattern(call) for call in actions]
        yield Check(tool_called=patterns, ignore_failed=True)
        counts = Counter(call.name for call in actions)
        for name in self.tools.having("changes", counts):
            times = ToolCount(name, min=counts[name], max=counts[name])
            yield Check(tool_count=times, ignore_failed=True)

    def pattern(self, call: ToolCall) -> ToolPattern:
        has_facts = isinstance(call.args, dict) and self.tools.effect(call.name) == "changes"
        return ToolPattern(call.name, _without_prose(call.args) or None if has_facts else None)

    def _lookups(self, model: Conversation, calls: list[ToolCall]) -> Iterator[Check]:
        """An export that expects no change, of an agent that could make one, means just that."""
        names = list(dict.fromkeys(call.name for call in self._reads(calls)))
        if names and not (model.expected_calls is not None and self.changing):
            yield Check(tool_called=[*(names if model.expected_calls else names[:1])])

    def _reads(self, calls: list[ToolCall]) -> list[ToolCall]:
        return [call for call in calls if self.tools.effect(call.name) == "reads"]

    def _limits(self, model: Conversation, actions: list[ToolCall]) -> Iterator[Check]:
        if model.has_expectation and model.expected_calls is None:
            return  # The export does not say which changes are right.
        done = {call.name for call in actions}
        if others := [name for name in self.changing if name not in done]:
            yield Check(tool_forbidden=[*others], ignore_failed=True)
        elif model.expected_calls == ():
            yield Check(tool_count=0)

    def _words(self, answer: Any) -> list[Check]:
        if isinstance(answer, dict | list):
            facts = _without_prose(answer)
            return [Check(expect=facts)] if facts else []
        text = "" if answer is None else values.as_text(answer).strip().rstrip(".!")
        found = _FACT.findall(text) if len(text.split()) > 3 else [text] * bool(text)
        patterns = [rf"(?<!\w){re.escape(fact)}(?!\w)" for fact in dict.fromkeys(found)]
        checks = [Check(regex=each, ignore_case=True) for each in patterns[:_MOST_FACTS]]
        return checks or ([Check(judge="matches-reference")] if text and self.has_judge else [])


def right_calls(model: Conversation) -> list[ToolCall]:
    """As the export expects or, where it expects nothing, as a good conversation made them."""
    if model.expected_calls is not None:
        return list(model.expected_calls)
    return [] if model.has_failed or model.has_expectation else model.calls


def _without_prose(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_prose(item) for item in value]
    if isinstance(value, dict):
        return {k: _without_prose(part) for k, part in value.items() if not _is_prose(k, part)}
    return value


def _is_prose(key: str, value: Any) -> bool:
    most = 1 if _FREE_TEXT.search(key) else _MOST_WORDS
    return isinstance(value, str) and len(value.split()) > most
