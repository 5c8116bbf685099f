"""LangSmith's runs: whole, nested, or as the `post` and `patch` of each."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from shiphold import values
from shiphold.importers.traces.messages import definitions_in
from shiphold.importers.traces.scalars import (
    Json,
    amount,
    first,
    labels,
    mapping,
    moment,
    sequence,
    text,
    unpacked,
)
from shiphold.importers.traces.spending import tokens_in
from shiphold.importers.traces.steps import Kind, Step, packed

COLUMNS = ("run_type", "dotted_order", "parent_run_id")
_KINDS: dict[str, Kind] = {"llm": "model", "tool": "tool", "embedding": "embedding"}
_MESSAGE = "generations.0.0.message.kwargs"
_USAGES = (f"{_MESSAGE}.usage_metadata", "usage_metadata", "usage", "llm_output.token_usage")
_MODELS = ("llm_output.model_name", f"{_MESSAGE}.response_metadata.model_name", "model")
_PLUMBING = ("ls_", "langgraph_", "LANGSMITH_", "LANGCHAIN_", "checkpoint_")


def recognises(record: Json) -> bool:
    return "run_type" in record or "dotted_order" in record


def steps_in(record: Json) -> Iterator[Step]:
    step = _step(record)
    yield step
    for child in sequence(record.get("child_runs")):
        yield from steps_in({**child, "trace_id": step.trace, "parent_run_id": step.id})


def _step(run: Json) -> Step:
    """A patch has outputs and no type, so outputs are read without regard to the type."""
    extra, outputs = mapping(run.get("extra")), unpacked(run.get("outputs"))
    metadata = mapping(extra.get("metadata")) | mapping(run.get("metadata"))
    inputs, settings = unpacked(run.get("inputs")), mapping(extra.get("invocation_params"))
    kind = str(run.get("run_type") or "").lower()
    tokens = tokens_in(_at(outputs, _USAGES) or metadata.get("usage_metadata"))
    model = _at(outputs, _MODELS) if tokens else None
    if kind == "llm":
        model = model or metadata.get("ls_model_name") or first(settings, "model", "model_name")
    return Step(
        trace=_trace_id(run),
        id=str(first(run, "id", "run_id") or run["id"]),
        parent=text(run.get("parent_run_id")),
        kind=_KINDS.get(kind, "agent") if kind else "other",
        name=text(run.get("name")),
        start=moment(run.get("start_time")),
        first_token=moment(run.get("first_token_time") or _first_token(run)),
        end=moment(run.get("end_time")),
        input=packed(_unwrapped(inputs, "input")),
        output=packed(_unwrapped(outputs, "output")),
        error=text(run.get("error")) or ("error" if run.get("status") == "error" else None),
        call_id=text(extra.get("tool_call_id")),
        tools=definitions_in(settings.get("tools") or mapping(inputs).get("tools")),
        model=text(model),
        tokens=tokens or tokens_in(run),
        cost_usd=amount(run.get("total_cost")) or None,
        scores=_scores(mapping(run.get("feedback_stats"))),
        # A run's own `session_id` is its project. A conversation is named in the metadata.
        metadata=labels({k: v for k, v in metadata.items() if not k.startswith(_PLUMBING)}),
    )


def _trace_id(run: Json) -> str:
    root = str(run.get("dotted_order") or "").partition(".")[0].partition("Z")[2]
    is_root = not run.get("parent_run_id")
    return str(run.get("trace_id") or root or (run["id"] if is_root else run["trace_id"]))


def _at(value: Any, paths: tuple[str, ...]) -> Any:
    for path in paths if type(value) is dict else ():
        if path.partition(".")[0] in value:
            with suppress(LookupError):
                if found := values.pick(value, path):
                    return found
    return None


def _unwrapped(value: Any, key: str) -> Any:
    """LangSmith puts whatever is not a mapping under one key."""
    return value[key] if type(value) is dict and value.keys() == {key} else value


def _first_token(run: Json) -> Any:
    events = sequence(run.get("events"))
    return next((event.get("time") for event in events if event.get("name") == "new_token"), None)


def _scores(feedback: Json) -> dict[str, float]:
    means = {name: mapping(stats).get("avg") for name, stats in feedback.items()}
    return {name: float(mean) for name, mean in means.items() if mean is not None}
