"""Reaching the evidence: a server, the embedded engine, or the `serve` that holds its folder."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection, HTTPException
from importlib import import_module
from pathlib import Path
from typing import Any

import filelock
import msgspec

from shiphold.errors import InputError, ShipholdError, needing_extra
from shiphold.online.rollout.evidence.samples import Question, Samples
from shiphold.online.rollout.evidence.store import Store, clickhouse_errors
from shiphold.online.rollout.plan import Rollout
from shiphold.online.rollout.schema import ClickHouse
from shiphold.records.gitignore import ignored_by_git
from shiphold.records.ledger import Record, Stored

QUESTIONS = "/v1/shiphold/samples"
_PATIENCE_SECONDS = 30


class Holder(Stored, frozen=True, tag="shiphold/evidence-holder@1"):
    """The `serve` that has the folder. Whoever can read the folder may ask it."""

    host: str
    port: int
    token: str

    def samples(self, question: Question) -> Samples:
        headers = {"Authorization": f"Bearer {self.token}"}
        try:
            with closing(HTTPConnection(self.host, self.port, timeout=120)) as connection:
                connection.request("POST", QUESTIONS, msgspec.json.encode(question), headers)
                reply = connection.getresponse()
                if reply.status != 200:
                    raise HTTPException(reply.read().decode(errors="replace"))
                return msgspec.json.decode(reply.read(), type=Samples)
        except (OSError, HTTPException) as error:
            raise ShipholdError(f"`shiphold rollout serve` gave no evidence: {error}") from None


def holder_of(rollout: Rollout) -> Record[Holder]:
    return Record(_folder(rollout) / "holder.json", Holder)


@contextmanager
def open_evidence(rollout: Rollout) -> Iterator[Store | Holder]:
    """On a server only `serve` creates the table, so a reader needs no right to write."""
    with ExitStack() as stack:
        if server := rollout.settings.evidence.clickhouse:
            yield _connect(_server_options(rollout, server), stack)
        elif holder := _take_folder(rollout, stack):
            yield holder
        else:
            store = _connect({"interface": "chdb", "path": str(_folder(rollout) / "chdb")}, stack)
            store.create()
            yield store


def _folder(rollout: Rollout) -> Path:
    """Inside the user's, since it is made private and ignored by git."""
    return rollout.beside(rollout.settings.evidence.folder) / "evidence"


def _take_folder(rollout: Rollout, stack: ExitStack) -> Holder | None:
    """Hold the folder until the stack closes, or else give the `serve` that does."""
    folder, holder = _folder(rollout), holder_of(rollout)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    ignored_by_git(folder)
    lock, end = filelock.FileLock(folder / "lock"), time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < end:
        try:
            stack.enter_context(lock.acquire(timeout=0.1))
        except filelock.Timeout:
            if found := holder.read():
                return found
        else:
            holder.path.unlink(missing_ok=True)
            with needing_extra("chdb"):
                import_module("chdb")
            return None
    raise InputError("another process holds this folder. Try again when it has ended", folder)


def _server_options(rollout: Rollout, server: ClickHouse) -> dict[str, Any]:
    password = server.password and rollout.secret(server.password, "evidence.clickhouse.password")
    return {
        "dsn": server.url.rstrip("/"),
        "interface": server.url.partition(":")[0],
        "database": server.database,
        "username": server.user,
        "password": password or "",
        "autogenerate_session_id": False,
        "settings": {"wait_for_async_insert": 1},
    }


def _connect(options: dict[str, Any], stack: ExitStack) -> Store:
    with needing_extra("online"):
        from clickhouse_connect import get_client
    with clickhouse_errors():
        return Store(*(stack.enter_context(get_client(**options)) for _ in range(2)))
