"""One attempt, from seeding its world to the line that records it."""

import os
from collections.abc import Awaitable
from functools import partial
from itertools import count
from time import perf_counter
from typing import Any, Protocol

from msgspec import UNSET, convert
from msgspec.structs import replace

from shiphold import values
from shiphold.exchange import Outcome, Reply, Request, Turn, failed
from shiphold.records.attempt import Attempt
from shiphold.records.manifest import Stop
from shiphold.records.traffic.fakes import served
from shiphold.runner.hooks import HookFailed, World
from shiphold.runner.recording import Exchange, Recorder, Writer
from shiphold.runner.replies import gradable, joined
from shiphold.runner.rig import Entrant, Rig
from shiphold.sandbox.watchdog import TimedOut, Watchdog
from shiphold.suite.schema.suite_file import Case


class AttemptLost(Exception):
    """Nothing came of an attempt, not even an outcome. Without a `stop`, it is made again."""

    def __init__(self, stop: Stop | None, *, was_sent: bool) -> None:
        self.stop = stop
        self.was_sent = was_sent


class Maker(Protocol):
    """`Attempts`, or a cluster that has them on each worker."""

    async def set_up(self) -> None: ...

    async def make(self, entrant: Entrant, case: Case, trial: int, number: int) -> Attempt: ...


class CliMissing(HookFailed):
    """Found before the first trial, so that no other variant is paid for in vain."""

    code = "cli_missing"


class Attempts:
    """Makes, grades and records attempts."""

    def __init__(self, rig: Rig, writer: Writer, watchdog: Watchdog, grading: int) -> None:
        self._rig = rig
        self._record = Recorder(rig.grader, writer, watchdog, grading).record
        self._watchdog = watchdog
        self._paces = rig.paces()
        rig.grader.panel.purse.cap = None  # the run's budget counts judges with the agent
        self._timeout = rig.suite.settings.timeout
        self._world_ids = map(f"w{os.urandom(4).hex()}_{{}}".format, count())

    async def set_up(self) -> None:
        """Run the `setup` hook, and clear a shared world of what a killed run left in it."""
        if lack := await self._rig.lack():
            raise CliMissing(lack)
        entrants = reversed(self._rig.entrants.values())
        for world, entrant in {each.world or self._rig.world: each for each in entrants}.items():
            request = entrant.request(Case("", None), 0, 1, next(self._world_ids))
            await world.run("setup", request, self._watchdog)
            if self._rig.suite.settings.shared_world:
                await world.run("reset", request, self._watchdog)

    async def make(self, entrant: Entrant, case: Case, trial: int, number: int) -> Attempt:
        request, exchange = entrant.request(case, trial, number, next(self._world_ids)), Exchange()
        meet = self._meet_in_world if self._rig.world.surrounds_attempts else self._meet
        try:
            await meet(entrant, case, request, exchange)
        except HookFailed as error:
            if exchange.reply.outcome is Outcome.OK:  # the agent's own failure stands
                exchange.fail(Outcome.HARNESS_ERROR, str(error))
        if entrant.known_as:
            request = replace(request, variant=entrant.variant.name)
        return await self._record(case, request, exchange)

    async def _meet_in_world(
        self, entrant: Entrant, case: Case, request: Request, exchange: Exchange
    ) -> None:
        world, watchdog = entrant.world or self._rig.world, self._watchdog
        try:
            await world.run("seed", request, watchdog)
            exchange.before = await world.run("observe", request, watchdog)
            await self._meet(entrant, case, request, exchange)
            if exchange.reply.outcome is Outcome.OK and not case.repo:
                await self._observe_after(world, request, exchange)
        finally:
            await world.reset(request, watchdog)

    async def _observe_after(self, world: World, request: Request, exchange: Exchange) -> None:
        """A world that could be read before the agent ran, and not after, is the agent's doing.

        Running the agent again would let it try until it left one that can be read.
        """
        for _ in range(self._rig.suite.settings.max_attempts):
            try:
                exchange.after = await world.run("observe", request, self._watchdog)
                return
            except HookFailed as failure:
                error = f"after the agent ran, {failure}"
        exchange.fail(Outcome.UNPARSEABLE, error)

    def _meet(
        self, entrant: Entrant, case: Case, request: Request, exchange: Exchange
    ) -> Awaitable[None]:
        """The conversation, in a box if the agent has one."""
        if entrant.sandboxed is None:
            return self._converse(entrant, case, request, exchange)
        converse = partial(self._converse, entrant, case, request, exchange)
        return entrant.sandboxed.host(case, exchange, converse)

    async def _converse(
        self, entrant: Entrant, case: Case, request: Request, exchange: Exchange
    ) -> None:
        """The first call and its follow-ups. Waiting for the pace is no part of the latency."""
        latest = exchange.reply = await self._call(entrant, request, exchange)
        asked, has_turns = case.input, case.followups or case.user
        while has_turns and latest.outcome is Outcome.OK:
            turns = [*exchange.history, Turn(asked, latest.output, latest.tool_calls)]
            if (asked := await self._next_input(case, turns, exchange)) is UNSET:
                break
            exchange.history = turns
            history = convert(values.copy(turns), list[Turn])  # the agent may change it
            fakes = served(case.fakes, exchange.reply.tool_calls or ()) if case.fakes else None
            request = replace(request, input=values.copy(asked), history=history, fakes=fakes)
            await self._paces[entrant.variant.name].wait()
            latest = await self._call(entrant, request, exchange)
            exchange.reply = joined(exchange.reply, latest)

    async def _next_input(self, case: Case, turns: list[Turn], exchange: Exchange) -> Any:
        """The follow-ups as written, then the simulated user's, and UNSET at the end."""
        if len(turns) <= len(case.followups):
            return case.followups[len(turns) - 1]
        user, player = case.user, self._rig.player
        if not (user and player and len(turns) < user.max_turns):
            return UNSET
        message = await player.next_message(user, turns, exchange, self._watchdog)
        exchange.last_input = message or exchange.last_input
        return message or UNSET

    async def _call(self, entrant: Entrant, request: Request, exchange: Exchange) -> Reply:
        used, started = exchange.seconds or 0.0, perf_counter()
        try:
            reply = await self._watchdog.within(self._timeout - used, entrant.agent.call(request))
        except TimedOut:
            reply = failed(Outcome.TIMEOUT, f"no answer within {self._timeout:g} s")
        exchange.seconds = used + perf_counter() - started
        if entrant.sandboxed:
            exchange.seconds -= entrant.sandboxed.take_starting_seconds()
        if reply.retry_after:
            self._paces[entrant.variant.name].pause(reply.retry_after)
        return gradable(reply)
