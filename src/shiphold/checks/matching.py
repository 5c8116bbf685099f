"""Comparing JSON values: where one departs from what was expected, and how two differ."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

from msgspec import UNSET, DecodeError, Struct

from shiphold import values
from shiphold.checks.base import brief

Steps = tuple[str, ...]


class Mismatch(Struct, frozen=True):
    """The first place where a value is not as expected. A side that is absent is UNSET."""

    steps: Steps
    expected: Any
    actual: Any

    def inside(self, step: str) -> "Mismatch":
        return Mismatch((step, *self.steps), self.expected, self.actual)

    def describe(self, start: Steps = ()) -> str:
        expected = "to be absent" if self.expected is UNSET else brief(self.expected)
        actual = "nothing" if self.actual is UNSET else values.show(self.actual)
        return f"expected {place((*start, *self.steps))}{expected}, got {actual}"


def mismatch(expected: Any, actual: Any, subset: bool = True) -> Mismatch | None:
    """Match mappings by key, lists item by item, and the rest by equality.

    As a `subset`, a mapping may have more keys than those expected.
    """
    kind = type(expected)
    if kind is dict and type(actual) is dict:
        return _mismatch_by_key(expected, actual, subset)
    if kind is list and type(actual) is list and len(expected) == len(actual):
        return _mismatch_by_index(expected, actual, subset)
    if expected == actual and (kind is bool) is (type(actual) is bool):
        return None
    if kind is values.Untyped and not isinstance(actual, str):
        return mismatch(expected.spelt, actual)
    return Mismatch((), expected, actual)


def _mismatch_by_key(
    expected: dict[str, Any], actual: dict[str, Any], subset: bool
) -> Mismatch | None:
    for key, part in expected.items():
        if found := mismatch(part, actual.get(key, UNSET), subset):
            return found.inside(key)
    if subset or len(actual) == len(expected):
        return None
    extra = next(key for key in actual if key not in expected)
    return Mismatch((extra,), UNSET, actual[extra])


def _mismatch_by_index(expected: list[Any], actual: list[Any], subset: bool) -> Mismatch | None:
    for index, part in enumerate(expected):
        if found := mismatch(part, actual[index], subset):
            return found.inside(str(index))
    return None


def parsed(value: Any) -> Any:
    """What a text holds if that is JSON. Any other value stays as it is."""
    try:
        return values.decode_sent(value) if type(value) is str else value
    except DecodeError:
        return value


def shaped_like(expected: Any, actual: Any) -> Any:
    """`actual`, parsed if it is text where a mapping or a list is expected."""
    return parsed(actual) if type(actual) is str and type(expected) in (dict, list) else actual


class Change(Struct, frozen=True):
    steps: Steps
    kind: Literal["added", "removed", "changed"]

    def is_under(self, pattern: Sequence[str]) -> bool:
        """Whether it lies at or below a path, in which `*` stands for any one step."""
        pairs = zip(pattern, self.steps, strict=False)
        return len(pattern) <= len(self.steps) and all(want in ("*", step) for want, step in pairs)


def changes(before: Any, after: Any, steps: Steps = ()) -> Iterator[Change]:
    """The deepest places at which two values differ. Lists are compared by position."""
    if type(before) is type(after) and type(before) in (dict, list):
        if values.encode(before) == values.encode(after):  # far quicker than a walk
            return
        old, new = _parts(before), _parts(after)
        for step in old | new:
            yield from changes(old.get(step, UNSET), new.get(step, UNSET), (*steps, step))
    elif mismatch(before, after):
        kind: Any = "added" if before is UNSET else "removed" if after is UNSET else "changed"
        yield Change(steps, kind)


def _parts(value: dict[str, Any] | list[Any]) -> dict[str, Any]:
    return value if isinstance(value, dict) else {str(i): item for i, item in enumerate(value)}


def dotted(steps: Steps) -> str:
    """A path for a message. A key that would read as several steps, or as none, is quoted."""
    return ".".join(values.show(step) if "." in step or not step else step for step in steps)


def place(steps: Steps) -> str:
    """The path as a word in a sentence, or nothing for the whole value."""
    return f"{dotted(steps)} " if steps else ""
