"""Langfuse: a trace with its observations, or traces, observations and scores apart."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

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
    whole,
)
from shiphold.importers.traces.spending import split_tokens
from shiphold.importers.traces.steps import Kind, Step, packed
from shiphold.llm.wire import TokenCounts

COLUMNS = ("traceid", "trace_id", "starttime", "start_time", "projectid", "project_id")
_KINDS: dict[str, Kind] = {"GENERATION": "model", "TOOL": "tool", "EMBEDDING": "embedding"}
_TYPES = {*_KINDS, "SPAN", "EVENT", "AGENT", "CHAIN", "RETRIEVER", "EVALUATOR", "GUARDRAIL"}
_LABELS = {"sessionid": "session_id", "userid": "user_id", "tracename": "trace_name"}
_LABELS |= {key: key for key in ("version", "release", "environment")}


def recognises(record: Json) -> bool:
    record = _spelt_alike(record)
    if "traceid" in record or "datatype" in record:
        return str(record.get("type")) in _TYPES or {"value", "name", "source"} <= record.keys()
    is_trace = "timestamp" in record and bool(record.keys() & {"bookmarked", "htmlpath"})
    return is_trace or "observations" in record or {"projectid", "release"} <= record.keys()


def steps_in(record: Json) -> Iterator[Step]:
    record = _spelt_alike(record)
    if "starttime" in record and "type" in record:
        yield _observation(record)
    elif "traceid" in record or "datatype" in record:
        yield from _score(record)
    else:
        trace = _spelt_alike(mapping(record.get("trace"))) or record
        if "id" in trace or "observations" not in record:
            yield _summary(trace)
        for key in ("observations", "scores"):
            for part in sequence(record.get(key) or trace.get(key)):
                if type(part) is dict:  # A list of traces gives only their ids.
                    yield from steps_in({"traceId": trace.get("id"), **part})


def _spelt_alike(record: Json) -> Json:
    """The API writes `traceId`, and the scheduled export `trace_id`."""
    return dict(zip(_plain_names(tuple(record)), record.values(), strict=True))


@lru_cache(maxsize=256)
def _plain_names(keys: tuple[str, ...]) -> list[str]:
    return [key.replace("_", "").lower() for key in keys]


def _summary(trace: Json) -> Step:
    trace = {key: value for key, value in trace.items() if value != -1}  # Not asked for in a list.
    start, seconds = moment(trace.get("timestamp")), amount(trace.get("latency"))
    return Step(
        trace=str(trace["id"]),
        id="",
        kind="summary",
        name=text(trace.get("name")),
        start=start,
        end=start + seconds if start and seconds else None,
        input=packed(unpacked(trace.get("input"))),
        output=packed(unpacked(trace.get("output"))),
        tokens=_tokens(trace),
        cost_usd=amount(trace.get("totalcost")) or None,
        metadata=_labels(trace),
    )


def _observation(seen: Json) -> Step:
    kind = _KINDS.get(seen["type"], "agent")
    given, output = unpacked(seen.get("input")), unpacked(seen.get("output"))
    attributes = mapping(mapping(seen.get("metadata")).get("attributes"))
    cost = first(seen, "totalcost", "calculatedtotalcost")
    failed = seen.get("level") == "ERROR"
    return Step(
        trace=str(seen["traceid"] or seen["id"]),
        id=str(seen["id"]),
        parent=text(seen.get("parentobservationid")),
        kind=kind,
        name=text(first(attributes, "gen_ai.tool.name", "tool.name") or seen.get("name")),
        start=moment(seen["starttime"]),
        first_token=moment(seen.get("completionstarttime")),
        end=moment(seen["starttime"] if seen["type"] == "EVENT" else seen.get("endtime")),
        input=packed(given),
        output=packed(output),
        error=(text(seen.get("statusmessage")) or "error") if failed else None,
        call_id=text(attributes.get("gen_ai.tool.call.id")),
        tools=definitions_in(_tools(given, output, attributes)) if kind == "model" else (),
        model=text(first(seen, "model", "providedmodelname")),
        tokens=_tokens(seen),
        cost_usd=amount(cost) or amount(mapping(seen.get("costdetails")).get("total")) or None,
        metadata=_labels(seen),
    )


def _tools(given: Any, output: Any, attributes: Json) -> Any:
    return (
        mapping(given).get("tools")
        or mapping(output).get("tools")
        or attributes.get("gen_ai.tool.definitions")
        or mapping(attributes.get("model_request_parameters")).get("function_tools")
    )


def _score(score: Json) -> Iterator[Step]:
    """A category has no number, and a score of a whole session has no trace."""
    subject, value = _spelt_alike(mapping(score.get("subject"))), first(score, "value")
    named = subject.get("id" if subject.get("kind") == "trace" else "traceid")
    trace = text(score.get("traceid") or named)
    if trace and value is not None and score.get("datatype") in (None, "NUMERIC", "BOOLEAN"):
        scores = {str(score["name"]): float(value)}
        yield Step(trace=trace, id=f"score {score.get('id') or score['name']}", scores=scores)


def _labels(record: Json) -> Json:
    own = {label: record.get(key) for key, label in _LABELS.items()}
    return labels(mapping(record.get("metadata"))) | labels(own)


def _tokens(record: Json) -> TokenCounts | None:
    """Buckets named for the input or the output add up, unless the total shows that they do not."""
    if not (usage := mapping(record.get("usagedetails")) or mapping(record.get("usage"))):
        return None
    counts = {
        key: whole(value) or 0
        for key, value in usage.items()
        if key.lower().startswith(("input", "output", "prompt", "completion", "cache", "total"))
        and "cost" not in key.lower()
    }
    prompt = first(counts, "input", "input_tokens", "prompt_tokens", "promptTokens")
    output = first(counts, "output", "output_tokens", "completion_tokens", "completionTokens")
    if (prompt or 0) + (output or 0) != counts.get("total"):
        prompt = sum(n for key, n in counts.items() if "input" in key) or prompt
        output = sum(n for key, n in counts.items() if "output" in key) or output
    return split_tokens(
        prompt,
        0 if record.get("type") == "EMBEDDING" else output,
        next((n for key, n in counts.items() if "cache_read" in key or "cached" in key), None),
        sum(n for key, n in counts.items() if "cache_creat" in key or "cache_write" in key) or None,
    )
