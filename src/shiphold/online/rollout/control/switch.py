"""The kill switch. It needs no key, forge or database, and no edit of the file undoes a kill.

It starts off, until a person lifts it. So losing its record cannot bring a killed candidate back.
"""

from datetime import datetime
from pathlib import Path

from msgspec import Struct

from shiphold.errors import InputError
from shiphold.online.rollout.analysis.results import Analysis
from shiphold.online.rollout.control.state import Home
from shiphold.online.rollout.plan import load_rollout
from shiphold.records.audit_entry import Entry, Event
from shiphold.records.ledger import Ledger, write_whole
from shiphold.records.privacy.secrets import Secrets


class Kill(Struct, frozen=True):
    id: str
    at: datetime
    by: str
    reason: str


class Switched(Struct, frozen=True, kw_only=True):
    schema: str = "shiphold/rollout-switch@1"
    rollout: str
    kill: Kill | None
    list: str


class Switch:
    """One ledger for a folder. An entry holds for its rollout's name and for its file's."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._ledger = Ledger(home.folder.with_name("@switch.jsonl"), Entry)

    @property
    def kill(self) -> Kill | None:
        """The first that nobody has lifted."""
        lifted = {event.facts.get("kill") for _, event in self._all()}
        for entry, event in self._own():
            if event.what == "rollout.kill" and entry.id not in lifted:
                by = event.facts.get("by", entry.who)
                return Kill(entry.id, entry.at, by, event.reason or "")
        return None

    @property
    def flips(self) -> int:
        return len(self._own())

    @property
    def is_on(self) -> bool:
        return bool(self.flips) and not self.kill

    def fire(self, reason: str, breach: Analysis | None = None) -> None:
        """Without a breach, in the name of the person who runs this."""
        with self._home.locked():
            if is_new := not self.kill:
                facts = {"by": "the controller"} if breach else {}
                self._ledger.append(self._entry("kill", reason, **facts))
            self.go_dark()
            if is_new:
                self._home.update(fatal=breach)

    def go_dark(self) -> None:
        """Each list is signed with a successor that exposes nobody, so this needs no key."""
        if self._home.dark_list.exists():
            write_whole(self._home.list, self._home.dark_list.read_bytes())

    def lift(self, reason: str) -> None:
        """What the audit log does not take is not lifted."""
        with self._home.locked():
            if self.is_on:
                raise InputError(f"`{self._home.local.name}` is not killed, so nothing was lifted")
            entry = self._entry("lift", reason, **{"kill": self.kill.id} if self.kill else {})
            self.audit()
            self._home.audit.append(entry)
            self._ledger.append(entry)
            self._home.update(fatal=None)

    def audit(self) -> None:
        """Last, so that a log that cannot be written delays no kill. It takes each entry once."""
        if own := self._own():
            self._home.audit.append(*(entry for entry, _ in own))

    def _entry(self, what: str, reason: str, **facts: str) -> Entry:
        if not reason.strip():
            raise InputError("the reason is empty. Say why, for the audit log")
        said = Secrets().scrub_text(reason.strip())
        return self._home.event(what, said, datetime.now().isoformat(), **facts)

    def _own(self) -> list[tuple[Entry, Event]]:
        local = self._home.local
        return [
            (entry, event)
            for entry, event in self._all()
            if event.facts["rollout"] == local.name or event.facts["file"] == local.path.name
        ]

    def _all(self) -> list[tuple[Entry, Event]]:
        return [(each, each.detail) for each in self._ledger if isinstance(each.detail, Event)]


def kill(file: Path, reason: str) -> Switched:
    switch = Switch(home := Home(load_rollout(file)))
    switch.fire(reason)
    switch.audit()
    if not home.state.serial:
        message = "no list was ever signed in this folder, so this kill reaches no client"
        raise InputError(f"{message}. Run it where the controller runs", file)
    return Switched(rollout=home.local.name, kill=switch.kill, list=str(home.list))


def lift(file: Path, reason: str) -> Switched:
    """The next tick starts the step afresh."""
    switch = Switch(home := Home(load_rollout(file)))
    switch.lift(reason)
    return Switched(rollout=home.local.name, kill=switch.kill, list=str(home.list))
