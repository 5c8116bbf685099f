"""Where a suite's drift stands. It follows from the log alone."""

from datetime import datetime
from typing import Literal

import numpy as np
from msgspec import Struct

from shiphold.records.audit import AuditLog
from shiphold.records.audit_entry import DriftCheck
from shiphold.release.drift.series import Check, Series, pin_command
from shiphold.stats.drift import ALARM_AT, CHECK_TRIALS, FALSE_ALARM_RATE, rounds_for

_MOST_FALLEN = 5

Status = Literal["pinned", "quiet", "alarm", "unmeasured"]


class Reference(Struct, frozen=True, kw_only=True):
    at: datetime
    who: str
    reason: str
    name: str
    version: str | None
    run: str | None
    models: tuple[str, ...]
    cases: int
    rounds: int
    success_rate: float


class Reach(Struct, frozen=True):
    """The smallest declines that further checks of `rounds` catch four times in five."""

    rounds: int
    in_one_check: float | None
    in_ten_checks: float | None
    slack: float
    """What is allowed for the reference's luck. No number of checks sees a decline within it."""


class Fall(Struct, frozen=True):
    case: str
    reference: float
    now: float


class Drift(Struct, frozen=True, kw_only=True):
    schema: str = "shiphold/drift@1"
    suite: str
    status: Status
    log: str
    repin: str
    false_alarm_rate: float = FALSE_ALARM_RATE
    alarm_at: float = ALARM_AT
    reference: Reference
    reach: Reach
    check: Check | None
    """The one that was asked for, or else the newest."""
    checks: list[Check]
    fallen: list[Fall]
    """The cases that are furthest down in the newest measured check. They are leads, not proof."""

    def exit_status(self) -> int:
        return {"alarm": 3, "unmeasured": 4}.get(self.status, 0)


def report(series: Series, trials: str | None = None) -> Drift:
    """`trials` names the check that is asked about."""
    check = next((c for c in reversed(series.checks) if trials in (None, c.trials)), None)
    newest = next(reversed(series.counted.values()), None)
    return Drift(
        suite=series.entry.suite,
        status=_status(series, check),
        log=str(AuditLog(series.suite_file).path),
        repin=pin_command(series.suite_file),
        reference=_reference(series),
        reach=_reach(series, newest),
        check=check,
        checks=series.checks,
        fallen=_fallen(series, newest) if newest else [],
    )


def _status(series: Series, check: Check | None) -> Status:
    if series.alarm:
        return "alarm"
    return "pinned" if check is None else "unmeasured" if check.gaps else "quiet"


def _reference(series: Series) -> Reference:
    entry, pin = series.entry, series.pin
    return Reference(
        at=entry.at,
        who=entry.who,
        reason=pin.reason,
        name=pin.name,
        version=entry.version,
        run=pin.run,
        models=pin.models,
        cases=len(pin.cases),
        rounds=pin.rounds,
        success_rate=sum(case.wins for case in pin.cases.values()) / len(pin.cases) / pin.rounds,
    )


def _reach(series: Series, newest: DriftCheck | None) -> Reach:
    """Of checks like the newest, or else like the default."""
    watch, size = series.watch, len(series.pin.cases)
    cases = np.array([wins is not None for wins in newest.wins] if newest else [True] * size)
    rounds = newest.rounds if newest else rounds_for(CHECK_TRIALS, size)
    in_one, in_ten = (watch.detectable(cases, checks * rounds) for checks in (1, 10))
    return Reach(rounds, in_one, in_ten, watch.slack(cases))


def _fallen(series: Series, check: DriftCheck) -> list[Fall]:
    pin = series.pin
    rates = (
        Fall(case, then.wins / pin.rounds, wins / check.rounds)
        for (case, then), wins in zip(pin.cases.items(), check.wins, strict=True)
        if wins is not None
    )
    falls = (each for each in rates if each.now < each.reference)
    return sorted(falls, key=lambda each: each.now - each.reference)[:_MOST_FALLEN]
