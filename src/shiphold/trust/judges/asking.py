"""Puts items to judges, all on one loop and within the suite's limits on calls and cost."""

import asyncio
from collections.abc import Iterator, Sequence
from statistics import fmean

from msgspec import Struct

from shiphold.errors import InputError, ShipholdError
from shiphold.judges.bound import BoundJudge
from shiphold.judges.judgement import Judgement
from shiphold.judges.panel import Panel
from shiphold.judges.parts import Parts
from shiphold.records.manifest import JudgeInfo
from shiphold.sandbox.loop import for_each, run_to_end, unless_interrupted
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.judges import Judge
from shiphold.suite.loaded import Suite

Turn = tuple[str, int]
"""An item's id and a session."""


class Task(Struct, frozen=True):
    judge: Judge
    items: dict[Turn, Parts]


class Replies(Struct, frozen=True):
    info: JudgeInfo
    is_probabilistic: bool
    judgements: dict[Turn, Judgement]


class Spend(Struct, frozen=True):
    calls: int
    """Made just now. The cache answered the rest."""
    spent_usd: float | None
    cost_per_judgement_usd: float | None


def spend_of(judgements: Sequence[Judgement]) -> Spend:
    spent = [each.spent_usd for each in judgements]
    costs = [each.cost_usd for each in judgements if each.error is None]
    return Spend(
        calls=sum(each.calls for each in judgements),
        spent_usd=None if None in spent else sum(filter(None, spent), 0.0),
        cost_per_judgement_usd=None if None in costs or not costs else fmean(c or 0 for c in costs),
    )


def ask(suite: Suite, tasks: dict[str, Task], *, scores_only: bool = False) -> dict[str, Replies]:
    with Workspace(suite.folder) as workspace:
        panel = Panel(workspace, suite.settings, suite.secret_sources(), scores_only=scores_only)
        bound = {name: bind(panel, task.judge) for name, task in tasks.items()}
        replies = {name: Replies(b.info, b.is_probabilistic, {}) for name, b in bound.items()}

        async def put(job: tuple[str, Turn]) -> None:
            name, turn = job
            judgement = await bound[name].judge(tasks[name].items[turn], session=turn[1])
            replies[name].judgements[turn] = judgement

        async def put_all(interrupts: asyncio.Event) -> None:
            work = for_each(_jobs(tasks), put, suite.settings.concurrency)
            try:
                await unless_interrupted(work, interrupts)
            finally:
                await panel.close()
            if interrupts.is_set():
                raise ShipholdError("interrupted. The verdicts so far are cached")

        run_to_end(put_all)
    return replies


def _jobs(tasks: dict[str, Task]) -> Iterator[tuple[str, Turn]]:
    return ((name, turn) for name, task in tasks.items() for turn in task.items)


def bind(panel: Panel, judge: Judge) -> BoundJudge:
    try:
        return panel.bind(judge)
    except ValueError as error:
        raise InputError(str(error)) from None
