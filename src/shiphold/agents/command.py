"""An agent that is a command."""

import errno
from collections.abc import Callable

from msgspec.structs import replace

from shiphold import values
from shiphold.agents.base import Agent
from shiphold.agents.line_pool import LinePool
from shiphold.exchange import TOO_LARGE, Outcome, Reply, Request, failed, parse_reply
from shiphold.sandbox.workspace import Finished, Workspace
from shiphold.suite.schema.agent import AgentSpec

_NOT_RUNNABLE = (errno.ENOENT, errno.ENOTDIR, errno.EACCES, errno.ENOEXEC)
_SHELL_FOUND_NO_COMMAND = 127


class CommandAgent(Agent):
    def __init__(self, spec: AgentSpec, workspace: Workspace) -> None:
        self._argv = spec.setting
        self._workspace = workspace
        self._pool = LinePool(self._argv, workspace)
        ways = {"json": self._by_json, "text": self._by_text, "jsonl": self._by_line}
        self._ask = ways[spec.io or "json"]

    async def call(self, request: Request) -> Reply:
        try:
            reply = await self._ask(request)
        except OSError as error:
            outcome = Outcome.CLI_MISSING if error.errno in _NOT_RUNNABLE else Outcome.HARNESS_ERROR
            return failed(outcome, f"cannot start `{self._argv[0]}`: {error.strerror}")
        if redirect := self._workspace.redirect:
            redirect.refuse_findings()
        return reply

    async def close(self) -> None:
        await self._pool.close()

    async def _run(self, stdin: bytes) -> Finished:
        return await self._workspace.run(self._argv, stdin)

    async def _by_json(self, request: Request) -> Reply:
        finished = await self._run(values.encode(request) + b"\n")
        return _reply_of(finished, parse_reply)

    async def _by_text(self, request: Request) -> Reply:
        finished = await self._run(values.as_text(request.input).encode())
        return _reply_of(finished, _parse_text)

    async def _by_line(self, request: Request) -> Reply:
        answer = await self._pool.ask(values.encode(request) + b"\n")
        return answer if isinstance(answer, Reply) else _reply_of(answer, parse_reply)


def _reply_of(finished: Finished, parse: Callable[[bytes], Reply]) -> Reply:
    if finished.flooded:
        return TOO_LARGE
    reply = parse(finished.stdout)
    if finished.status == 0:
        return reply
    if _reports_failure(reply, finished.stdout):
        return replace(reply, error=reply.error or finished.complaint)
    outcome = Outcome.CLI_MISSING if finished.status == _SHELL_FOUND_NO_COMMAND else Outcome.CRASHED
    return Reply(outcome=outcome, error=finished.complaint, usage=reply.usage)


def _reports_failure(reply: Reply, stdout: bytes) -> bool:
    """Whether the outcome is the command's own word, and not the parser's complaint."""
    try:
        is_failure = reply.outcome != Outcome.OK
        return is_failure and values.decode_sent(stdout)["outcome"] == reply.outcome
    except (*values.NOT_JSON, LookupError):
        return False


def _parse_text(stdout: bytes) -> Reply:
    try:
        text = stdout.decode()
    except UnicodeDecodeError as error:
        return failed(Outcome.UNPARSEABLE, f"stdout is not UTF-8 at byte {error.start}")
    output = text[:-2] if text.endswith("\r\n") else text.removesuffix("\n")
    return Reply(output) if output else failed(Outcome.NO_OUTPUT, "stdout is empty")
