"""What the runner makes of an agent's replies, whatever kind of agent gave them."""

from itertools import chain
from typing import Any

from msgspec.structs import replace

from shiphold.exchange import Outcome, Reply, Usage

MAX_DEPTH = 200
"""Far enough below Python's recursion limit that a value can be stored, read and graded."""
TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep"
NO_USAGE = Usage()
_NESTS = {dict, list}
_NO_OUTPUT = "the agent gave no output and no tool call"


def gradable(reply: Reply) -> Reply:
    """The reply with an output that checks can read, or else with an outcome other than `ok`."""
    if type(reply.output) is str and reply.output and not reply.tool_calls:
        return reply
    parts = [part for call in reply.tool_calls or () for part in (call.args, call.result)]
    if is_too_deep(reply.output, *parts):
        error = f"the reply cannot be stored: {TOO_DEEP}"
        return replace(
            reply, output=None, tool_calls=None, outcome=Outcome.UNPARSEABLE, error=error
        )
    return _without_output(reply) if reply.output in (None, "") else reply


def is_too_deep(*json: Any, most: int = MAX_DEPTH) -> bool:
    level = list(json)
    for _ in range(most + 1):
        if _NESTS.isdisjoint(map(type, level)):
            return False
        nests = (each for each in level if type(each) in _NESTS)
        level = [*chain.from_iterable(n.values() if type(n) is dict else n for n in nests)]
    return True


def _without_output(reply: Reply) -> Reply:
    """An answer that is only a tool call has that call as its output."""
    if reply.outcome is not Outcome.OK:
        return reply
    if not reply.tool_calls:
        return replace(reply, outcome=Outcome.NO_OUTPUT, error=reply.error or _NO_OUTPUT)
    call = reply.tool_calls[-1]
    return replace(reply, output={"tool": call.name, "args": call.args})


def joined(earlier: Reply, latest: Reply) -> Reply:
    """The latest turn's answer, with the tool calls and usage of all turns."""
    reported = earlier.tool_calls is not None or latest.tool_calls is not None
    lost = latest.outcome is not Outcome.OK and latest.usage is None
    return replace(
        latest,
        tool_calls=[*(earlier.tool_calls or ()), *(latest.tool_calls or ())] if reported else None,
        usage=earlier.usage if lost else _sum(earlier.usage or NO_USAGE, latest.usage or NO_USAGE),
        scores={**(earlier.scores or {}), **(latest.scores or {})} or None,
        model_ids=sorted({*(earlier.model_ids or ()), *(latest.model_ids or ())}) or None,
        trace_id=latest.trace_id or earlier.trace_id,
    )


def _sum(a: Usage, b: Usage) -> Usage:
    """A total is known only where both parts are."""
    pairs = ((a[name], b[name]) for name in Usage.__struct_fields__)
    return Usage(*(None if x is None or y is None else x + y for x, y in pairs))
