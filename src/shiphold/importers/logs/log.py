"""What every tool's log is turned into."""

import json
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from shiphold import values
from shiphold.exchange import Outcome, Usage
from shiphold.formats.documents import Document
from shiphold.suite.convert import convert

T = TypeVar("T")


class Trial(Struct, frozen=True, kw_only=True, gc=False):
    variant: str
    case: str
    input: str
    """A `digest` of what the agent was given."""
    expected: str
    """A `digest` of what its answer was held against."""
    order: int = 0
    """Sorts the repeats of a case."""
    outcome: Outcome = Outcome.OK
    limit: Outcome | None = None
    """The outcome, unless it passed, of a trial that was stopped at a limit and then scored."""
    checks: Mapping[str, bool | None] = {}
    """What the tool itself calls right or wrong. None is a check that erred."""
    scores: Mapping[str, float | None] = {}
    is_cached: bool = False
    latency_ms: float | None = None
    usage: Usage = Usage()
    tool_calls: int | None = None


class Log(Struct, frozen=True, kw_only=True):
    """One run of one task."""

    path: Path
    trials: list[Trial]
    task: str = ""
    planned: int | None = None
    """How many trials the log says there should be."""
    ending: str | None = None
    """How the run ended, if not well."""
    lower_is_better: frozenset[str] = frozenset()
    checks_cover_scores: bool = False


class Format(Struct, frozen=True):
    signs: frozenset[str]
    """Keys that only this tool writes, each after its place, as in `$.eval.task`."""
    read: Callable[[Path], Iterable[Log]]
    opened: frozenset[str] = frozenset()
    """The places of its JSON that grow with the number of trials."""


def typed(document: Document, kind: type[T]) -> T:
    try:
        return convert(document, kind)
    except UnicodeError:
        raise document.refuse("a name holds half of a character. Write the log again") from None


def digest(*parts: object) -> str:
    """Through the standard encoder, which takes all that a log may hold."""
    return values.fingerprint(json.dumps(parts, sort_keys=True))


def milliseconds(seconds: float | None) -> float | None:
    return None if seconds is None else seconds * 1000
