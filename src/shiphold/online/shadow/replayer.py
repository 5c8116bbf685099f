"""Puts recorded steps to both variants, within the suite's limits, and writes the pairs."""

from collections.abc import Iterator
from datetime import UTC, datetime

from msgspec import UNSET, Struct
from msgspec.structs import replace

from shiphold import values
from shiphold.exchange import UNMEASURED, ToolCall
from shiphold.judges.purse import Purse
from shiphold.llm.wire import Json
from shiphold.online.shadow.callers import LASTING, REFUSALS, Called, Caller
from shiphold.online.shadow.pairs import FORMAT, PairFile, Row
from shiphold.online.shadow.prompts import with_parsed_args
from shiphold.records.traffic.trace import Message, Trace
from shiphold.suite.schema.suite_file import Settings
from shiphold.wording import clip

_NO_PRICE = "`max_cost_usd` is set, but the models' cost is unknown. Set `max_agent_calls` instead"


class Recorded(Struct, frozen=True):
    """A step that production took, and all that came before it."""

    id: str
    trace: Trace
    prefix: tuple[Message, ...]
    done: Message


def steps_in(trace: Trace, experiment: str) -> Iterator[Recorded]:
    messages = (*trace.history, *trace.messages)
    for place, message in enumerate(messages):
        prefix = messages[:place]
        is_own = message.role == "assistant" and place >= len(trace.history)
        if is_own and any(each.role == "user" for each in prefix):
            id = values.fingerprint((experiment, trace.session, trace.id, prefix))
            yield Recorded(id, trace, prefix, message)


class Replayer:
    def __init__(
        self, experiment: str, callers: list[Caller], file: PairFile, settings: Settings
    ) -> None:
        self.conditions = values.fingerprint([caller.conditions for caller in callers])
        self.written = self.errored = self.calls = 0
        self.cost_usd: float | None = 0.0
        self.stop: str | None = None
        self.has_pairs = False
        self._experiment, self._callers, self._file = experiment, callers, file
        self._settings, self._purse = settings, Purse(settings.max_cost_usd)
        self._held: list[Row[Json]] = []
        """Pairs with a failed call. A streak of them is an outage, and no finding."""
        self._failure = ""

    async def replay(self, step: Recorded) -> None:
        async with self._purse.admitting() as is_admitted:
            if not is_admitted:
                self._halt(_NO_PRICE if self._purse.is_blind else "`max_cost_usd` is reached")
            if not self.stop and self._take_calls(2):
                await self._pair(step)

    def finish(self) -> None:
        if self._held and not self.has_pairs:
            self._halt(self._failure)
        if not self.stop:
            self._write_held()

    async def _pair(self, step: Recorded) -> None:
        queries = [caller.query(step.trace, step.prefix) for caller in self._callers]
        first = int(step.id, 16) % 2  # whichever goes second may find the prefix cached
        called = {
            side: await self._callers[side].call(queries[side], lambda: self._take_calls(1))
            for side in (first, 1 - first)
        }
        self._pay([each.cost_usd for each in called.values()])
        bodies = [c.provider.body_of(q) for c, q in zip(self._callers, queries, strict=True)]
        row = self._row(step, bodies, called[0], called[1])
        if failures := [side for side, each in called.items() if self._may_be_outage(each)]:
            self._hold(row, self._callers[failures[0]].name, called[failures[0]])
            return
        if not self.stop:
            self._write_held()
        self._write(row)

    def _row(self, step: Recorded, bodies: list[Json], old: Called, new: Called) -> Row[Json]:
        wires, tools = [c.wire for c in self._callers], [body.get("tools") for body in bodies]
        return Row(
            id=step.id,
            time=datetime.now(UTC).isoformat(),
            experiment=self._experiment,
            session_id=step.trace.session or step.trace.id,
            protocol=wires[0],
            request=bodies[0],
            baseline=old.side,
            candidate=replace(
                new.side,
                protocol=UNSET if wires[0] == wires[1] else wires[1],
                tools=UNSET if tools[0] == tools[1] else tools[1],
            ),
            production=[with_parsed_args(ToolCall(c.name, c.args)) for c in step.done.calls],
            conditions=self.conditions,
            format=FORMAT,
        )

    def _may_be_outage(self, called: Called) -> bool:
        """Until one step has been answered, a refusal may be of the suite's settings."""
        is_refusal = self.has_pairs and called.side.status in REFUSALS
        return called.outcome in UNMEASURED and not is_refusal

    def _hold(self, row: Row[Json], variant: str, called: Called) -> None:
        self._failure = f"`{variant}` gives no answer: {clip(str(called.side.error), 300)}"
        self._held.append(row)
        if called.outcome in LASTING or len(self._held) >= self._settings.stop_after:
            self._halt(self._failure)

    def _write_held(self) -> None:
        while self._held:
            self._write(self._held.pop())

    def _write(self, row: Row[Json]) -> None:
        self._file.add(row)
        self.written += 1
        self.has_pairs = True
        self.errored += any(side and side.error for side in (row.baseline, row.candidate))

    def _take_calls(self, calls: int) -> bool:
        if (most := self._settings.max_agent_calls) and self.calls + calls > most:
            self._halt("`max_agent_calls` is reached")
            return False
        self.calls += calls
        return True

    def _pay(self, costs: list[float | None]) -> None:
        cost = None if None in costs else sum(filter(None, costs))
        self._purse.settle(cost, is_answered=bool(cost))
        self.cost_usd = None if cost is None or self.cost_usd is None else self.cost_usd + cost

    def _halt(self, cause: str) -> None:
        self.stop = self.stop or cause
