"""The cases that were drafted, and the variations that a model proposed."""

import shlex
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from shiphold.drafting.drafts import Drafts, NewCase
from shiphold.render.sheet import Block, Grid, Panel, Sheet, Statement
from shiphold.wording import clip, count, dollars, some

if TYPE_CHECKING:
    from shiphold.drafting.variations import Variations

_LEFT_OUT = {
    "failed": "known to have failed, with no expected outcome",
    "no_request": "with no request",
    "no_answer": "with no answer",
    "nothing_to_check": "with only prose to check. Give the suite a `judge`, and draft again",
    "too_large": "too large or too deeply nested",
    "answer_in_input": "with `expect` or `checks` in the input, which the agent would see",
}


def sheet(drafts: Drafts) -> Sheet:
    panels: list[list[Block]] = [
        [by_category(drafts)],
        list(notes(drafts)),
        list(next_steps(drafts)),
    ]
    week = f" of {drafts.week}" if drafts.week else ""
    facts = f"{count(len(drafts.added), 'new case')} from {count(drafts.traces, 'trace')}{week}"
    return Sheet(drafts.path, facts, [Panel(None, blocks) for blocks in panels])


def next_steps(drafts: Drafts) -> Iterator[Statement]:
    if path := drafts.added and shlex.quote(drafts.path):
        yield Statement("Screen them.", next=f"shiphold cases screen {path}")
        yield Statement("Replay them.", next=f"shiphold run {path} --replay --tag drafted")


def by_category(drafts: Drafts) -> Grid:
    groups: dict[str, list[NewCase]] = defaultdict(list)
    for case in sorted(drafts.added, key=lambda case: case.category or ""):
        groups[case.category or "(not declared)"].append(case)
    header = ("category", "cases", "observed", "to confirm", "do nothing")
    return Grid([header, *((clip(name, 40), *_counts(cases)) for name, cases in groups.items())])


def _counts(cases: list[NewCase]) -> list[str]:
    observed = sum(case.is_observed for case in cases)
    idle = sum(case.do_nothing_is_right for case in cases)
    return [f"{n:,}" for n in (len(cases), observed, len(cases) - observed, idle)]


def notes(drafts: Drafts) -> Iterator[Statement]:
    if drafts.added:
        yield Statement(
            f"Wrote {count(len(drafts.added), 'case')} to {drafts.folder}. Read them and their "
            "recordings before you commit: a name or an id with no label is not found."
        )
    elif not drafts.known:
        yield Statement("No case could be drafted.", tone="open")
    if drafts.known:
        yield Statement(f"Drafted before, and left alone: {count(drafts.known, 'case')}.")
    for reason, number in drafts.left_out.items():
        yield Statement(
            f"Not used for checks: {count(number, 'conversation')} {_LEFT_OUT[reason]}."
        )
    if drafts.added and drafts.changing_tools:
        tools = some(drafts.changing_tools, 20)
        yield Statement(
            f"By their names, these tools change things: {tools}. "
            "If that is wrong, name each one that does with --changes TOOL."
        )


def variations(result: "Variations") -> Sheet:
    blocks = [
        Statement(f"{id} was not kept: {clip(why, 300)}") for id, why in result.rejected.items()
    ]
    if result.known:
        blocks.append(Statement(f"Proposed before: {count(result.known, 'variation')}."))
    if result.stopped:
        blocks.append(Statement(f"Stopped, since {result.stopped}. Run it again to carry on."))
    if result.added:
        text = f"Wrote {some(result.added)} to {result.folder}. They count once they are accepted."
        step = f"shiphold cases accept {shlex.quote(result.path)} CASE --by NAME"
        blocks.append(Statement(text, next=step))
    cost = "cost unknown" if result.cost_usd is None else dollars(result.cost_usd)
    facts = f"{count(len(result.added), 'synthetic case')}, {count(result.calls, 'call')}, {cost}"
    return Sheet(result.path, facts, [Panel(None, blocks)])
