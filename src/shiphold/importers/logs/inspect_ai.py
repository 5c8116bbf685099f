"""Inspect's logs: `.eval`, which is a zip archive, and `.json`."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from shiphold.errors import InputError
from shiphold.exchange import Amount, Outcome, Tokens, Usage
from shiphold.formats.documents import Document
from shiphold.formats.json_stream import Parts, read_parts
from shiphold.importers.logs.log import (
    Format,
    Log,
    Trial,
    digest,
    milliseconds,
    outcome_of_error,
    typed,
)

ARCHIVE = ".eval"
_OPENED = frozenset({"$", "$.samples", "$.reductions", "$.reductions[]", "$.reductions[].samples"})
_MEMBERS = re.compile(r"samples/.*\.json|header\.json|_journal/start\.json", re.DOTALL)
_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_LIMITS = {"time": Outcome.TIMEOUT, "working": Outcome.TIMEOUT}


class _Dataset(Struct):
    sample_ids: list[Any] | None = None


class _Config(Struct):
    epochs: int | None = None


class _Scorer(Struct):
    name: str
    options: Any = None


class _Spec(Struct):
    task: str
    model: str
    dataset: _Dataset
    config: _Config
    scorers: list[_Scorer] | None = None


class _Header(Struct):
    eval: _Spec
    status: str = "started"


class _Usage(Struct):
    input_tokens: Tokens = 0
    output_tokens: Tokens = 0
    input_tokens_cache_write: Tokens | None = None
    input_tokens_cache_read: Tokens | None = None
    total_cost: Amount | None = None


class _Event(Struct):
    event: str
    type: Any = None
    action: Any = None
    cache: Any = None
    output: Any = None

    @property
    def starts_scorer(self) -> bool:
        return self.type == "scorer" and (self.event == "span_begin" or self.action == "begin")


class _Message(Struct):
    role: str
    content: Any = None
    tool_calls: list[Any] | None = None


class _Score(Struct):
    value: Any = None
    reason: str | None = None


class _Error(Struct):
    message: str


class _Limit(Struct):
    type: str


class _Sample(Struct):
    id: int | str
    epoch: int
    input: str | list[_Message]
    target: str | list[str] = ""
    choices: list[str] | None = None
    messages: list[_Message] = []
    scores: dict[str, _Score] | None = None
    score: _Score | None = None
    """In place of `scores`, in the first version of the format."""
    events: list[_Event] = []
    model_usage: dict[str, _Usage] = {}
    working_time: Amount | None = None
    invalidation: Any = None
    error: _Error | None = None
    limit: _Limit | None = None


def _read(path: Path) -> Iterator[Log]:
    top, trials = {}, []
    is_archive = path.suffix.lower() == ARCHIVE
    for place, part in _unpacked(path) if is_archive else read_parts(path, _OPENED):
        if place == "$.samples[]":
            trials.append(_trial(part))
        elif place in ("$.eval", "$.status"):
            top[place.removeprefix("$.")] = part.value
    header = typed(Document(path, top, lambda _: None), _Header)
    if not trials:
        raise InputError("this log has no samples. Run Inspect without --no-log-samples", path)
    spec = header.eval
    options = {scorer.name: scorer.options for scorer in spec.scorers or () if scorer.options}
    yield Log(
        path=path,
        task=spec.task,
        trials=[
            replace(t, variant=spec.model, expected=digest(t.expected, options)) for t in trials
        ],
        planned=len(spec.dataset.sample_ids or ()) * (spec.config.epochs or 1),
        ending=None if header.status == "success" else f"has the status `{header.status}`",
    )


def _unpacked(path: Path) -> Parts:
    """The parts that the same log has in JSON. One that never ended has a start and no header."""
    from shiphold.importers.logs.archive import read_members

    for name, member in read_members(path, _MEMBERS.fullmatch):
        if re.search(r"_epoch_\d+/", name):
            message = "its samples are stored in chunks. Give the log that it was converted from"
            raise InputError(message, path)
        if name.startswith("samples/"):
            yield "$.samples[]", member
        else:
            for key, value in typed(member, dict[str, Any]).items():
                yield f"$.{key}", replace(member, value=value)


def _trial(part: Document) -> Trial:
    sample = typed(part, _Sample)
    scores = sample.scores or ({"score": sample.score} if sample.score else {})
    marks, outcome = dict(_marks(scores)), _outcome(sample)
    checks = dict(_checks(marks))
    scorers = [at for at, event in enumerate(sample.events) if event.starts_scorer]
    solving = sample.events[: min(scorers, default=None)]
    scorer_raised = bool(sample.error) and len(scorers) > len(scores)
    return Trial(
        variant="",
        case=str(sample.id),
        input=digest(_prompt(sample.input), sorted(sample.choices or ())),
        expected=digest(_target(sample)),
        order=sample.epoch,
        outcome=Outcome.OK if scorer_raised and outcome is not Outcome.HARNESS_ERROR else outcome,
        limit=_LIMITS.get(sample.limit.type, Outcome.BUDGET_EXCEEDED) if sample.limit else None,
        checks={**checks, "scorer": None} if scorer_raised else checks,
        scores={name: _number(mark) for name, mark in marks.items()},
        is_cached=any(event.cache == "read" for event in solving),
        latency_ms=milliseconds(sample.working_time),
        usage=_total(_agent_usages(sample, solving, part)),
        tool_calls=sum(len(m.tool_calls or ()) for m in sample.messages)
        if sample.messages
        else None,
    )


def _prompt(given: str | list[_Message]) -> object:
    """Without the messages' ids, which are new in every run."""
    return given if isinstance(given, str) else [(m.role, m.content) for m in given]


