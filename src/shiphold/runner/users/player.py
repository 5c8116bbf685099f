"""Gets the user's next message out of a simulator, and says whose fault it is when that fails."""

from collections.abc import Sequence

from msgspec import convert
from msgspec.structs import replace

from shiphold.exchange import Outcome, Reply, Turn
from shiphold.judges.answers import parse
from shiphold.judges.panel import Panel
from shiphold.judges.retries import Tries, ask_until_read
from shiphold.llm.provider import Provider
from shiphold.llm.wire import Query
from shiphold.records.privacy.secrets import Secrets
from shiphold.runner.recording import Exchange
from shiphold.runner.users.prompt import Move, query_for
from shiphold.sandbox.watchdog import Watchdog
from shiphold.suite.schema.simulator import Simulator, User

_TRIES = 3
_HARMLESS = "I see. Could you tell me more?"


class Player:
    """Raises ValueError when the simulator could not be reached."""

    def __init__(self, simulator: Simulator, panel: Panel, secrets: Secrets) -> None:
        self.price = simulator.price
        self._simulator = simulator
        self._provider = Provider(simulator, simulator.wire)
        self._provider.prepare(simulator.model)
        self._limits = replace(panel.limits_at(simulator), max_tries=_TRIES)
        self._secrets = secrets

    async def ask(self, request: Query) -> Reply:
        return await self._provider.ask_leniently(request)

    def read(self, output: str | None) -> Move:
        return parse(output or "", Move)

    async def close(self) -> None:
        await self._provider.close()

    async def next_message(
        self, user: User, turns: Sequence[Turn], exchange: Exchange, watchdog: Watchdog
    ) -> str | None:
        """None ends the conversation. If that is for a failure, the exchange is given it.

        A failure that follows the agent's words is the agent's. Were it unmeasured, an agent
        could have any conversation played again that was going badly.
        """

        async def move_after(said: Sequence[Turn]) -> Tries[Move]:
            clean = convert(self._secrets.scrub(said), list[Turn])
            query = query_for(self._simulator, user, clean)
            tries = await ask_until_read(self, query, self._limits, watchdog)
            exchange.pay_simulator(tries.calls, tries.cost_usd)
            return tries

        tries, outcome, cause = await move_after(turns), Outcome.HARNESS_ERROR, "failed"
        if _may_be_provoked(tries) and (await move_after(_without_the_agent(turns))).ruling:
            tries = await move_after(turns)
            if _may_be_provoked(tries):
                outcome, cause = Outcome.UNPARSEABLE, "works, but not on what the agent said"
        if tries.ruling:
            return None if tries.ruling.done else tries.ruling.message
        exchange.fail(outcome, f"the simulator `{self._simulator.name}` {cause}: {tries.error}")
        return None


def _may_be_provoked(tries: Tries[Move]) -> bool:
    return tries.ruling is None and tries.outcome is not Outcome.RATE_LIMITED


def _without_the_agent(turns: Sequence[Turn]) -> list[Turn]:
    """The user's later messages go too, since they may repeat what the agent said."""
    return [Turn(turns[0].input, _HARMLESS)] * len(turns)
