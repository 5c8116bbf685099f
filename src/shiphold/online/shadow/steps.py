"""Each pair boiled down to a few numbers, so that a file of any size can be read."""

from collections.abc import Iterable, Sequence
from sys import intern
from typing import Any

from msgspec import Struct

from shiphold import values
from shiphold.errors import InputError
from shiphold.exchange import ToolCall
from shiphold.llm.wire import Answer
from shiphold.online.shadow.pairs import Pair, Side
from shiphold.online.shadow.prompts import MEND, Place
from shiphold.online.shadow.replies import answers_of, has_invalid_call

LOOK_BACK = 4
"""How many steps of a session may be missing before the request that shows what production did."""


class Action(Struct, frozen=True, gc=False):
    """Hashes of a step's calls, in any order. Both are 0 for a step that only speaks."""

    tools: int = 0
    calls: int = 0


class Move(Struct, frozen=True, gc=False):
    """What one side did. It has an `action` or an `error`."""

    action: Action | None
    error: str | None
    is_invalid: bool | None
    latency_ms: float | None
    output_tokens: float | None


class Step(Struct, gc=False):
    place: Place
    id: str
    session: str
    time: float | None
    depth: int | None
    """How many steps the model had taken before."""
    baseline: Move
    candidate: Move
    production: Action | None
    lead: int
    """A hash of what led to it."""

    @property
    def is_answered(self) -> bool:
        return self.baseline.error is None and self.candidate.error is None


class Experiment(Struct):
    steps: dict[tuple[str, str], Step] = {}
    """By session and id."""
    repeated: int = 0


_SPEAKS = Action()


def read_steps(pairs: Iterable[Pair]) -> dict[str, Experiment]:
    experiments: dict[str, Experiment] = {}
    done: dict[int, Action] = {}
    for pair in pairs:
        try:
            step = _step(pair)
            if pair.production is None and pair.prompt.is_whole:
                _note_earlier_steps(pair, done)
        except values.NOT_JSON as error:
            raise InputError(f"this pair cannot be read: {error}. {MEND}", *pair.place) from None
        experiment = experiments.setdefault(pair.experiment, Experiment())
        experiment.repeated += (
            experiment.steps.setdefault((step.session, step.id), step) is not step
        )
    for experiment in experiments.values():
        for step in experiment.steps.values():
            step.production = step.production or done.get(step.lead)
    return dict(sorted(experiments.items()))


def _step(pair: Pair) -> Step:
    answers, depth = answers_of(pair), len(pair.prompt.steps)
    moves = (_move(*each, pair.prompt.tools) for each in zip(pair.sides, answers, strict=True))
    return Step(
        pair.place,
        pair.id,
        intern(pair.session),
        pair.time,
        depth if pair.prompt.is_whole else None,
        next(moves),
        next(moves),
        None if pair.production is None else _action(pair.production),
        _lead(pair, depth) if pair.production is None else 0,
    )


def _move(side: Side, answer: Answer, offered: bytes) -> Move:
    tokens = side.output_tokens
    if tokens is None and answer.tokens:
        tokens = answer.tokens.output
    if answer.error:
        return Move(None, intern(str(answer.error)), None, side.latency_ms, tokens)
    tools = values.encode(side.tools) if side.tools else offered
    is_invalid = has_invalid_call(answer.tool_calls, tools)
    return Move(_action(answer.tool_calls), None, is_invalid, side.latency_ms, tokens)


def _note_earlier_steps(pair: Pair, done: dict[int, Action]) -> None:
    """A request holds what production did before it, wherever in the file those steps are."""
    for depth in reversed(range(len(pair.prompt.steps))[-1 - LOOK_BACK :]):
        if (lead := _lead(pair, depth)) in done:
            break
        done[lead] = _action(pair.prompt.calls_at(depth))


def _lead(pair: Pair, depth: int) -> int:
    """Of what was said and not of its JSON, since clients move cache marks between requests."""
    return hash((pair.session, depth, values.encode(pair.prompt.said_before(depth))))


def _action(calls: Sequence[ToolCall]) -> Action:
    if not calls:
        return _SPEAKS
    whole = sorted(values.fingerprint((call.name, _plain(call.args))) for call in calls)
    return Action(hash(tuple(sorted(call.name for call in calls))), hash(tuple(whole)))


def _plain(value: Any) -> Any:
    """With 2.0 as 2."""
    if type(value) is dict:
        return {key: _plain(each) for key, each in value.items()}
    if type(value) is list:
        return [_plain(each) for each in value]
    return int(value) if type(value) is float and value.is_integer() else value