def _target(sample: _Sample) -> list[str]:
    """Choices may be shuffled anew in every run, so a letter is replaced by its choice."""
    choices = {chr(ord("A") + at): choice for at, choice in enumerate((sample.choices or [])[:26])}
    targets = [sample.target] if isinstance(sample.target, str) else sample.target
    return sorted(choices.get(target, target) for target in targets)


def _outcome(sample: _Sample) -> Outcome:
    if sample.invalidation or (sample.limit and sample.limit.type == "operator"):
        return Outcome.HARNESS_ERROR
    return outcome_of_error(sample.error.message) if sample.error else Outcome.OK


def _marks(scores: dict[str, _Score]) -> Iterator[tuple[str, object]]:
    for name, score in scores.items():
        is_void = score.reason in ("grader_failed", "scoring_failed")
        if isinstance(score.value, dict):
            yield from ((f"{name}.{k}", None if is_void else v) for k, v in score.value.items())
        else:
            yield name, None if is_void else score.value


def _checks(marks: dict[str, object]) -> Iterator[tuple[str, bool | None]]:
    """Only letters say that they are about right and wrong. NaN says that scoring failed."""
    for name, mark in marks.items():
        if isinstance(mark, str) and mark in _GRADES:
            yield name, mark == "C"
        elif mark is None or (isinstance(mark, float) and math.isnan(mark)):
            yield name, None


def _number(mark: Any) -> float | None:
    """Inspect takes what it cannot read for 0. Here it is unknown."""
    if isinstance(mark, str):
        mark = _GRADES.get(mark, _WORDS.get(mark.lower(), mark))
    with suppress(TypeError, ValueError, OverflowError):
        return float(mark) if math.isfinite(float(mark)) else None
    return None


class _Output(Struct):
    usage: _Usage | None = None


def _agent_usages(sample: _Sample, solving: list[_Event], part: Document) -> list[_Usage]:
    """A sample's totals include its graders, so where there were any, count call by call."""
    if all(event.event != "model" for event in sample.events[len(solving) :]):
        return list(sample.model_usage.values())
    outputs = [event.output for event in solving if event.event == "model"]
    return [each.usage for each in typed(replace(part, value=outputs), list[_Output]) if each.usage]


def _total(usages: Sequence[_Usage]) -> Usage:
    if not usages:
        return Usage()
    costs = [u.total_cost for u in usages if u.total_cost is not None]
    return Usage(
        tokens_input=sum(u.input_tokens + (u.input_tokens_cache_write or 0) for u in usages),
        tokens_cached=sum(u.input_tokens_cache_read or 0 for u in usages),
        tokens_output=sum(u.output_tokens for u in usages),
        cost_usd=sum(costs) if len(costs) == len(usages) else None,
    )


FORMAT = Format("Inspect", frozenset({"$.eval.task"}), _read, _OPENED)
