"""An MLflow model registry. All that shiphold adds is in tags of the model's versions."""

import logging
import math
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from shiphold.errors import InputError, ShipholdError, needing_extra
from shiphold.records.audit_entry import Figures
from shiphold.records.ledger import Stored, locked
from shiphold.records.registry.model import Pointer, Version
from shiphold.suite.schema.release import SQLITE, sqlite_file
from shiphold.values import fingerprint
from shiphold.wording import clip

_VERSION, _ALIAS = "shiphold.version", "shiphold.alias."
_MOST_FACT = 5_000
"""MLflow refuses a tag of over 100,000 characters, and some of its databases hold less."""
_LOGIN = re.compile(r"://\S*@")
"""MLflow's errors quote the URI, with its password."""
_STALE_SECONDS = 60.0


class _VersionTag(Stored, frozen=True, kw_only=True, tag="shiphold/version@1"):
    version: Version


class _AliasTag(Stored, frozen=True, kw_only=True, tag="shiphold/alias@1"):
    pointer: Pointer


Tag = TypeVar("Tag", _VersionTag, _AliasTag)


class MlflowRegistry:
    """A pointer is a tag on the version that it points to, so setting the alias commits it."""

    def __init__(self, uri: str, model: str, folder: Path) -> None:
        if set(model) & set(
            '/:"\\'
        ):  # MLflow refuses some of these, and cannot search for the rest
            raise InputError(
                f'`{model}` cannot name a model in MLflow. Set `release.model`, without / : " or \\'
            )
        self._file = sqlite_file(uri, folder)
        self._uri = f"{SQLITE}{self._file.resolve()}" if self._file else uri
        self._model = model
        self._known: list[Any] | None = None
        """The versions, which are asked for once for each reading of the aliases."""

    def locked(self) -> AbstractContextManager[object]:
        return locked(self._file) if self._file else nullcontext()

    @contextmanager
    def moving(self) -> Iterator[None]:
        """MLflow has no compare-and-swap, but a server lets only one client create a model."""
        if self._file:
            yield
            return
        with self._asking() as client:
            self._take(lock := f"{self._model}_shiphold_lock")
        try:
            yield
        finally:
            with suppress(Exception):  # the move stands, and the next one clears the lock
                client.delete_registered_model(lock)

    def versions(self) -> list[Version]:
        return [_version_of(row) for row in self._rows()]

    def pointers(self) -> dict[str, Pointer]:
        self._known = None
        with self._asking() as client:
            numbers = model.aliases if (model := self._registered(self._model)) else {}
            rows = {a: client.get_model_version(self._model, n) for a, n in numbers.items()}
        return {alias: _pointer_of(row, alias) for alias, row in rows.items()}

    def move(self, alias: str, version: Version, pointer: Pointer) -> None:
        row = self._row(version.name) or self._create(version)
        self._tag(row, {_ALIAS + alias: _text(_AliasTag(pointer=pointer))})
        with self._asking() as client:
            client.set_registered_model_alias(self._model, alias, str(row.version))

    def settle(self, alias: str, pointer: Pointer) -> None:
        self._tag(self._row(pointer.version), {_ALIAS + alias: _text(_AliasTag(pointer=pointer))})

    def metrics(self, version: Version) -> Figures | None:
        if (row := self._row(version.name)) is None or not row.run_id:
            return None
        with self._asking() as client:
            logged = client.get_run(row.run_id).data.metrics
        return {name: x if math.isfinite(x) else None for name, x in logged.items()}

    def annotate(self, version: Version, facts: dict[str, str]) -> None:
        if row := self._row(version.name):
            self._tag(
                row, {f"shiphold.{key}": clip(fact, _MOST_FACT) for key, fact in facts.items()}
            )

    def _take(self, lock: str) -> None:
        """A lock that nobody has released for a minute was left by a crash."""
        create, first_seen = self._client.create_registered_model, dict[int, float]()
        while not _unless("RESOURCE_ALREADY_EXISTS", create, lock):
            if held := self._registered(lock):
                since = first_seen.setdefault(held.creation_timestamp, time.monotonic())
                if time.monotonic() - since > _STALE_SECONDS:
                    _unless("RESOURCE_DOES_NOT_EXIST", self._client.delete_registered_model, lock)
            time.sleep(0.2)

    def _registered(self, name: str) -> Any:
        return _unless("RESOURCE_DOES_NOT_EXIST", self._client.get_registered_model, name)

    def _rows(self) -> list[Any]:
        if self._known is None:
            with self._asking() as client:
                rows = list(page := client.search_model_versions(query := f'name="{self._model}"'))
                while page.token:
                    rows += (page := client.search_model_versions(query, page_token=page.token))
            self._known = sorted(rows, key=lambda row: int(row.version))
        return self._known

    def _row(self, name: str) -> Any:
        return next((row for row in self._rows() if _version_of(row).name == name), None)

    def _create(self, version: Version) -> Any:
        self._known, tags = None, {_VERSION: _text(_VersionTag(version=version))}
        with self._asking() as client:
            if self._registered(self._model) is None:
                client.create_registered_model(self._model)
            source = f"shiphold://versions/{fingerprint(version.id)}"  # a server wants a plain path
            return client.create_model_version(self._model, source, tags=tags)

    def _tag(self, row: Any, tags: dict[str, str]) -> None:
        with self._asking() as client:
            for key, value in tags.items():
                client.set_model_version_tag(self._model, str(row.version), key, value)

    @contextmanager
    def _asking(self) -> Iterator[Any]:
        try:
            yield self._client
        except ShipholdError:
            raise
        except Exception as error:  # MLflow passes on those of its database drivers too
            said = " ".join(_LOGIN.sub("://", str(error)).split())
            raise ShipholdError(f"MLflow could not be used: {clip(said, 500)}") from None

    @cached_property
    def _client(self) -> Any:
        os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")  # its own take four minutes
        with needing_extra("mlflow"):
            from mlflow import MlflowClient
        logging.getLogger("mlflow").setLevel(logging.WARNING)
        return MlflowClient(self._uri, self._uri)


def _unless(code: str, call: Callable[[str], Any], name: str) -> Any:
    """None where MLflow answers with this error."""
    from mlflow.exceptions import MlflowException

    try:
        return call(name)
    except MlflowException as error:
        if error.error_code != code:
            raise
        return None


def _version_of(row: Any) -> Version:
    """One that shiphold did not register goes by its number."""
    tag = _read(row, _VERSION, _VersionTag)
    return tag.version if tag else Version(str(row.version), str(row.version))


def _pointer_of(row: Any, alias: str) -> Pointer:
    tag = _read(row, _ALIAS + alias, _AliasTag)
    return tag.pointer if tag else Pointer(_version_of(row).name)


def _read(row: Any, key: str, kind: type[Tag]) -> Tag | None:
    try:
        return msgspec.json.decode(row.tags[key], type=kind) if key in row.tags else None
    except msgspec.DecodeError as error:
        message = f"the tag {key} of version {row.version} in MLflow cannot be read: {error}"
        raise InputError(f"{message}. Upgrade shiphold, or mend the tag") from None


def _text(tag: Stored) -> str:
    return msgspec.json.encode(tag).decode()
