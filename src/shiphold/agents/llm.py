"""An agent that is one model, with an optional system prompt and tools."""

from collections.abc import Iterator
from typing import Annotated, Any

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from shiphold import values
from shiphold.agents.base import Agent
from shiphold.agents.template import fill_text
from shiphold.exchange import Outcome, Reply, Request, Turn, failed
from shiphold.llm.provider import Provider
from shiphold.llm.wire import Message, Query, Role
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.schema.agent import AgentSpec, Llm
from shiphold.suite.schema.fields import Strict

OVERRIDES = frozenset({"system", "prompt", "temperature", "max_tokens"})
"""A variant's params that replace the agent's settings. The others go into the request body."""


class LlmAgent(Agent):
    def __init__(self, spec: AgentSpec, workspace: Workspace) -> None:
        assert isinstance(spec.llm, Llm)
        self._llm = spec.llm
        self._provider = Provider(spec.llm, spec.llm.wire)

    def vet(self, request: Request) -> None:
        self._provider.prepare(vetted_query(self._llm, request).model)

    async def call(self, request: Request) -> Reply:
        try:
            query = _query(self._llm, request)
        except ValueError as error:
            return failed(Outcome.HARNESS_ERROR, str(error))
        return await self._provider.ask(query)

    async def close(self) -> None:
        await self._provider.close()


def vetted_query(llm: Llm, request: Request, *, vetting: bool = True) -> Query:
    """Raises ValueError for a query that could not be sent."""
    try:
        msgspec.convert({"url": llm.url, **_overrides(request)}, Llm)
    except msgspec.ValidationError as error:
        raise ValueError(f"the variant's `params` do not fit a model: {error}") from None
    query = _query(llm, request, vetting=vetting)
    if query.params.get("stream"):
        raise ValueError("answers are read whole. Take `stream` out of `params`")
    return query


def _query(llm: Llm, request: Request, *, vetting: bool = False) -> Query:
    params = llm.params
    if request.params:
        llm = replace(llm, **_overrides(request))
        params = params | {k: v for k, v in request.params.items() if k not in OVERRIDES}
    if not (model := request.model or llm.model):
        raise ValueError("no model is named. Set `model` under `llm` or on the variant")
    return Query(
        model=model,
        messages=list(_conversation(llm, request, vetting)),
        tools=llm.tools,
        temperature=llm.temperature,
        max_tokens=llm.max_tokens,
        params=params,
    )


def _overrides(request: Request) -> dict[str, Any]:
    return {name: value for name, value in request.params.items() if name in OVERRIDES}


def _conversation(llm: Llm, request: Request, vetting: bool) -> Iterator[Message]:
    """Every message so far. Earlier ones come out as they were first sent."""
    if llm.system:
        yield Message("system", fill_text(llm.system, _at_turn(request, 0), vetting=vetting))
    for number, turn in enumerate(request.history):
        yield from _said(llm.prompt, _at_turn(request, number), vetting)
        yield _answered(turn)
    yield from _said(llm.prompt, request, vetting)


def _at_turn(request: Request, number: int) -> Request:
    if number == len(request.history):
        return request
    return replace(request, input=request.history[number].input, history=request.history[:number])


def _said(prompt: str | None, request: Request, vetting: bool) -> list[Message]:
    if prompt and not _is_plain_followup(request):
        return [Message("user", fill_text(prompt, request, vetting=vetting))]
    if isinstance(request.input, dict) and "messages" in request.input:
        return _scripted(request.input["messages"])
    return [Message("user", values.as_text(request.input))]


def _is_plain_followup(request: Request) -> bool:
    """Whether this is text after a structured input, which a prompt for that input cannot fit."""
    return isinstance(request.input, str) and not isinstance(_at_turn(request, 0).input, str)


def _answered(turn: Turn) -> Message:
    if turn.tool_calls and not isinstance(turn.output, str):
        return Message("assistant", "", turn.tool_calls)
    return Message("assistant", values.as_text(turn.output), turn.tool_calls or ())


class _Line(Strict, frozen=True):
    role: Role
    content: str | list[dict[str, Any]]

    def __post_init__(self) -> None:
        if self.role == "system" and not isinstance(self.content, str):
            raise ValueError("a system message must be text")


_Script = Annotated[list[_Line], Meta(min_length=1)]


def _scripted(messages: object) -> list[Message]:
    try:
        return [Message(line.role, line.content) for line in msgspec.convert(messages, _Script)]
    except msgspec.ValidationError as error:
        raise ValueError(
            f"`messages` is not a list of {{role, content}}: {error}. "
            'To send the input as JSON text, set `prompt: "{{input}}"`'
        ) from None
