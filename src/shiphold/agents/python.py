"""An agent that is a Python function."""

from collections.abc import Mapping
from typing import Any

from shiphold import values
from shiphold.agents.base import Agent
from shiphold.errors import NotRecorded
from shiphold.exchange import (
    CURRENT,
    MAX_REPLY_BYTES,
    Outcome,
    Reply,
    Request,
    failed,
    outcome_of_status,
    parse_reply,
)
from shiphold.llm.pace import retry_after
from shiphold.sandbox.workspace import FunctionFailed, Workspace
from shiphold.suite.schema.agent import AgentSpec

_UNREACHABLE = ("APIConnectionError", "ModelConnectionError")
"""As the openai and anthropic SDKs call it, and as Pydantic AI does."""


class PythonAgent(Agent):
    def __init__(self, spec: AgentSpec, workspace: Workspace) -> None:
        self._name: str = spec.setting
        self._function = workspace.function(self._name)
        self._vetted: set[frozenset[str] | None] = set()

    def vet(self, request: Request) -> None:
        keys = frozenset(request.input) if isinstance(request.input, dict) else None
        if keys not in self._vetted:
            self._bind(request.input)
            self._vetted.add(keys)

    async def call(self, request: Request) -> Reply:
        CURRENT.set(request)
        given = request.input
        call = self._function(**given) if isinstance(given, dict) else self._function(given)
        try:
            return _reply_of(await call)
        except FunctionFailed as failure:
            return _reply_to(failure)

    def _bind(self, given: Any) -> None:
        signature = self._function.signature
        args, kwargs = ((), given) if isinstance(given, dict) else ((given,), {})
        try:
            signature.bind(*args, **kwargs)
        except TypeError as error:
            raise ValueError(
                f"`{self._name}({', '.join(signature.parameters)})` cannot take this input: "
                f"{error}. A mapping arrives as keyword arguments, and any other as one argument"
            ) from None


def _reply_of(returned: object) -> Reply:
    if type(returned) is str and returned.isascii() and len(returned) < MAX_REPLY_BYTES:
        return Reply(returned)
    try:
        data = values.encode(returned if isinstance(returned, Reply) else Reply(returned))
    except Exception as error:  # encoding calls methods of the user's objects
        return failed(Outcome.UNPARSEABLE, f"the return value is not JSON: {error}")
    return parse_reply(data)


def _reply_to(failure: FunctionFailed) -> Reply:
    """A crash, unless a fake was missing or a provider's SDK says that the provider failed."""
    error = failure.__cause__
    if isinstance(error, NotRecorded):
        return failed(Outcome.NOT_RECORDED, str(error))
    response = _part(error, "response")
    status = _part(error, "status_code") or _part(response, "status_code")
    if isinstance(status, int) and (status in (401, 403, 429) or 500 <= status < 600):
        headers = _part(response, "headers")
        wait = retry_after(headers) if isinstance(headers, Mapping) else None
        return Reply(outcome=outcome_of_status(status), error=str(failure), retry_after=wait)
    is_unreachable = any(kind.__name__ in _UNREACHABLE for kind in type(error).__mro__)
    return failed(Outcome.PROVIDER_ERROR if is_unreachable else Outcome.CRASHED, str(failure))


def _part(owner: object, name: str) -> object:
    try:
        return getattr(owner, name)
    except Exception:  # it may be a property that raises
        return None
