"""Chooses tasks from any amount of traffic, holding only those that it chooses."""

import heapq
from array import array
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from msgspec.structs import replace

from shiphold import values
from shiphold.drafting.conversation import Conversation, conversation_of
from shiphold.drafting.tools import Tools
from shiphold.errors import InputError
from shiphold.records.evidence.imports import Import
from shiphold.records.traffic.trace import Trace
from shiphold.suite.schema.declared import Category
from shiphold.wording import count, suggest

MOST_CATEGORIES, MOST_TOOLS, MOST_RECORDINGS = 200, 1000, 20
NO_CHANGE, OTHER = "no_change", "other"

Traffic = Callable[[], Iterable[tuple[Import, Trace]]]
Task = list[Conversation]


class Survey:
    """One reading of the traffic. In each category it keeps the `size` tasks with the lowest lots.

    A lot is a hash of the seed and the task, so the order of the traffic does not matter.
    """

    def __init__(self, traffic: Traffic, changes: Sequence[str], size: int, seed: object) -> None:
        self._traffic, self.tools, self._size, self._seed = traffic, Tools(changes), size, str(seed)
        self.traces: Counter[str] = Counter()
        """In each category."""
        self._observed: set[str] = set()
        """The categories that the export names."""
        self.tool_names: dict[str, None] = {}
        self.unusable: Counter[str] = Counter()
        self._tops: dict[str, float] = {}
        self._lots: dict[str, list[int]] = defaultdict(list)
        self._lot_of_each = array("Q")
        for entry, trace in traffic():
            self._add(trace, conversation_of(entry, trace, self._tops))
        for unknown in (name for name in changes if name not in self.tool_names):
            hint = suggest(unknown, self.tool_names)
            raise InputError(f"--changes {unknown} names no tool of this traffic. {hint}")

    def _category_of(self, conversation: Conversation) -> str:
        """That of the export, or else the first thing that is done."""
        expected = conversation.expected_calls
        calls = conversation.calls if expected is None else expected
        deeds = (call.name for call in self.tools.actions(calls))
        name = conversation.category or next(deeds, NO_CHANGE)
        return name if name in self.traces or len(self.traces) < MOST_CATEGORIES else OTHER

    def _add(self, trace: Trace, conversation: Conversation) -> None:
        self.traces[category := self._category_of(conversation)] += 1
        if conversation.category:
            self._observed.add(category)
        if len(self.tool_names) < MOST_TOOLS:
            calls = (*conversation.calls, *(conversation.expected_calls or ()))
            self.tool_names |= {tool.name: None for tool in trace.tools}
            self.tool_names |= {call.name: None for call in calls}
        self._lot_of_each.append(lot := int(values.fingerprint((self._seed, conversation.key)), 16))
        if flaw := conversation.flaw:
            self.unusable[flaw] += 1
            return
        lots = self._lots[category]
        if (at := bisect_left(lots, lot)) < self._size and lots[at : at + 1] != [lot]:
            lots.insert(at, lot)
            del lots[self._size :]

    def categories(self, redact: Callable[[str], str]) -> dict[str, Category]:
        """Shares are rounded down, so that they add up to no more than all."""
        total, traces = self.traces.total(), Counter[str]()
        for name, number in self.traces.items():
            traces[redact(name)] += number
        observed = set(map(redact, self._observed))
        return {
            name: Category(
                share=number * 10_000 // total / 10_000,
                share_source=f"{number:,} of {count(total, 'imported trace')}",
                draft=name not in observed,
            )
            for name, number in traces.most_common()
        }

    def choose(self, *, by_share: bool) -> list[Task]:
        """As many of each category as of any other, or else in proportion to its traffic."""
        queues = (self._queue(category, by_share) for category in self._lots)
        drawn = dict.fromkeys(lot for _, lot in heapq.merge(*queues))
        tasks: dict[int, Task] = {lot: [] for lot in islice(drawn, self._size)}
        for lot, (entry, trace) in zip(self._lot_of_each, self._traffic(), strict=True):
            if lot in tasks:
                talk = conversation_of(entry, trace, self._tops)
                _join(tasks[lot], replace(talk, category=self._category_of(talk)))
        return list(tasks.values())

    def _queue(self, category: str, by_share: bool) -> Iterator[tuple[float, int]]:
        """Sainte-Laguë's order, in which a larger sample keeps all of a smaller one."""
        weight = self.traces[category] if by_share else 1
        return (((place + 0.5) / weight, lot) for place, lot in enumerate(self._lots[category]))


def _join(task: Task, talk: Conversation) -> None:
    """A row that is there twice is one recording. A full task still takes its first usable one."""
    has_room = len(task) < MOST_RECORDINGS or (not talk.flaw and all(each.flaw for each in task))
    if has_room and talk not in task:
        task.append(talk)
