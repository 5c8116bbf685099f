"""promptfoo's output, as `.json` or `.jsonl`. Each pair of prompt and provider is a variant."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct, field, to_builtins
from msgspec.structs import replace

from shiphold.exchange import Amount, Outcome, Tokens, Usage
from shiphold.formats.json_stream import read_parts
from shiphold.formats.json_text import JSON_LINES
from shiphold.importers.logs.log import Format, Log, Trial, digest, outcome_of_error, typed

_OPENED = frozenset({"$", "$.results", "$.results.results", "$.config", "$.config.tests"})
_ERROR = 2
_FATAL_STATUSES = (401, 403, 404, 501)
"""promptfoo abandons a run at these, and then writes what it has as if that were all."""
_OPEN_ENDED = "may be of an interrupted run, since promptfoo's JSON Lines do not mark their end"
_AS_JSON = "run promptfoo to its end with --output results.json, and give that file"
_LONGEST_LABEL = 40


class _Assertion(Struct):
    type: Any = None
    value: Any = None
    threshold: Any = None
    weight: Any = None
    transform: Any = None
    members: Any = field(default=None, name="assert")


class _Test(Struct):
    description: str | None = None
    vars: Any = None
    threshold: Any = None
    assertions: list[_Assertion] | None = field(default=None, name="assert")


class _Grading(Struct, rename="camel"):
    passed: bool = field(name="pass")
    metadata: dict[str, Any] | None = None
    component_results: "list[_Grading | None] | None" = None

    def failures(self) -> Iterator["_Grading"]:
        for part in filter(None, self.component_results or ()):
            if part.component_results:
                yield from part.failures()
            elif not part.passed:
                yield part


class _Details(Struct, rename="camel"):
    cache_read_input_tokens: Tokens | None = None


class _Tokens(Struct, rename="camel"):
    prompt: Tokens | None = None
    completion: Tokens | None = None
    cached: Tokens | None = None
    completion_details: _Details = field(default_factory=_Details)


class _Response(Struct, rename="camel"):
    output: Any = None
    error: Any = None
    cached: bool | None = None
    token_usage: _Tokens | None = None
    metadata: Any = None

    @property
    def status(self) -> object:
        http = self.metadata.get("http") if isinstance(self.metadata, dict) else None
        return http.get("status") if isinstance(http, dict) else None


class _Named(Struct):
    id: str = ""
    label: str | None = None


class _Result(Struct, rename="camel"):
    prompt_idx: int
    test_idx: int
    success: bool
    provider: _Named
    prompt: _Named
    test_case: _Test
    repeat_group_id: str | None = None
    failure_reason: int = 0
    error: str | None = None
    response: _Response | None = None
    grading_result: _Grading | None = None
    score: float | None = None
    named_scores: dict[str, float | None] | None = None
    latency_ms: Amount | None = None
    cost: Amount | None = None


class _Stats(Struct):
    successes: int = 0
    failures: int = 0
    errors: int = 0


class _Row(Struct, frozen=True):
    """A trial whose variant and case can be named only once all the others are known."""

    trial: Trial
    column: int
    prompt: str
    group: str
    status: object


def _read(path: Path) -> Iterator[Log]:
    rows, stats, is_lines = [], _Stats(), path.suffix.lower() in JSON_LINES
    for place, part in read_parts(path, () if is_lines else _OPENED):
        if place in ("$", "$.results.results[]", "$.results[]"):
            if isinstance(part.value, dict) and "testCase" not in part.value:
                raise part.refuse("this result names no test. Run it with a current promptfoo")
            rows.append(_row(typed(part, _Result)))
        elif place in ("$.results.stats", "$.stats"):
            stats = typed(part, _Stats)
    rows.sort(key=lambda row: (row.column, row.trial.order))
    planned = stats.successes + stats.failures + stats.errors
    fatal = next((row.status for row in rows if row.status in _FATAL_STATUSES), None)
    ending = f"is of a run that promptfoo abandoned at an HTTP {fatal}" if fatal else None
    trials = list(_named(rows))
    log = Log(path=path, trials=trials, planned=planned, ending=ending, checks_cover_scores=True)
    yield replace(log, ending=ending or _OPEN_ENDED, remedy=_AS_JSON) if is_lines else log


def _row(result: _Result) -> _Row:
    test, response = result.test_case, result.response or _Response()
    checks, scores = _checks(result), {"score": result.score, **(result.named_scores or {})}
    trial = Trial(
        variant=result.provider.label or result.provider.id,
        case=test.description or "",
        input=digest(test.vars),
        expected=digest(to_builtins(test.assertions), test.threshold),
        order=result.test_idx,
        outcome=_outcome(result, response),
        checks=checks,
        scores={} if None in checks.values() else scores,  # a grader that broke is scored 0
        is_cached=bool(response.cached),
        latency_ms=result.latency_ms,
        usage=_usage(response.token_usage or _Tokens(), result.cost),
    )
    group = result.repeat_group_id or digest(trial.case, trial.input, trial.expected)
    return _Row(trial, result.prompt_idx, result.prompt.label or "", group, response.status)


def _outcome(result: _Result, response: _Response) -> Outcome:
    """An error that came after a good answer belongs to the checks."""
    is_answered = response.output is not None and not response.error
    if is_answered or _is_graded(result):
        return Outcome.OK
    return outcome_of_error(result.error or "No output")


def _is_graded(result: _Result) -> bool:
    grading = result.grading_result
    return result.failure_reason != _ERROR and bool(grading and grading.component_results)


def _checks(result: _Result) -> dict[str, bool | None]:
    """promptfoo passes a test that has no assertions, and fails one whose grader broke."""
    if not (_is_graded(result) and result.grading_result):
        return {"success": None}
    erred = [(part.metadata or {}).get("graderError") for part in result.grading_result.failures()]
    if result.success or not any(erred):
        return {"success": result.success}
    return {"success": None} if all(erred) else {"success": False, "grader": None}


def _usage(tokens: _Tokens, cost: float | None) -> Usage:
    """promptfoo writes 0 for what it does not know."""
    if not (tokens.prompt or tokens.completion):
        return Usage(cost_usd=cost or None)
    cached = tokens.completion_details.cache_read_input_tokens or tokens.cached or 0
    return Usage(max((tokens.prompt or 0) - cached, 0), cached, tokens.completion, cost or None)


def _named(rows: list[_Row]) -> Iterator[Trial]:
    variants = _variant_names({row.column: row for row in reversed(rows)})
    tests = {row.group: row.trial for row in reversed(rows)}
    contents = defaultdict(set)
    for test in tests.values():
        contents[test.case].add((test.input, test.expected))
    for row in rows:
        test = tests[row.group]
        is_unique = test.case and len(contents[test.case]) == 1
        case = (
            test.case if is_unique else f"{test.case} {digest(test.input, test.expected)}".strip()
        )
        variant = variants[row.column]
        yield replace(
            row.trial, variant=variant, case=case, input=test.input, expected=test.expected
        )


def _variant_names(columns: dict[int, _Row]) -> dict[int, str]:
    """The provider, with the prompt's label or else the column's number where it takes that."""
    providers = Counter(row.trial.variant for row in columns.values())
    pairs = Counter((row.trial.variant, row.prompt) for row in columns.values())

    def name(column: int, provider: str, label: str) -> str:
        if providers[provider] == 1:
            return provider
        is_fit = 0 < len(label) <= _LONGEST_LABEL and label.isprintable() and "{{" not in label
        return f"{provider} {label if is_fit and pairs[provider, label] == 1 else f'#{column + 1}'}"

    return {at: name(at, row.trial.variant, row.prompt) for at, row in columns.items()}


_SIGNS = frozenset(
    {"$.evalId", "$.results.table", "$.results.results[].promptIdx", "$.results[].promptIdx"}
)
FORMAT = Format("promptfoo", _SIGNS | {"$.promptIdx"}, _read, _OPENED)
