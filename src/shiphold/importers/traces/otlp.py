"""OTLP as JSON: from an exporter, the Collector's files, Tempo, or protobuf's own JSON."""

from base64 import b64decode
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from shiphold.importers.traces import genai, openinference
from shiphold.importers.traces.scalars import Json, first, labels, mapping, moment, text
from shiphold.importers.traces.steps import Step

_ENVELOPES = ("resourceSpans", "resource_spans", "batches")
_OTHER_SIGNALS = ("resourceLogs", "resourceMetrics")
_SCOPES = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans")
_FAILED = (2, "STATUS_CODE_ERROR")
_PLUMBING = (
    *("llm.", "input.", "output.", "tool.", "embedding.", "retrieval.", "openinference."),
    *("gen_ai.prompt", "gen_ai.completion", "gen_ai.input", "gen_ai.output", "gen_ai.tool."),
    *("gen_ai.usage", "gen_ai.re", "gen_ai.system", "gen_ai.op", "gcp.vertex.", "metadata"),
    *("http.", "url.", "net", "server.", "client.", "user_agent.", "telemetry.", "process."),
)
"""Attributes that say nothing of a trace as a whole."""


def recognises(record: Json) -> bool:
    return not _document(record).keys().isdisjoint((*_ENVELOPES, *_OTHER_SIGNALS))


def steps_in(record: Json) -> Iterator[Step]:
    if (resources := first(_document(record), *_ENVELOPES)) is None and not recognises(record):
        raise KeyError("resourceSpans")
    for resource in resources or ():
        shared = _labels(_attributes(resource.get("resource") or {}))
        for scope in first(resource, *_SCOPES) or ():
            for span in scope.get("spans") or ():
                yield _step(span, shared)


def _document(record: Json) -> Json:
    """Tempo's second API and Jaeger's third wrap it."""
    return mapping(first(record, "trace", "result")) or record


def _step(span: Json, shared: Json) -> Step:
    attributes = _attributes(span)
    events = [(event.get("name", ""), _attributes(event)) for event in span.get("events") or ()]
    parent = first(span, "parentSpanId", "parent_span_id")
    step = Step(
        trace=_hex(first(span, "traceId", "trace_id") or span["traceId"]),
        id=_hex(first(span, "spanId", "span_id") or span["spanId"]),
        parent=parent and _hex(parent),
        name=text(span.get("name")),
        start=moment(first(span, "startTimeUnixNano", "start_time_unix_nano")),
        end=moment(first(span, "endTimeUnixNano", "end_time_unix_nano")),
        error=_error(span.get("status") or {}, attributes, dict(events).get("exception", {})),
        metadata=shared | _labels(attributes),
    )
    if "openinference.span.kind" in attributes:
        return replace(step, **openinference.fields(step, attributes))
    return replace(step, **genai.fields(step, attributes, events))


def _hex(id: str) -> str:
    """OTLP writes ids in hex, and protobuf's JSON in base64."""
    return b64decode(id).hex() if id.endswith("=") else id.lower()


def _error(status: Json, attributes: Json, exception: Json) -> str | None:
    if status.get("code") not in _FAILED and "error.type" not in attributes:
        return None
    cause = first(exception, "exception.message", "exception.type") or attributes.get("error.type")
    return text(status.get("message") or cause) or "error"


def _labels(attributes: Json) -> Json:
    own = {key: value for key, value in attributes.items() if not key.startswith(_PLUMBING)}
    return labels(own | mapping(attributes.get("metadata"))) if attributes else {}


def _attributes(holder: Json, key: str = "attributes") -> Json:
    return {pair["key"]: _value(pair.get("value") or {}) for pair in holder.get(key) or ()}


def _value(wrapped: Json) -> Any:
    if (plain := wrapped.get("stringValue")) is not None:
        return plain
    for kind, value in wrapped.items():
        if kind.startswith("array"):
            return list(map(_value, value.get("values") or ()))
        if kind.startswith("kvlist"):
            return _attributes(value, "values")
        return int(value) if kind.startswith("int") else value
    return None
