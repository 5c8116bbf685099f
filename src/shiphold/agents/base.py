"""What the runner needs from any kind of agent."""

from shiphold.exchange import Reply, Request


class Agent:
    """One variant's agent.

    A kind is built as `Kind(spec, workspace)`, which spends nothing, opens nothing, and raises
    ValueError with a sentence for the user when the agent cannot work.
    """

    def vet(self, request: Request) -> None:
        """Raise ValueError if this request could never be sent. Asked before any call is made."""

    async def lack(self) -> str | None:
        """What it needs and cannot find, such as a program. Asked before any call is made."""
        return None

    async def call(self, request: Request) -> Reply:
        """Make one call. Every failure comes back as a reply with its outcome.

        The runner cancels a call that runs out of time, which must end whatever it started.
        """
        raise NotImplementedError

    def excuse(self) -> Reply | None:
        """The provider's failure that a call in a sandbox was waiting out when its time ran out."""
        return None

    async def close(self) -> None:
        """Release connections and processes."""
