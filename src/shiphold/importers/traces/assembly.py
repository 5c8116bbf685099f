"""From the steps of one trace to the trace."""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from msgspec.structs import asdict

from shiphold.exchange import Usage
from shiphold.importers.traces.conversation import conversation_of
from shiphold.importers.traces.scalars import first, text, utc
from shiphold.importers.traces.spending import known_sum, list_price, usage_of
from shiphold.importers.traces.steps import NOTHING, Step, Tree
from shiphold.records.traffic.trace import Origin, Trace

T = TypeVar("T")

LABELS = {
    "category": ("category", "intent"),
    "session": ("session_id", "gen_ai.conversation.id", "session.id", "thread_id"),
    "task": ("task_id",),
    "version": ("version", "gen_ai.agent.version", "service.version", "revision_id"),
    "release": ("release",),
    "expected": ("expected", "expected_output"),
}
"""The fields that are read from a trace's metadata, and the keys that hold them by default."""


def assemble(steps: Iterable[Step], origin: Origin, keys: Mapping[str, str] = {}) -> Trace | None:
    """None if no agent, model or tool took part. `keys` names the metadata for some `LABELS`."""
    tree = Tree(steps)
    if all(step.kind == "other" for step in tree.in_time):
        return None
    work = _work(tree)
    trunk = tree.trunk(work)
    talk, first_reply = conversation_of(work, trunk)
    start = tree.in_time[0].start
    usage, is_list_price = _usage(tree)
    inside_out = tree.top_down[::-1]  # Where steps disagree, the outer one holds.
    metadata = {key: value for step in inside_out for key, value in step.metadata.items()}
    name = text(metadata.get("trace_name")) or _name([*trunk, *tree.top_down])
    known = {"name": name, **metadata}
    label = {
        field: first(known, *([keys[field]] if field in keys else defaults))
        for field, defaults in LABELS.items()
    }
    return Trace(
        id=tree.in_time[0].trace,
        origin=origin,
        session=text(label["session"]),
        task=text(label["task"]),
        category=text(label["category"]),
        started=utc(start),
        latency_ms=_milliseconds(start, _end(tree, trunk)),
        first_reply_ms=_milliseconds(start, first_reply),
        **asdict(talk),
        tools=tuple({tool.name: tool for step in tree.in_time for tool in step.tools}.values()),
        models=_models(tree),
        usage=usage,
        is_list_price=is_list_price,
        error=_error(work, trunk),
        expected=label["expected"],
        scores={name: score for step in inside_out for name, score in step.scores.items()},
        version=text(label["version"]),
        release=text(label["release"]),
        metadata=metadata,
    )


def _name(steps: list[Step]) -> str | None:
    """An agent's name says more than that of the web request around it."""
    agents = [step for step in steps if step.kind in ("summary", "agent")]
    return next((step.name for step in (*agents, *steps) if step.name), None)


def _work(tree: Tree) -> list[Step]:
    """Each call of a model or a tool once, though several layers may have recorded it."""
    models = [step for step in tree.in_time if step.kind == "model"]
    wrappers = tree.above(step for step in models if step.output != NOTHING)
    spoken = {step.id for step in models if step.output != NOTHING} - wrappers

    def is_own(step: Step) -> bool:
        parent = tree.by_id.get(step.parent or "")
        if step.kind == "tool":
            return not (parent and parent.kind == "tool" and parent.name == step.name)
        return step.kind == "model" and step.id not in wrappers and step.parent not in spoken

    return list(filter(is_own, tree.in_time))


def _models(tree: Tree) -> tuple[str, ...]:
    """The innermost layer knows best which model answered."""
    named = [step for step in tree.in_time if step.model and step.kind != "tool"]
    wrappers = tree.above(named)
    return tuple(dict.fromkeys(s.model for s in named if s.model and s.id not in wrappers))


def _usage(tree: Tree) -> tuple[Usage, bool]:
    counts = _counted_once(tree, lambda step: step.tokens)
    has_costs = any(step.cost_usd is not None for step in tree.in_time)
    recorded = known_sum(_counted_once(tree, lambda step: step.cost_usd)) if has_costs else None
    cost = known_sum(_counted_once(tree, _cost)) if recorded is None else recorded
    tokens = [] if None in counts else list(filter(None, counts))
    return usage_of(tokens, cost), recorded is None and cost is not None


def _cost(step: Step) -> float | None:
    return list_price(step.model, step.tokens) if step.cost_usd is None else step.cost_usd


def _counted_once(tree: Tree, figure_of: Callable[[Step], T | None]) -> list[T | None]:
    """A parent repeats its children's figures, so its own counts only where they lack theirs.

    None stands for a call that has no figure. One that failed is taken to have cost nothing.
    """
    found: dict[str, list[T | None]] = {}
    for step in reversed(tree.top_down):
        figures = [figure for child in tree.children[step.id] for figure in found.pop(child.id)]
        if step.kind != "summary" and (not figures or None in figures):
            if (own := figure_of(step)) is not None:
                figures = [own]
            elif step.tokens or (step.kind == "model" and not step.error):
                figures = [None]
        found[step.id] = figures
    figures = [figure for each in found.values() for figure in each]
    summary = figure_of(tree.top_down[0]) if tree.top_down[0].kind == "summary" else None
    return [summary] if summary is not None and (not figures or None in figures) else figures


def _end(tree: Tree, trunk: list[Step]) -> float | None:
    if any(step.end is None and step.kind != "summary" for step in trunk[:2]):
        return None
    return max((step.end for step in tree.in_time if step.end), default=None)


def _milliseconds(start: float | None, end: float | None) -> float | None:
    return round((end - start) * 1000, 3) if start and end and end >= start else None


def _error(work: list[Step], trunk: list[Step]) -> str | None:
    """The whole failed if a step around it all did, or if nothing came after a failed model."""
    last = [step for step in work[-1:] if step.kind == "model"]
    around = [step for step in reversed(trunk) if step.kind != "tool"]
    return next((step.error for step in (*around, *last) if step.error), None)
