"""The conversation that the steps of a trace add up to."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, takewhile
from typing import Any, TypeGuard

from msgspec import Struct

from shiphold import values
from shiphold.importers.traces.messages import Result, Said, said_by, said_in
from shiphold.importers.traces.steps import NOTHING, Step
from shiphold.importers.traces.transcript import Transcript, without_system
from shiphold.records.traffic.trace import Message, RecordedCall, Role

_TURNS = ("user", "assistant", "tool")


class Conversation(Struct, frozen=True, kw_only=True):
    """These fields of a `Trace`."""

    system: str | None
    history: tuple[Message, ...]
    messages: tuple[Message, ...]
    input: Any
    output: Any


class _ModelCall(Struct, frozen=True):
    step: Step
    system: str | None
    prompt: list[Said]
    """At least from the model's last message on."""
    reply: list[Said]
    text: str


def conversation_of(work: list[Step], trunk: list[Step]) -> tuple[Conversation, float | None]:
    """With the time of the first reply.

    `work` is the calls of models and tools, in time. `trunk` is the steps around them all.
    """
    calls = {step.id: _model_call(step) for step in work if step.kind == "model"}
    thread = _main_thread(list(calls.values()))
    outer = [step for step in trunk if step.kind not in ("model", "tool")]
    given = next((values.decode(step.input) for step in outer if step.input != NOTHING), None)
    returned = next((values.decode(step.output) for step in outer if step.output != NOTHING), None)
    asked, answered = _spoken(given, "user"), _spoken(returned, "assistant")
    system, history, opening = _opening(asked, thread, list(calls.values()))

    transcript = Transcript(opening)
    follow_ups = {} if given else _follow_ups(thread)
    for step in work:
        if call := calls.get(step.id):
            transcript.add([*_new_results(call.prompt), *follow_ups.get(step.id, ()), *call.reply])
        else:
            transcript.ran(_tool_call(step))
    transcript.add(_ending(answered, asked, transcript.messages()))
    talk = Conversation(
        system=system,
        history=history,
        messages=transcript.messages(),
        input=None if asked else given,
        output=None if answered else returned,
    )
    return talk, next((c.step.first_token or c.step.end for c in thread if c.text), None)


def _model_call(step: Step) -> _ModelCall:
    prompt = said_by("user", _without_earlier_turns(values.decode(step.input)))
    reply = said_by("assistant", values.decode(step.output))
    systems = dict.fromkeys(each.text for each in (*prompt, *reply) if _is(each, "system"))
    prompt = [each for each in prompt if not _is(each, "system")]
    reply = [each for each in reply if not (_is(each, "system") or _is(each, "user"))]
    return _ModelCall(step, "\n\n".join(systems) or None, prompt, reply, _last_text(reply))


def _without_earlier_turns(prompt: Any) -> Any:
    """Each prompt repeats the conversation, so to read them all whole takes quadratic time."""
    if type(prompt) is dict and "messages" in prompt:
        return prompt | {"messages": _without_earlier_turns(prompt["messages"])}
    if type(prompt) is not list or len(prompt) < 5:
        return prompt
    roles = [each.get("role") if type(each) is dict else None for each in prompt]
    last = max((at for at, role in enumerate(roles) if role == "assistant"), default=0)
    return [each for at, each in enumerate(prompt) if at >= last or roles[at] not in _TURNS]


def _is(said: Said, role: str) -> TypeGuard[Message]:
    return isinstance(said, Message) and said.role == role


def _main_thread(calls: list[_ModelCall]) -> list[_ModelCall]:
    """Routers, critics and helpers have their own system prompts. The commonest is the agent's."""
    systems = Counter(call.system for call in calls if call.system)
    main = max(systems, key=systems.__getitem__, default=None)
    return [call for call in calls if call.system == main]


def _spoken(value: Any, role: Role) -> list[Said]:
    """Text is a message, and data is not."""
    return said_by(role, value) if type(value) is str else said_in(value)


def _opening(
    asked: list[Said], thread: list[_ModelCall], calls: list[_ModelCall]
) -> tuple[str | None, tuple[Message, ...], tuple[Message, ...]]:
    """The system prompt, the earlier turns, and the user's message that began this trace."""
    own_system, given = without_system(asked)
    shown = Transcript(_before_own_words(thread[0], calls) if thread else ()).messages()
    history, opening = split_off_last(shown)
    if given:
        earlier, opening = split_off_last(given)
        history = earlier or (history if opening else ())
    return (thread[0].system if thread else None) or own_system, history, opening


def _before_own_words(call: _ModelCall, calls: list[_ModelCall]) -> list[Said]:
    """Its prompt, up to anything that a model wrote earlier in this trace, such as a plan."""
    earlier = [each.text for each in takewhile(lambda each: each is not call, calls) if each.text]

    def is_older(said: Said) -> bool:
        return not (_is(said, "assistant") and any(text in said.text for text in earlier))

    prompt = call.prompt
    if any(_is(said, "assistant") for said in prompt):  # Its earlier turns were left out.
        whole = said_by("user", values.decode(call.step.input))
        prompt = [said for said in whole if not _is(said, "system")]
    return list(takewhile(is_older, prompt))


def split_off_last(
    messages: tuple[Message, ...],
) -> tuple[tuple[Message, ...], tuple[Message, ...]]:
    start = len(messages) - bool(messages and messages[-1].role == "user")
    return messages[:start], messages[start:]


def _follow_ups(thread: list[_ModelCall]) -> dict[str, list[Said]]:
    """Where one trace spans several turns: the user's messages that answer the agent's last."""
    return {
        call.step.id: call.prompt[-1:]
        for last, call in pairwise(thread)
        if last.text and call.prompt[-2:-1] == last.reply[-1:] and _is(call.prompt[-1], "user")
    }


def _new_results(prompt: list[Said]) -> list[Said]:
    return list(takewhile(lambda said: isinstance(said, Result), reversed(prompt)))[::-1]


def _tool_call(step: Step) -> RecordedCall:
    args, output = values.decode(step.input), values.decode(step.output)
    wrapped = next((said for said in said_in(output) if isinstance(said, Result)), None)
    result = wrapped or Result(value=output)
    return RecordedCall(
        name=step.name or "(unnamed)",
        id=step.call_id or result.id,
        args={} if args is None else args,
        result=result.value,
        error=step.error or result.error,
    )


def _ending(answered: list[Said], asked: list[Said], so_far: tuple[Message, ...]) -> list[Said]:
    """What the application returned, as far as the steps do not show it."""
    if not any(message.role == "assistant" for message in so_far):
        return answered[len(asked) :] if answered[: len(asked)] == asked else answered
    last = _last_text(answered)
    return [Message("assistant", last)] if last and last != _last_text(so_far) else []


def _last_text(said: Sequence[Said]) -> str:
    return next((each.text for each in reversed(said) if _is(each, "assistant") and each.text), "")
