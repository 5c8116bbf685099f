"""Has judges score a seeded sample of each period's traces."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from shiphold.exchange import Turn
from shiphold.judges.parts import Parts
from shiphold.online.judges import is_calibrated, shown
from shiphold.online.monitor.readings import Reading
from shiphold.online.monitor.series import Series
from shiphold.online.traffic import traces_of
from shiphold.records.manifest import JudgeInfo
from shiphold.records.traffic.trace import Trace
from shiphold.suite.judges import Judge
from shiphold.suite.loaded import Suite
from shiphold.trust.judges.asking import Replies, Task, ask, spend_of


class Scoring(Struct, frozen=True, kw_only=True):
    info: JudgeInfo
    calibrated: bool
    judged: int
    errors: int
    first_error: str | None
    calls: int
    cost_usd: float | None


def drawn(periods: Iterable[Sequence[Reading]], most: int) -> Iterator[int]:
    """The places of a sample of each period's answered traces."""
    for readings in periods:
        answered = (reading for reading in readings if reading.can_be_judged)
        yield from (each.place for each in sorted(answered, key=lambda each: each.lot)[:most])


def score(
    suite: Suite,
    exports: Sequence[Path],
    judges: dict[str, Judge],
    sample: set[int],
    readings: Sequence[Reading],
) -> Iterator[tuple[Series, Scoring]]:
    if not (judges and sample):
        return
    traces = enumerate(traces_of(suite, exports))
    items = {(str(place), 0): _parts(trace) for place, trace in traces if place in sample}
    tasks = {name: Task(judge, items) for name, judge in judges.items()}
    for name, replies in ask(suite, tasks, scores_only=True).items():
        scores = {int(place): each.score for (place, _), each in replies.judgements.items()}
        values = np.array([scores.get(reading.place) for reading in readings], float)
        yield Series(name, "share", "down", values), _scoring(suite, replies)


def _scoring(suite: Suite, replies: Replies) -> Scoring:
    judgements = list(replies.judgements.values())
    errors, spend = [each.error for each in judgements if each.error], spend_of(judgements)
    return Scoring(
        info=replies.info,
        calibrated=is_calibrated(suite, replies.info, (each.model for each in judgements)),
        judged=len(judgements) - len(errors),
        errors=len(errors),
        first_error=next(iter(errors), None),
        calls=spend.calls,
        cost_usd=spend.spent_usd,
    )


def _parts(trace: Trace) -> Parts:
    """Its last answer, after all that came before."""
    turns = replace(trace, messages=trace.history + trace.messages).turns()
    *earlier, last = turns or [Turn("", "")]
    asked = [*earlier, Turn(last.input, None)] if trace.input is None else [Turn(trace.input, None)]
    calls = [call.as_tool_call() for call in trace.calls()]
    return shown(asked, last.output if trace.output is None else trace.output, calls)
