"""YAML or JSON read as a stream of events, to find lines and to refuse hostile files.

This is slow, but it builds no values, so it is safe on any text. It runs only when the fast
parsers meet an error or a doubtful file.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from shiphold.errors import InputError
from shiphold.formats.text import MAX_BYTES
from shiphold.formats.tree import MAX_DEPTH, TOO_DEEP, Steps

MAX_ALIASED_VALUES = 1_000_000
_TOO_MANY_COPIES = (
    f"aliases copy more than {MAX_ALIASED_VALUES:,} values or {MAX_BYTES >> 20} MiB of text. "
    "Use fewer, or move what the cases share to the suite"
)
# PyYAML reads YAML 1.1, which refuses these or takes them for line breaks.
_NOT_YAML_1_1 = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_SURROGATE_ESCAPE = re.compile(r"(?<=\\u)[dD]")


@dataclass
class _Extent:
    """How much a value comes to once its aliases are copied out."""

    values: int = 1
    characters: int = 0
    depth: int = 0

    def add(self, part: "_Extent") -> None:
        self.values += part.values
        self.characters += part.characters
        self.depth = max(self.depth, part.depth + 1)


@dataclass
class _Collection:
    """A list or mapping whose end has not been reached."""

    steps: Steps
    is_mapping: bool = False
    anchor: str | None = None
    open_anchors: tuple[str, ...] = ()
    """Its own, and those of the collections around it."""
    parts: int = 0
    key: str = ""
    keys: set[str] = field(default_factory=set)
    extent: _Extent = field(default_factory=_Extent)

    def place(self, event: Any) -> Steps:
        """The steps to the part that starts with this event. A key shares those of its value."""
        self.parts += 1
        if self.at_key:
            self.key = getattr(event, "value", f"*{self.parts}")
        return (*self.steps, self.key if self.is_mapping else self.parts - 1)

    @property
    def at_key(self) -> bool:
        return self.is_mapping and self.parts % 2 == 1


def _walk(text: str) -> Iterator[tuple[Any, Steps, _Collection]]:
    """Each start of a value with its parent, and each end of a collection with that collection."""
    readable = _SURROGATE_ESCAPE.sub("0", _NOT_YAML_1_1.sub("_", text))
    stack = [_Collection(())]
    for event in yaml.parse(readable, yaml.CBaseLoader):
        if isinstance(event, yaml.NodeEvent):
            steps = stack[-1].place(event)
            yield event, steps, stack[-1]
            if isinstance(event, yaml.CollectionStartEvent):
                is_mapping = isinstance(event, yaml.MappingStartEvent)
                anchors = (*stack[-1].open_anchors, *filter(None, [event.anchor]))
                stack.append(_Collection(steps, is_mapping, event.anchor, anchors))
        elif isinstance(event, yaml.CollectionEndEvent):
            ended = stack.pop()
            stack[-1].extent.add(ended.extent)
            yield event, ended.steps, ended


def line_of(text: str, steps: Steps) -> int | None:
    """The line of the value, or of the nearest one around it. The first step is the document."""
    wanted = tuple(map(str, steps))
    line, reached = None, 0
    with suppress(yaml.YAMLError):
        for event, here, _ in _walk(text):
            if len(here) == reached + 1 and tuple(map(str, here)) == wanted[: reached + 1]:
                line, reached = event.start_mark.line + 1, reached + 1
            if len(here) < reached or reached == len(wanted):
                break
    return line


def audit(text: str, path: Path, first_line: int = 1, *, is_parsed: bool = False) -> None:
    """Refuse repeated keys, tags, false spaces, and nesting or aliases beyond the limits.

    A text that `is_parsed` as YAML 1.2 is not refused for syntax that only YAML 1.1 forbids.
    """
    anchors: dict[str | None, _Extent] = {}
    copied = _Extent(values=0)
    try:
        for event, steps, collection in _walk(text):
            extent = _measure(event, collection, anchors, copied)
            if problem := _excess(steps, extent, copied) or _misuse(event, collection):
                raise InputError(problem, path, event.start_mark.line + first_line)
    except yaml.MarkedYAMLError as error:
        if is_parsed:
            return
        line = first_line + (error.problem_mark.line if error.problem_mark else 0)
        message = f"this cannot be read ({error.problem}). Check the indentation and quotes"
        raise InputError(message, path, line) from None


def _measure(
    event: Any, collection: _Collection, anchors: dict[str | None, _Extent], copied: _Extent
) -> _Extent:
    if isinstance(event, yaml.ScalarEvent):
        extent = anchors[event.anchor] = _Extent(characters=len(event.value))
    elif isinstance(event, yaml.AliasEvent):
        extent = anchors.get(event.anchor, _Extent())
        copied.add(extent)
    else:
        if isinstance(event, yaml.CollectionEndEvent):
            anchors[collection.anchor] = collection.extent
        return _Extent()
    collection.extent.add(extent)
    return extent


def _excess(steps: Steps, extent: _Extent, copied: _Extent) -> str | None:
    if len(steps) + extent.depth > MAX_DEPTH + 1:
        return TOO_DEEP
    if copied.values > MAX_ALIASED_VALUES or copied.characters > MAX_BYTES:
        return _TOO_MANY_COPIES
    return None


def _misuse(event: Any, parent: _Collection) -> str | None:
    if getattr(event, "tag", None):
        return "YAML tags, which start with `!`, are not supported. Put text in quotes"
    if isinstance(event, yaml.AliasEvent) and event.anchor in parent.open_anchors:
        return f"`*{event.anchor}` is inside the value that it copies. Move it out"
    if not isinstance(event, yaml.ScalarEvent):
        return None
    if not event.style and re.match(r"[\w-]+:\xa0", event.value):
        return "a no-break space follows the colon. Type a plain space, or put the text in quotes"
    if parent.at_key:
        if parent.key in parent.keys:
            return f"the key `{parent.key}` is given twice. Remove one"
        parent.keys.add(parent.key)
    return None
