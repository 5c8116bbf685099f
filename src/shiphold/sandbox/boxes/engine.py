"""What a box needs from whatever makes its sandboxes."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from shiphold.sandbox.process import Process


class SandboxFailed(Exception):
    """A sandbox or a setup did not do its job, so the attempt says nothing about the agent."""


class Mount(Struct, frozen=True):
    """A file or folder of the host, and where a sandbox sees it."""

    source: Path
    target: str
    writable: bool = False


class Launch(Struct, frozen=True):
    """One sandbox, which lasts as long as its command."""

    name: str
    argv: Sequence[str]
    folder: str
    mounts: Sequence[Mount]
    """Each comes after those that it lies in."""
    network: bool


class Engine:
    """A kind is built from the suite's settings, and raises ValueError if it is not installed."""

    mounts: Sequence[Mount] = ()
    """What it shows of the host's installed software, beyond the system's own."""
    environment: dict[str, str] | None = None
    """That of the engine's own program. None is shiphold's."""
    prelude: Sequence[str] = ()
    """Shell commands that run in each sandbox, ahead of its variables."""

    def argv(self, launch: Launch) -> list[str]:
        raise NotImplementedError

    def removal(self, launch: Launch) -> list[str] | None:
        """The command that ends a sandbox which would outlive the program that started it."""
        return None

    def admit(self, process: Process) -> None:
        """Called once the engine's program has started, and before the command does."""

    async def guard(self, process: Process) -> str | None:
        """Keep the limits that the kernel does not. Return the one that was broken."""
        return None
