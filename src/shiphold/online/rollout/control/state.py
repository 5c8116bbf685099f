"""What the controller remembers between ticks, and where."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from shiphold.errors import InputError
from shiphold.online.rollout.analysis.journal import Journal
from shiphold.online.rollout.analysis.results import Analysis
from shiphold.online.rollout.plan import Rollout
from shiphold.online.rollout.schema import RolloutFile
from shiphold.records.audit import AuditLog
from shiphold.records.audit_entry import Entry, Event
from shiphold.records.gitignore import ignored_by_git
from shiphold.records.ledger import Record, Stored, locked


class Merged(Struct, frozen=True, kw_only=True):
    """The tip of the forge's branch, when it was last seen."""

    commit: str
    path: str
    settings: RolloutFile | None = None
    """The last that could be read."""
    scorecard: str = ""
    """A hash of the offline scorecard."""
    stamp: str = ""
    """The candidate that shipped in it, as clients must name it."""
    problem: str | None = None
    """Why nobody may be exposed."""


class Stint(Struct, frozen=True, kw_only=True):
    """An unbroken stay at one step, under the same terms. No evidence crosses from another."""

    terms: str
    began: datetime
    lapsed: float = 0
    """Seconds without a valid list, which do not count as baking."""
    breach: Analysis | None = None
    """In eval evidence. An analysis forgets, and a breach must last."""

    def finding(self, latest: Analysis | None) -> Analysis | None:
        return self.breach or (latest if latest and latest.began == self.began else None)


class State(Stored, frozen=True, kw_only=True, tag="shiphold/rollout-control@1"):
    merged: Merged | None = None
    stint: Stint | None = None
    fatal: Analysis | None = None
    """What fired the switch."""
    serial: int = 0
    expires: datetime | None = None
    branches: tuple[str, ...] = ()
    """Those from which a pull request may be open."""

    @property
    def stamp(self) -> str:
        return self.merged.stamp if self.merged else ""

    def gap(self, now: datetime) -> float:
        """The seconds for which the list has been expired."""
        return max(0.0, (now - (self.expires or now)).total_seconds())


class Home:
    """A rollout's state folder.

    The local file says where things are. Only the merged file says who is exposed.
    """

    def __init__(self, local: Rollout) -> None:
        if local.settings.control is None:
            needs = "`control: {forge: {url, repository, path}, key: {file: KEY}}`"
            raise InputError(f"the controller needs {needs}. Add it", local.path)
        self.local, self.control = local, local.settings.control
        self.journal = Journal(local)
        self.folder = self.journal.folder
        self.scorecard = self.folder.resolve() / "offline.json"
        self.list = local.beside(self.control.list or str(self.folder.resolve() / "list.jwt"))
        self.dark_list = self.folder / "dark.jwt"
        self._suite = local.beside(self.control.suite or local.path.name)
        self.audit = AuditLog(self._suite)
        self._record = Record(self.folder / "control.json", State)

    @property
    def state(self) -> State:
        return self._record.read() or State()

    def update(self, **changes: object) -> None:
        with self.locked():
            self._record.write(replace(self.state, **changes))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Never held across a request, so that a kill waits for neither forge nor database."""
        with locked(self._record.path):
            ignored_by_git(self.folder.parent)
            yield

    def rollout(self, merged: Merged | None) -> Rollout | None:
        """As it was merged, with our copy of the scorecard."""
        if merged is None or merged.settings is None:
            return None
        return Rollout(self.local.path, replace(merged.settings, offline=str(self.scorecard)))

    def event(self, what: str, reason: str | None, occasion: str = "", **facts: str) -> Entry:
        """`path` leads the suite's report from its log to this rollout."""
        name, file = self.local.name, self.local.path
        path = os.path.relpath(file.resolve(), self._suite.parent.resolve())
        facts = {"rollout": name, "file": file.name, "path": path, **facts}
        detail = Event(what=f"rollout.{what}", reason=reason, facts=facts)
        return Entry.of(name, None, detail, occasion)
