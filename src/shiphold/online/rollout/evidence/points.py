"""The measurements in an OTLP export request, and the reasons for those that cannot be read."""

from collections import Counter
from collections.abc import Iterable
from hashlib import blake2b
from typing import Any, NamedTuple

from shiphold.client.otlp import EXPERIMENT, LARGEST, LONGEST_NAME, UNIT, VARIANT
from shiphold.online.rollout.schema import Source
from shiphold.wording import clip

MOST_AHEAD_NANOS, MOST_COUNTED = 600 * 10**9, 2**40
_VARIANTS = {"baseline": "baseline", "control": "baseline", "candidate": "candidate"}
_DELTA, _CUMULATIVE = 1, 2
_NO_RECORDED_VALUE = 1
_KINDS = {
    ("sum", _DELTA): "counter",
    ("sum", _CUMULATIVE): "running_counter",
    ("histogram", _DELTA): "values",
    ("histogram", _CUMULATIVE): "running_values",
}


class Point(NamedTuple):
    """A row of `table.sql`."""

    experiment: str
    source: Source
    metric: str
    kind: str
    unit_name: str
    variant: str
    series: int
    time: int
    total: float
    measured: int
    received: int


class _Unreadable(Exception):
    pass


class Batch:
    """`request` is the protobuf message, or its likeness from `otlp_json`."""

    def __init__(self, request: Any, source: Source, now_nanos: int) -> None:
        self.points: list[Point] = []
        self.refused: Counter[str] = Counter()
        self._source, self._now = source, now_nanos
        for group in request.resource_metrics:
            resource = _attributes(group.resource.attributes)
            for scoped in group.scope_metrics:
                origin = sorted(resource.items()), scoped.scope.name
                scope = sorted(_attributes(scoped.scope.attributes).items())
                for metric in scoped.metrics:
                    self._add(metric, _hash((origin, scope)), "telemetry.sdk.name" in resource)

    def _add(self, metric: Any, origin: int, is_from_sdk: bool) -> None:
        if (instrument := metric.WhichOneof("data")) is None:
            return
        data, name = getattr(metric, instrument), metric.name
        kind = self._kind(instrument, data, is_from_sdk)
        read = _spread if instrument.endswith("histogram") else _number
        for point in data.data_points:
            try:
                if kind is None:
                    raise _Unreadable(_WANTED[self._source])
                if not point.flags & _NO_RECORDED_VALUE:
                    self.points.append(self._point(point, name, kind, origin, *read(point)))
            except _Unreadable as problem:
                self.refused[f"{clip(name, 80)!r} {problem}"] += 1

    def _kind(self, instrument: str, data: Any, is_from_sdk: bool) -> str | None:
        if instrument == "gauge":
            return "held_value" if is_from_sdk and self._source == "gateway" else "values"
        if self._source == "eval" or instrument == "summary":
            return None
        if instrument == "sum" and not data.is_monotonic:
            return None
        return _KINDS.get((instrument.removeprefix("exponential_"), data.aggregation_temporality))

    def _point(
        self, point: Any, name: str, kind: str, origin: int, total: float, count: int
    ) -> Point:
        attributes, time = _attributes(point.attributes), point.time_unix_nano
        experiment, unit = _text(attributes, EXPERIMENT), _text(attributes, UNIT)
        if not 0 < time <= self._now + MOST_AHEAD_NANOS:
            raise _Unreadable("has no time, or one over 10 minutes ahead. Check the sender's clock")
        if not abs(total) <= LARGEST or count > MOST_COUNTED:
            raise _Unreadable("has a value that is NaN, infinite or too large")
        if not 0 < len(name) <= LONGEST_NAME:
            raise _Unreadable(f"needs a name of 1 to {LONGEST_NAME} characters")
        # A process that restarts counts from 0 again, under a new start time.
        start = point.start_time_unix_nano if kind.startswith("running") else None
        if start == 0:
            raise _Unreadable("is cumulative and has no start time, so a restart would go unseen")
        series = _hash((origin, start, sorted(attributes.items())))
        variant = self._variant(attributes.get(VARIANT))
        about = experiment, self._source, name, kind, unit, variant
        return Point(*about, series, time, total, count, self._now)

    def _variant(self, given: str | None) -> str:
        if given is None and self._source == "eval":
            return "difference"
        if given not in _VARIANTS:
            raise _Unreadable(f"needs the attribute {VARIANT}: baseline or candidate")
        return _VARIANTS[given]


_WANTED = {
    "gateway": "is no gauge, and no counter or histogram with a temporality",
    "eval": "came with the eval token, which takes gauges only",
}


def _number(point: Any) -> tuple[float, int]:
    if (field := point.WhichOneof("value")) is None:
        raise _Unreadable("has no value")
    return float(getattr(point, field)), 1


def _spread(point: Any) -> tuple[float, int]:
    if point.count and not point.HasField("sum"):
        raise _Unreadable("is a histogram with no sum")
    return point.sum or 0.0, point.count


def _attributes(pairs: Iterable[Any]) -> dict[str, str]:
    return {pair.key: pair.value.string_value or _as_text(pair.value) for pair in pairs}


def _as_text(value: Any) -> str:
    field = value.WhichOneof("value")
    return str(getattr(value, field)) if field else ""


def _text(attributes: dict[str, str], key: str) -> str:
    if not 0 < len(text := attributes.get(key, "")) <= LONGEST_NAME:
        raise _Unreadable(f"needs the attribute {key}, of 1 to {LONGEST_NAME} characters")
    return text


def _hash(value: object) -> int:
    return int.from_bytes(blake2b(repr(value).encode(), digest_size=8).digest())
