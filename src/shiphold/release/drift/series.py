"""The newest reference in a log, and the evidence of the checks since."""

import shlex
from datetime import datetime
from pathlib import Path
from typing import Self

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from shiphold.errors import InputError
from shiphold.records.audit import AuditLog
from shiphold.records.audit_entry import DriftCheck, DriftPin, Entry, Objection
from shiphold.release.committed import ever_committed
from shiphold.stats.drift import ALARM_AT, Watch
from shiphold.stats.types import Estimate


class Check(Struct, frozen=True, kw_only=True):
    """What could not be measured has `gaps`, and no figures."""

    at: datetime
    trials: str
    name: str
    version: str | None
    run: str | None
    models: tuple[str, ...]
    changes: tuple[str, ...]
    left_out: dict[str, list[str]]
    gaps: tuple[Objection, ...]
    alarm: bool
    """Whether this check or an earlier one raised the alarm."""
    cases: int = 0
    rounds: int = 0
    unfinished: int = 0
    success_rate: float | None = None
    change: Estimate = Estimate()
    evidence: float | None = None


class Series:
    """The newest reference in a log, and the evidence of the checks since."""

    def __init__(self, entry: Entry, pin: DriftPin, suite_file: Path) -> None:
        self.entry, self.pin, self.suite_file = entry, pin, suite_file
        self.watch = Watch(np.array([case.wins for case in pin.cases.values()]), pin.rounds)
        self.checks: list[Check] = []
        self.counted: dict[str, DriftCheck] = {}

    @classmethod
    def of(cls, suite_file: Path) -> Self:
        entries = list(log := AuditLog(suite_file))
        pins = [(entry, entry.detail) for entry in entries if isinstance(entry.detail, DriftPin)]
        if not pins:
            fix = f"Pin one with {pin_command(suite_file)}, and commit {log.folder}"
            raise InputError(f"no drift reference is pinned. {fix}", suite_file)
        series = cls(*pins[-1], suite_file)
        # A check that was cut from the log still counts, or that would clear an alarm.
        committed = {entry.id: entry for entry in ever_committed(log, series.entry.at)}
        cut = [committed[key] for key in committed.keys() - {entry.id for entry in entries}]
        for entry in sorted([*entries, *cut], key=lambda each: each.at):
            if isinstance(entry.detail, DriftCheck) and series.takes(entry.detail):
                series.add(entry, entry.detail)
        return series

    def takes(self, detail: DriftCheck) -> bool:
        """A run counts once, even where two merged branches have each recorded it."""
        return detail.reference == self.entry.id and detail.trials not in self.counted

    @property
    def alarm(self) -> bool:
        return bool(self.checks) and self.checks[-1].alarm

    def add(self, entry: Entry, detail: DriftCheck) -> Check:
        check = Check(
            at=entry.at,
            trials=detail.trials,
            name=detail.name,
            version=entry.version,
            run=detail.run,
            models=detail.models,
            changes=detail.changes,
            left_out=detail.left_out,
            gaps=detail.gaps,
            alarm=self.alarm or detail.alarm,
        )
        self.checks.append(self._weighed(check, detail) if detail.rounds else check)
        return self.checks[-1]

    def _weighed(self, check: Check, detail: DriftCheck) -> Check:
        self.counted[detail.trials] = detail
        cases = np.array([wins is not None for wins in detail.wins])
        wins = np.array([wins for wins in detail.wins if wins is not None])
        evidence = self.watch.add(cases, wins, detail.rounds)
        return replace(
            check,
            alarm=check.alarm or evidence >= ALARM_AT,
            cases=len(wins),
            rounds=detail.rounds,
            unfinished=detail.unfinished,
            success_rate=float(wins.mean()) / detail.rounds,
            change=self.watch.change(cases, wins, detail.rounds),
            evidence=evidence,
        )


def pin_command(suite_file: Path) -> str:
    return f'shiphold drift {shlex.quote(str(suite_file))} --pin "REASON"'
