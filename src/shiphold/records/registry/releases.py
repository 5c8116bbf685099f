"""A suite's registry and its audit log, kept in agreement."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from msgspec.structs import replace

from shiphold.errors import InputError, ShipholdError
from shiphold.records.audit import ALIASES, AuditLog, Flaw, Verification
from shiphold.records.audit_entry import Entry, Move, Moved
from shiphold.records.registry.file import FileRegistry
from shiphold.records.registry.mlflow import MlflowRegistry
from shiphold.records.registry.model import Pointer, Registry, Version
from shiphold.suite.load import read_suite_file


class Releases:
    """A move is one write that carries its own audit entry, so any reader can finish it."""

    def __init__(self, suite_file: Path) -> None:
        self.path, self.written = suite_file, read_suite_file(suite_file)
        self.suite = self.written.suite or suite_file.stem
        self.log = AuditLog(suite_file)
        self.registry = self._registry()

    @contextmanager
    def locked(self) -> Iterator[None]:
        with self.log.locked(), self.registry.locked():
            yield

    def pointers(self) -> dict[str, Pointer]:
        """Every alias, once the log has any move that a crash kept from it."""
        with self.locked():
            found = self.registry.pointers()
            return {alias: self._logged(alias, pointer) for alias, pointer in found.items()}

    def current(self, alias: str) -> Version | None:
        pointer = self.pointers().get(alias)
        return self.require(pointer.version) if pointer else None

    def named(self, name: str) -> Version | None:
        return next((each for each in self.registry.versions() if each.name == name), None)

    def require(self, name: str) -> Version:
        if version := self.named(name):
            return version
        raise InputError(
            f"the version `{name}` is no longer in the registry. Restore it", self.path
        )

    def move(self, was: Pointer | None, to: Version, earlier: Sequence[str], detail: Move) -> None:
        """`earlier` is what rollbacks would restore after it."""
        alias, entry = detail.alias, Entry.of(self.suite, to.id, detail, uuid4().hex)
        with self.locked(), self.registry.moving():
            if self.pointers().get(alias) != was:
                raise ShipholdError(f"{alias} was moved by somebody else meanwhile. Try again")
            self.log.publish()
            pointer = Pointer(to.name, tuple(earlier), entry.id, entry)
            self.registry.move(alias, to, pointer)
            self._logged(alias, pointer)

    def annotate(self, version: Version | None, facts: dict[str, str]) -> None:
        """It follows a result that is logged already, so its failure is only a warning."""
        try:
            if version:
                self.registry.annotate(version, facts)
        except ShipholdError as error:
            logging.getLogger("shiphold").warning("warning: the version was not tagged: %s", error)

    def verify(self, anchors: Sequence[str] = ()) -> Verification:
        """The chain, and that each alias is where the log last put it."""
        with self.locked():
            pointers = self.pointers()
            found = self.log.verify([*anchors, *(p.entry for p in pointers.values() if p.entry)])
            return found if found.flaws else replace(found, flaws=tuple(self._strays(pointers)))

    def _strays(self, pointers: dict[str, Pointer]) -> Iterator[Flaw]:
        moves = {each.alias: each.name for each in self.log.details(Moved)}
        for alias, name in moves.items():
            if (now := pointers[alias].version if alias in pointers else "nothing") != name:
                yield Flaw(None, f"{alias} points to {now}, and the log last moved it to {name}")

    def _logged(self, alias: str, pointer: Pointer) -> Pointer:
        if pointer.unlogged:
            self.log.append(pointer.unlogged)
            self.registry.settle(alias, pointer := replace(pointer, unlogged=None))
        return pointer

    def _registry(self) -> Registry:
        release = self.written.release
        if not release.mlflow:
            return FileRegistry(self.log.folder / ALIASES)
        uri = os.environ.get("MLFLOW_TRACKING_URI") if release.mlflow is True else release.mlflow
        if not uri:
            raise InputError("`release.mlflow` is true, so set MLFLOW_TRACKING_URI", self.path)
        return MlflowRegistry(uri, release.model or self.suite, self.path.parent)
