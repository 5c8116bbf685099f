"""An agent behind an HTTP endpoint, which speaks shiphold's JSON or is mapped to it."""

from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from shiphold import values
from shiphold.agents.base import Agent
from shiphold.agents.template import fill
from shiphold.exchange import (
    Outcome,
    Reply,
    Request,
    ToolCall,
    Usage,
    failed,
    outcome_of_status,
    parse_reply,
)
from shiphold.llm.client import Client, Response
from shiphold.llm.route import route_to
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.schema.agent import AgentSpec, HttpApi
from shiphold.wording import clip, some, suggest

_OWN_STATUSES = {
    # The server is the agent, so retrying its internal errors would hide a candidate's bugs.
    500: Outcome.CRASHED,
    404: Outcome.PROVIDER_ERROR,
}

_REPLY_KEYS = (
    *Reply.__struct_fields__,
    *(f"usage.{name}" for name in Usage.__struct_fields__),
    *(f"tool_calls.{name}" for name in ToolCall.__struct_fields__),
)


class HttpAgent(Agent):
    def __init__(self, spec: AgentSpec, workspace: Workspace) -> None:
        api = spec.endpoint
        assert isinstance(api, HttpApi)
        self._body = api.body
        self._map = None if api.reply is None else _ReplyMap(api.reply)
        self._client = Client(route_to(api))

    def vet(self, request: Request) -> None:
        fill(self._body, request, vetting=True)

    async def call(self, request: Request) -> Reply:
        try:
            payload = request if self._body is None else fill(self._body, request)
        except ValueError as error:
            return failed(Outcome.HARNESS_ERROR, str(error))
        return await self._client.post(payload, self._read)

    async def close(self) -> None:
        await self._client.close()

    def _read(self, response: Response) -> Reply:
        if not response.ok:
            outcome = _OWN_STATUSES.get(response.status) or outcome_of_status(response.status)
            return self._declared_failure(response) or response.refusal(outcome)
        if self._map is None or not response.body.strip():
            return _explained(parse_reply(response.body), response.body)
        try:
            return self._map.read(response)
        except values.NOT_JSON as error:
            cause = f"the response does not fit `reply` ({error}): {response.text}"
            return failed(Outcome.UNPARSEABLE, cause)

    def _declared_failure(self, response: Response) -> Reply | None:
        """The reply in the body, if there is one and it says how the attempt failed."""
        try:
            if self._map is None:
                reply = msgspec.json.decode(response.body, type=Reply)
            else:
                reply = self._map.read(response)
        except values.NOT_JSON:
            return None
        return None if reply.outcome is Outcome.OK else reply


def _explained(reply: Reply, body: bytes) -> Reply:
    """A response with no answer most likely has it under a key of its own."""
    if reply.output is not None or reply.tool_calls or reply.outcome is not Outcome.OK:
        return reply
    keys = msgspec.json.decode(body, type=dict[str, msgspec.Raw])
    if reply.error or "output" in keys or not keys:
        return reply
    found = clip(some(list(keys), 10), 200)
    error = f"no `output` among the response's keys: {found}. Map it with `reply: {{output: KEY}}`"
    return replace(reply, outcome=Outcome.NO_OUTPUT, error=error)


class _ReplyMap:
    """Where each field of a reply is in an API's response."""

    def __init__(self, paths: Mapping[str, str]) -> None:
        _check_keys(paths)
        self._paths = {k: path for k, path in paths.items() if not k.startswith("tool_calls.")}
        self._call_paths = {
            name: paths.get(f"tool_calls.{name}", name) for name in ToolCall.__struct_fields__
        }

    def read(self, response: Response) -> Reply:
        """Raises one of `values.NOT_JSON` when the response does not fit."""
        fields = _gather(self._document(response), self._paths)
        reply = msgspec.convert(self._shaped(fields), Reply, strict=False)
        if "output" not in fields and reply.outcome is Outcome.OK:
            raise ValueError(f"it has nothing at `{self._paths['output']}`")
        return reply

    def _document(self, response: Response) -> Any:
        if self._paths["output"] != ".":
            return values.decode(response.body)
        try:
            document = values.decode(response.body)
        except values.NOT_JSON:
            return response.text
        # An answer sent as text must not change type because it happens to read `42`.
        sent_as_text = response.headers.get("content-type", "").startswith("text/")
        return response.text if sent_as_text and not isinstance(document, dict | list) else document

    def _shaped(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        """The fields in the form that a reply has them."""
        shaped: dict[str, Any] = {}
        for key, value in fields.items():
            group, _, name = key.partition(".")
            if value is not None and name:
                shaped.setdefault(group, {})[name] = value
            elif value is not None:
                shaped[key] = self._adapted(key, value)
        return shaped

    def _adapted(self, key: str, value: Any) -> Any:
        if key in ("error", "trace_id"):
            return values.as_text(value)
        if key == "model_ids" and isinstance(value, str):
            return [value]
        if key == "tool_calls" and isinstance(value, list):
            return [self._call(item) for item in value]
        return value

    def _call(self, item: Any) -> dict[str, Any]:
        call = _gather(item, self._call_paths)
        # Arguments that went unread would let a forbidden call pass for a harmless one.
        if "args" not in call and isinstance(item, dict) and len(item) > len(call):
            path = self._call_paths["args"]
            raise ValueError(f"a tool call has nothing at `{path}`; set `tool_calls.args`")
        if isinstance(call.get("args"), str):
            call["args"] = values.decode_sent(call["args"] or "{}")
        return call


def _check_keys(paths: Mapping[str, str]) -> None:
    for key in paths:
        group, _, name = key.partition(".")
        if key not in _REPLY_KEYS and not (group == "scores" and name):
            raise ValueError(f"`reply` has the unknown key `{key}`. {suggest(key, _REPLY_KEYS)}")
        if group == "tool_calls" and group not in paths:
            raise ValueError(f"`{key}` is a path inside each call, so `reply` needs `tool_calls`")
        if group != "tool_calls" and name and group in paths:
            raise ValueError(f"`reply` has both `{group}` and `{key}`. Keep one")
    if "output" not in paths:
        raise ValueError('`reply` needs `output`: its path in the response, or "." for all of it')


def _gather(document: Any, paths: Mapping[str, str]) -> dict[str, Any]:
    """What is at each path, leaving out the paths that lead nowhere."""
    found = {}
    for key, path in paths.items():
        try:
            found[key] = document if path == "." else values.pick(document, path)
        except LookupError:
            continue
    return found
