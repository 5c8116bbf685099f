"""What every tool's log is turned into."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from shiphold import values
from shiphold.exchange import Outcome, Usage, outcome_of_status
from shiphold.formats.documents import Document
from shiphold.suite.convert import convert

T = TypeVar("T")

_STATUS = re.compile(
    r"(?:Error code:|API error:?|HTTP|status_code:|(?:,|call failed with) status|Rate limited:"
    r"|Internal Server Error:) ([45]\d\d)\b"
)
_SIGNS = {
    Outcome.HARNESS_ERROR: r"^Cancelled(Error)?\b|^Aborted: |^Evaluation (exceeded max|paused)",
    Outcome.RATE_LIMITED: r"\bRateLimitError\b|\bThrottlingException\b|\bRate limit exceeded\b",
    Outcome.AUTH_ERROR: r"\b(Authentication|PermissionDenied)Error\b|\bAPI key is not set\b",
    Outcome.PROVIDER_ERROR: (
        r"(APIConnection|InternalServer|Overloaded|ServiceUnavailable)Error"
        r"|TypeError: fetch failed\b|^API call error: Connection error"
    ),
    Outcome.TIMEOUT: r"Timeout(Error|Exception)?[:( )]|\btimed out\b",
    Outcome.BUDGET_EXCEEDED: r"^UsageLimitExceeded\b",
    Outcome.NO_OUTPUT: r"^No output$",
}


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
    """How the run ended, unless it is known to have ended well."""
    remedy: str = "run it to its end"
    lower_is_better: frozenset[str] = frozenset()
    checks_cover_scores: bool = False


class Format(Struct, frozen=True):
    tool: str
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


def outcome_of_error(message: str) -> Outcome:
    """Logs keep only an error's text. In doubt it is a crash, which counts against the agent."""
    headline = message[:500].partition("\n")[0]
    if found := _STATUS.search(headline):
        status = int(found[1])
        is_bad_request = status < 500 and outcome_of_status(status) is Outcome.PROVIDER_ERROR
        return Outcome.CRASHED if is_bad_request else outcome_of_status(status)
    named = (outcome for outcome, sign in _SIGNS.items() if re.search(sign, headline))
    return next(named, Outcome.CRASHED)
