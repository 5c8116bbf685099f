"""Versions, aliases, and what a registry must do with them."""

from contextlib import AbstractContextManager
from typing import Protocol

from msgspec import Struct

from shiphold.records.audit_entry import Entry, Figures
from shiphold.records.manifest import VariantInfo


class Version(Struct, frozen=True, omit_defaults=True):
    name: str
    id: str
    """What the audit log calls it: a hash of the `build`, or else its name."""
    build: VariantInfo | None = None
    """None for a model that shiphold does not run, which is known by its name alone."""


class Pointer(Struct, frozen=True, omit_defaults=True):
    """Where an alias points."""

    version: str
    earlier: tuple[str, ...] = ()
    """What rollbacks would restore, the next one last."""
    entry: str | None = None
    """The id of the audit entry that moved it here."""
    unlogged: Entry | None = None
    """That entry, until it is known to be in the log."""


class Registry(Protocol):
    def locked(self) -> AbstractContextManager[object]:
        """Keep out other checkouts on this machine, for as long as a check takes."""

    def moving(self) -> AbstractContextManager[object]:
        """Keep out other machines, for as long as it takes to read an alias and set it."""

    def versions(self) -> list[Version]: ...

    def pointers(self) -> dict[str, Pointer]: ...

    def move(self, alias: str, version: Version, pointer: Pointer) -> None:
        """A crash leaves the old pointer or the new one."""

    def settle(self, alias: str, pointer: Pointer) -> None:
        """Rewrite the pointer of an alias that stays where it is."""

    def metrics(self, version: Version) -> Figures | None:
        """Those that the user logged on the version, if this registry has any."""

    def annotate(self, version: Version, facts: dict[str, str]) -> None:
        """Show these beside the version, if this registry has a place for them."""
