"""OTLP's JSON, with the names and methods of its protobuf classes, so that one reader takes both.

Protobuf's own JSON parser is slow, and takes OTLP's hex ids for base64. What is not named here,
such as exemplars with their ids, is skipped.
"""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, field

_Unsigned = Annotated[int, Meta(ge=0)]


class _Message(msgspec.Struct, rename="camel", gc=False):
    def HasField(self, name: str) -> bool:
        return getattr(self, name) is not None

    def WhichOneof(self, _: str) -> str | None:
        for name in self.__struct_fields__:
            if getattr(self, name) is not None and name in _MEMBERS:
                return name
        return None


class _Value(_Message):
    string_value: str | None = None
    int_value: int | None = None
    bool_value: bool | None = None
    double_value: float | None = None
    array_value: Any = None
    kvlist_value: Any = None
    bytes_value: str | None = None


class _Attribute(_Message):
    key: str = ""
    value: _Value = field(default_factory=_Value)


class _Point(_Message):
    as_double: float | None = None
    as_int: int | None = None
    attributes: list[_Attribute] = []
    start_time_unix_nano: _Unsigned = 0
    time_unix_nano: _Unsigned = 0
    count: _Unsigned = 0
    sum: float | None = None
    flags: int = 0


class _Data(_Message):
    data_points: list[_Point] = []
    aggregation_temporality: int = 0
    is_monotonic: bool = False


class _Metric(_Message):
    name: str = ""
    gauge: _Data | None = None
    sum: _Data | None = None
    histogram: _Data | None = None
    exponential_histogram: _Data | None = None
    summary: _Data | None = None


class _Origin(_Message):
    name: str = ""
    attributes: list[_Attribute] = []


class _ScopeMetrics(_Message):
    scope: _Origin = field(default_factory=_Origin)
    metrics: list[_Metric] = []


class _ResourceMetrics(_Message):
    resource: _Origin = field(default_factory=_Origin)
    scope_metrics: list[_ScopeMetrics] = []


class _Request(_Message):
    resource_metrics: list[_ResourceMetrics] = []


_MEMBERS = {"as_double", "as_int", *_Value.__struct_fields__, *_Metric.__struct_fields__[1:]}
# Not strict, because 64-bit integers, NaN and the infinities come as text.
_decode = msgspec.json.Decoder(_Request, strict=False).decode


def decode(body: bytes) -> _Request:
    try:
        return _decode(body)
    except msgspec.ValidationError:  # in protobuf's JSON any field may be null, for its default
        return msgspec.convert(_without_nulls(msgspec.json.decode(body)), _Request, strict=False)


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(each) for key, each in value.items() if each is not None}
    return [*map(_without_nulls, value)] if isinstance(value, list) else value
