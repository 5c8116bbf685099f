"""The registry in the repository: `evals/chat.release/aliases.json`."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from msgspec.structs import replace

from shiphold.records.ledger import Record, Stored
from shiphold.records.registry.model import Pointer, Version


class Aliases(Stored, frozen=True, kw_only=True, tag="shiphold/aliases@1"):
    aliases: dict[str, Pointer]
    versions: tuple[Version, ...]


class FileRegistry:
    def __init__(self, path: Path) -> None:
        self._record = Record(path, Aliases)

    def locked(self) -> AbstractContextManager[object]:
        return nullcontext()

    moving = locked

    def versions(self) -> list[Version]:
        return list(self._read().versions)

    def pointers(self) -> dict[str, Pointer]:
        return self._read().aliases

    def move(self, alias: str, version: Version, pointer: Pointer) -> None:
        now = self._read()
        versions = now.versions if version in now.versions else (*now.versions, version)
        self._record.write(Aliases(aliases=now.aliases | {alias: pointer}, versions=versions))

    def settle(self, alias: str, pointer: Pointer) -> None:
        now = self._read()
        self._record.write(replace(now, aliases=now.aliases | {alias: pointer}))

    def metrics(self, version: Version) -> None:
        return None

    def annotate(self, version: Version, facts: dict[str, str]) -> None:
        """The audit log beside the file has them."""

    def _read(self) -> Aliases:
        return self._record.read() or Aliases(aliases={}, versions=())
