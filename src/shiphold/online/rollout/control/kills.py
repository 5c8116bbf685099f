"""Kills and lifts. They are kept apart from the rollout file, so that no edit of it undoes one."""

from datetime import datetime

from msgspec import Struct

from shiphold.errors import InputError
from shiphold.online.rollout.control.state import Home
from shiphold.records.audit_entry import Entry, Event
from shiphold.records.ledger import Ledger
from shiphold.records.privacy.secrets import Secrets

CONTROLLER, LOSS = "the controller", "a loss of state"


class Kill(Struct, frozen=True):
    id: str
    at: datetime
    by: str
    reason: str


class Kills:
    """One ledger for a folder. An entry holds for its rollout's name and for its file's."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._ledger = Ledger(home.folder.with_name("@kills.jsonl"), Entry)

    @property
    def standing(self) -> Kill | None:
        lifted = {event.facts.get("kill") for _, event in self._all()}
        for entry, event in self._events():
            if event.what == "rollout.kill" and entry.id not in lifted:
                return Kill(
                    entry.id, entry.at, event.facts.get("by", entry.who), event.reason or ""
                )
        return None

    @property
    def count(self) -> int:
        return len(self._events())

    def fire(self, reason: str, by: str | None = None) -> None:
        """Without `by`, the person who runs this."""
        facts = {"by": by} if by else {}
        self._ledger.append(self._entry("kill", reason, **facts))

    def lift(self, kill: Kill, reason: str) -> None:
        """What the audit log does not take is not lifted."""
        entry = self._entry("lift", reason, kill=kill.id)
        self.audit()
        self._home.audit.append(entry)
        self._ledger.append(entry)

    def audit(self) -> None:
        """Last, so that a log that cannot be written delays no kill. It takes each entry once."""
        if events := self._events():
            self._home.audit.append(*(entry for entry, _ in events))

    def _entry(self, what: str, reason: str, **facts: str) -> Entry:
        if not reason.strip():
            raise InputError("the reason is empty. Say why, for the audit log")
        said = Secrets().scrub_text(reason.strip())
        return self._home.event(what, said, datetime.now().isoformat(), **facts)

    def _events(self) -> list[tuple[Entry, Event]]:
        local = self._home.local
        return [
            (entry, event)
            for entry, event in self._all()
            if event.facts["rollout"] == local.name or event.facts["file"] == local.path.name
        ]

    def _all(self) -> list[tuple[Entry, Event]]:
        return [(each, each.detail) for each in self._ledger if isinstance(each.detail, Event)]
