"""A pydantic-evals report, as `EvaluationReportAdapter.dump_json` writes it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from shiphold.exchange import Amount, Usage
from shiphold.formats.json_stream import read_parts
from shiphold.importers.logs.log import (
    Format,
    Log,
    Trial,
    digest,
    milliseconds,
    outcome_of_error,
    typed,
)

_OPENED = frozenset({"$", "$.cases", "$.failures"})
_SIGNS = frozenset({"$.cases[].assertions", "$.failures[].error_message"})


class _Assertion(Struct):
    value: bool


class _Score(Struct):
    value: float | None


class _Evaluator(Struct):
    name: str


class _Metrics(Struct):
    input_tokens: Amount | None = None
    cache_read_tokens: Amount = 0
    cache_read: Amount = field(default=0, name="cache_read.input_tokens")
    output_tokens: Amount | None = None
    cost: Amount | None = None


class _Asked(Struct, kw_only=True):
    name: str
    inputs: Any
    expected_output: Any = None
    source_case_name: str | None = None


class _Case(_Asked, kw_only=True):
    assertions: dict[str, _Assertion]
    scores: dict[str, _Score] = {}
    evaluator_failures: list[_Evaluator] = []
    metrics: _Metrics = field(default_factory=_Metrics)
    task_duration: Amount | None = None


class _Failure(_Asked, kw_only=True):
    error_message: str


def _read(path: Path) -> Iterator[Log]:
    trials, variant, task = [], path.stem, ""
    for place, part in read_parts(path, _OPENED):
        if place == "$.cases[]":
            trials.append(_answered(typed(part, _Case)))
        elif place == "$.failures[]":
            failure = typed(part, _Failure)
            trials.append(replace(_trial(failure), outcome=outcome_of_error(failure.error_message)))
        elif place == "$.name":
            variant = typed(part, str) or variant
        elif place == "$.dataset_name" and part.value:
            task = typed(part, str)
    yield Log(path=path, task=task, trials=[replace(t, variant=variant) for t in trials])


def _trial(asked: _Asked) -> Trial:
    case = asked.source_case_name or asked.name
    expected = digest(asked.expected_output)
    return Trial(variant="", case=case, input=digest(asked.inputs), expected=expected)


def _answered(case: _Case) -> Trial:
    erred = dict.fromkeys(evaluator.name for evaluator in case.evaluator_failures)
    verdicts = {name: assertion.value for name, assertion in case.assertions.items()}
    return replace(
        _trial(case),
        checks={**verdicts, **{f"{name} (raised)": None for name in erred}},
        scores={name: score.value for name, score in case.scores.items()},
        latency_ms=milliseconds(case.task_duration),
        usage=_usage(case.metrics),
    )


def _usage(metrics: _Metrics) -> Usage:
    output = None if metrics.output_tokens is None else int(metrics.output_tokens)
    if metrics.input_tokens is None:
        return Usage(tokens_output=output, cost_usd=metrics.cost)
    cached = int(metrics.cache_read or metrics.cache_read_tokens)
    return Usage(max(int(metrics.input_tokens) - cached, 0), cached, output, metrics.cost)


FORMAT = Format("pydantic-evals", _SIGNS, _read, _OPENED)
