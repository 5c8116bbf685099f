"""Chooses tasks from any amount of traffic, holding only those that it chooses."""

import heapq
from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from shiphold import values
from shiphold.drafting.conversation import Conversation, conversation_of
from shiphold.drafting.tools import Tools
from shiphold.records.evidence.imports import Import
from shiphold.records.traffic.trace import Trace

MOST_CATEGORIES, MOST_TOOLS, MOST_RECORDINGS = 200, 1000, 20
NO_CHANGE, OTHER = "no_change", "other"

Traffic = Callable[[], Iterable[tuple[Import, Trace]]]
Task = list[tuple[Import, Conversation]]


class Survey:
    """One reading of the traffic. In each category it keeps the `size` tasks with the lowest lots.

    A lot depends only on the seed and the task, so the order of the traffic does not matter.
    """

    def __init__(self, traffic: Traffic, tools: Tools, size: int, seed: str) -> None:
        self._traffic, self.tools, self._size, self._seed = traffic, tools, size, seed
        self.traces: Counter[str] = Counter()
        """In each category."""
        self.observed: set[str] = set()
        """The categories that the export names."""
        self.tool_names: dict[str, None] = {}
        self.unusable: Counter[str] = Counter()
        self._tops: dict[str, float] = {}
        self._lots: dict[str, list[str]] = defaultdict(list)
        for _, trace in traffic():
            self._add(trace, conversation_of(trace, self._tops))

    def category_of(self, conversation: Conversation) -> str:
        """That of the export, or else the first thing that is done."""
        expected = conversation.expected_calls
        calls = conversation.calls if expected is None else expected
        deeds = (call.name for call in self.tools.actions(calls))
        name = conversation.category or next(deeds, NO_CHANGE)
        return name if name in self.traces or len(self.traces) < MOST_CATEGORIES else OTHER

    def _add(self, trace: Trace, conversation: Conversation) -> None:
        self.traces[category := self.category_of(conversation)] += 1
        if conversation.category:
            self.observed.add(category)
        if len(self.tool_names) < MOST_TOOLS:
            calls = (*conversation.calls, *(conversation.expected_calls or ()))
            self.tool_names |= {tool.name: None for tool in trace.tools}
            self.tool_names |= {call.name: None for call in calls}
        if flaw := flaw_of(conversation):
            self.unusable[flaw] += 1
        elif (lot := self._lot(conversation)) not in (lots := self._lots[category]):
            insort(lots, lot)
            del lots[self._size :]

    def _lot(self, conversation: Conversation) -> str:
        return values.fingerprint((self._seed, conversation.key))

    def choose(self, *, by_share: bool) -> list[Task]:
        """As many of each category as of any other, or else in proportion to its traffic."""
        queues = (self._queue(category, by_share) for category in self._lots)
        drawn = dict.fromkeys(lot for _, lot in heapq.merge(*queues))
        tasks: dict[str, Task] = {lot: [] for lot in islice(drawn, self._size)}
        for entry, trace in self._traffic():
            conversation = conversation_of(trace, self._tops)
            if (task := tasks.get(self._lot(conversation))) is not None:
                _join(task, entry, conversation)
        return list(tasks.values())

    def _queue(self, category: str, by_share: bool) -> Iterator[tuple[float, str]]:
        """Sainte-Laguë's order, in which a larger sample keeps all of a smaller one."""
        weight = self.traces[category] if by_share else 1
        return (((place + 0.5) / weight, lot) for place, lot in enumerate(self._lots[category]))


def flaw_of(conversation: Conversation) -> str | None:
    """Why no case can be modelled on it."""
    if conversation.input is None:
        return "no_request"
    if conversation.has_expectation:
        return None
    if conversation.has_failed:
        return "failed"
    return None if conversation.output is not None or conversation.calls else "no_answer"


def _join(task: Task, entry: Import, conversation: Conversation) -> None:
    """A row that is there twice is one recording. A full task still takes its first model."""
    if any(conversation == other for _, other in task):
        return
    is_needed = not flaw_of(conversation) and all(flaw_of(other) for _, other in task)
    if len(task) < MOST_RECORDINGS or is_needed:
        task.append((entry, conversation))
