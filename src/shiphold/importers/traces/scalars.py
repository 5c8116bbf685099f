"""Values as exports write them. Each reader raises ValueError for what is not its kind."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from shiphold import values
from shiphold.records.traffic.trace import Scalar
from shiphold.wording import clip

Json = dict[str, Any]

_FIRST_SECOND, _LAST_SECOND = 2**28, 2**33
"""From 1978 to 2242: so narrow that a count of ticks fits in only one unit."""
_LONGEST_LABEL, _MOST = 200, 1e15


def first(record: Mapping[str, Any], *keys: str) -> Any:
    """The value of the first key that has one."""
    for key in keys:
        if (value := record.get(key)) is not None and value != "":
            return value
    return None


def unpacked(value: Any) -> Any:
    """The value inside JSON text, which may have been quoted more than once."""
    while type(value) is str and value.startswith(("{", "[", '"')):
        try:
            value = values.decode(value)
        except values.NOT_JSON:
            break
    return value


def mapping(value: Any) -> Json:
    if type(value) is dict or value is None:
        return value or {}
    return found if type(found := unpacked(value)) is dict else {}


def sequence(value: Any) -> list[Any]:
    return found if value and type(found := unpacked(value)) is list else []


def listed(attributes: Json, name: str, inner: str = "") -> list[Json]:
    """A list that was flattened into keys such as `name.0.role`. A prefix `inner` is dropped."""
    prefix = f"{name}."
    items: dict[int, Json] = {}
    for key, value in attributes.items():
        if key.startswith(prefix):
            index, _, rest = key[len(prefix) :].partition(".")
            if index.isdecimal():
                items.setdefault(int(index), {})[rest.removeprefix(inner)] = value
    return [items[index] for index in sorted(items)]


def text(value: Any) -> str | None:
    return None if value is None else values.as_text(value).strip() or None


def labels(record: Mapping[str, Any]) -> dict[str, Scalar]:
    """The short, plain values, by which traces can be told apart."""
    return {
        key: value
        for key, value in record.items()
        if type(value) in (int, float, bool)
        or (type(value) is str and 0 < len(value) <= _LONGEST_LABEL)
    }


def amount(value: Any) -> float | None:
    if value is None or value == "":
        return None
    if type(value) in (int, float) and 0 <= value <= _MOST:  # the usual, without the guard's cost
        return float(value)
    with suppress(TypeError, ValueError, OverflowError):
        if 0 <= (number := float(value)) <= _MOST:
            return number
    raise ValueError(f"{_shown(value)} is not a number of 0 or more")


def whole(value: Any) -> int | None:
    return None if value is None or (number := amount(value)) is None else int(number)


def moment(value: Any) -> float | None:
    """Seconds since 1970, from ISO 8601 or from a count in any unit down to nanoseconds."""
    if not value:
        return None
    with suppress(TypeError, ValueError, OverflowError):
        if type(value) is str and not value.replace(".", "", 1).isdecimal():
            when = datetime.fromisoformat(value.strip().removesuffix(" UTC").replace("/", "-"))
            return (when if when.tzinfo else when.replace(tzinfo=UTC)).timestamp()
        if not (ticks := float(value)):
            return None
        for unit in (1, 1e3, 1e6, 1e9):
            if _FIRST_SECOND < ticks / unit < _LAST_SECOND:
                return ticks / unit
    raise ValueError(
        f"{_shown(value)} is not a time, or could be two. Write it like 2027-01-31T09:30:00Z"
    )


def utc(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)


def _shown(value: Any) -> str:
    return clip(values.show(value), 60)
