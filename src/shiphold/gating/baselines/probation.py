"""Watches the calls of a baseline from git, for signs that its checkout lacks something."""

import re
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from shiphold.agents.base import Agent
from shiphold.errors import InputError
from shiphold.exchange import Outcome, Reply, Request
from shiphold.records.privacy.secrets import Secrets
from shiphold.wording import clip

_BROKEN = (Outcome.CRASHED, Outcome.NO_OUTPUT, Outcome.UNPARSEABLE)

HOW_TO_BUILD = (
    "A baseline runs in a checkout of its commit. Build what it lacks with `against.setup`, "
    "or name files to take from the working tree in `against.share`"
)


class Probation(Agent):
    """Refuses a baseline that its checkout breaks, beside which any candidate would look good."""

    def __init__(self, agent: Agent, calls: int, missing: Sequence[str], secrets: Secrets) -> None:
        self._agent = agent
        self._first_calls = self._to_fail = calls
        self._missing = missing
        self._secrets = secrets
        self._numbers = count()

    async def call(self, request: Request) -> Reply:
        is_early = next(self._numbers) < self._first_calls
        reply = await self._agent.call(request)
        if reply.outcome is Outcome.CLI_MISSING:
            raise self._refusal(request, reply, "cannot be started")
        if reply.outcome in _BROKEN:
            self._to_fail -= is_early
            words = re.findall(r"[\w.-]+", reply.error or "")
            if name := next((name for name in self._missing if Path(name).name in words), None):
                raise self._refusal(request, reply, f"lacks `{name}`, which is not in the checkout")
            if not self._to_fail:
                raise self._refusal(request, reply, "failed each of its first calls")
        return reply

    async def close(self) -> None:
        await self._agent.close()

    def _refusal(self, request: Request, reply: Reply, what: str) -> InputError:
        error = clip(self._secrets.scrub_text(reply.error or reply.outcome), 1000)
        return InputError(f"the baseline `{request.variant}` {what}: {error}\n{HOW_TO_BUILD}.")
