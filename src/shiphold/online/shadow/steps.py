"""Each pair boiled down to a few numbers, so that a file of any size can be read."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from sys import intern

import msgspec
from msgspec import Struct

from shiphold import values
from shiphold.errors import InputError
from shiphold.llm.wire import Answer
from shiphold.online.shadow.pairs import Pair, Side
from shiphold.online.shadow.prompts import MEND, Place, calls_in
from shiphold.online.shadow.replies import answers_of, calls_as_json, has_invalid_call

_LOOK_BACK = 4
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
    is_empty: bool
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


class _Production:
    """What production did at each step, which the later requests of its session show."""

    def __init__(self) -> None:
        self.done: dict[int, Action] = {}
        self._leads: dict[int, tuple[int, Action]] = {}
        """By a hash of their JSON, which each later request repeats."""

    def note(self, pair: Pair) -> int:
        """Returns the lead of the pair's own step."""
        depths = range(len(pair.prompt.steps))
        own, action = self._lead(pair, len(depths))
        for depth in reversed(depths[-1 - _LOOK_BACK :]) if pair.prompt.is_whole else ():
            lead, before = self._lead(pair, depth)
            if lead in self.done:
                break
            self.done[lead], action = action, before
        return own

    def _lead(self, pair: Pair, depth: int) -> tuple[int, Action]:
        """A hash of what was said, since clients move cache marks, and the step before."""
        written = hash(values.encode((pair.session, depth, pair.prompt.lead(depth))))
        if written not in self._leads:
            said = pair.prompt.said_before(depth)
            lead = hash(values.encode((pair.session, depth, said)))
            self._leads[written] = lead, _action(calls_as_json(calls_in(said)))
        return self._leads[written]


def read_steps(pairs: Iterable[Pair]) -> dict[str, Experiment]:
    experiments: dict[str, Experiment] = defaultdict(Experiment)
    production = _Production()
    for pair in pairs:
        try:
            step = _step(pair, production)
        except values.NOT_JSON as error:
            raise InputError(f"this pair cannot be read: {error}. {MEND}", *pair.place) from None
        experiment = experiments[pair.experiment]
        first = experiment.steps.setdefault((step.session, step.id), step)
        experiment.repeated += first is not step
    for experiment in experiments.values():
        for step in experiment.steps.values():
            step.production = step.production or production.done.get(step.lead)
    return dict(sorted(experiments.items()))


def _step(pair: Pair, production: _Production) -> Step:
    (old, new), prompt = answers_of(pair), pair.prompt
    return Step(
        pair.place,
        pair.id,
        intern(pair.session),
        pair.time,
        len(prompt.steps) if prompt.is_whole else None,
        _move(pair.sides[0], old, prompt.tools),
        _move(pair.sides[1], new, prompt.tools),
        None if pair.production is None else _action(calls_as_json(pair.production)),
        production.note(pair) if pair.production is None else 0,
    )


def _move(side: Side, answer: Answer, offered: bytes) -> Move:
    tokens = side.output_tokens
    if tokens is None and answer.tokens:
        tokens = answer.tokens.output
    if answer.error:
        return Move(None, intern(str(answer.error)), None, False, side.latency_ms, tokens)
    calls = calls_as_json(answer.tool_calls)
    is_invalid = has_invalid_call(calls, values.encode(side.tools) if side.tools else offered)
    is_empty = not (answer.tool_calls or answer.text.strip())
    return Move(_action(calls), None, is_invalid, is_empty, side.latency_ms, tokens)


def _number(written: str) -> float:
    """With 2.0 as 2."""
    return int(number) if (number := float(written)).is_integer() else number


@lru_cache(256)
def _action(calls: bytes) -> Action:
    if not (made := _decode_calls(calls)):
        return Action()
    tools, whole = sorted(name for name, _ in made), sorted(map(values.fingerprint, made))
    return Action(hash(tuple(tools)), hash(tuple(whole)))


_decode_calls = msgspec.json.Decoder(float_hook=_number).decode
