"""An agent that is a command in a sandbox."""

import os

from msgspec.structs import replace

from shiphold.agents.command import CommandAgent
from shiphold.exchange import Outcome, Reply, Request
from shiphold.sandbox.boxes.box import CURRENT_BOX, Command
from shiphold.sandbox.process import Finished

SILENCE = "(no output)"


class BoxedCommand(CommandAgent):
    """It starts in the case's repository if there is one, and else in the suite's folder."""

    async def call(self, request: Request) -> Reply:
        reply = await super().call(request)
        # What it did to a repository is its answer.
        if reply.outcome is Outcome.NO_OUTPUT and CURRENT_BOX.get().has_repository:
            return replace(reply, output=SILENCE, outcome=Outcome.OK, error=None)
        return reply

    async def _run(self, stdin: bytes) -> Finished:
        box, words = CURRENT_BOX.get(), [*map(str, self._argv)]
        if redirect := self._workspace.redirect:
            words = [*map(redirect.word, words)]
        if box.has_repository:
            return await box.run(Command([*map(self._from_anywhere, words)], stdin))
        return await box.run(Command(words, stdin, folder=str(self._workspace.folder)))

    def _from_anywhere(self, word: str) -> str:
        file = self._workspace.folder / word
        # Unlike Path.is_file, this takes an inline script that is too long to be a file's name.
        return str(file) if os.path.isfile(file) else word  # noqa: PTH113
