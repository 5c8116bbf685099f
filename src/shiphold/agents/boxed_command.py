"""An agent that is a command in a sandbox."""

import os

from msgspec.structs import replace

from shiphold.agents.command import CommandAgent
from shiphold.exchange import Outcome, Reply, Request
from shiphold.sandbox.boxes.box import CURRENT_BOX, Command
from shiphold.sandbox.process import Finished
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.schema.agent import AgentSpec

SILENCE = "(no output)"


class BoxedCommand(CommandAgent):
    """With `io: jsonl` a process serves one request, since a sandbox lasts for one call."""

    def __init__(self, spec: AgentSpec, workspace: Workspace) -> None:
        self._answers_by_line = spec.io == "jsonl"
        super().__init__(replace(spec, io="json") if self._answers_by_line else spec, workspace)

    async def call(self, request: Request) -> Reply:
        reply = await super().call(request)
        # What it did to a repository is its answer.
        if reply.outcome is Outcome.NO_OUTPUT and CURRENT_BOX.get().has_repository:
            return replace(reply, output=SILENCE, outcome=Outcome.OK, error=None)
        return reply

    async def _run(self, stdin: bytes) -> Finished:
        command = replace(self._command(), stdin=stdin, keeps_stdin_open=self._answers_by_line)
        async with CURRENT_BOX.get().start(command) as running:
            return await (running.first_line() if self._answers_by_line else running.finish())

    def _command(self) -> Command:
        """It starts in the case's repository if there is one, and else in the suite's folder."""
        words = [*map(str, self._argv)]
        if redirect := self._workspace.redirect:
            words = [*map(redirect.word, words)]
        if CURRENT_BOX.get().has_repository:
            return Command([*map(self._from_anywhere, words)])
        return Command(words, folder=str(self._workspace.folder))

    def _from_anywhere(self, word: str) -> str:
        file = self._workspace.folder / word
        # Unlike Path.is_file, this takes an inline script that is too long to be a file's name.
        return str(file) if os.path.isfile(file) else word  # noqa: PTH113
