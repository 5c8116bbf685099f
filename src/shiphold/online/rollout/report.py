"""What `shiphold rollout analyze` shows: where a rollout stands, and the way there."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from msgspec import Struct

from shiphold.errors import InputError
from shiphold.online.rollout.analysis.decision import analyze
from shiphold.online.rollout.analysis.journal import Journal
from shiphold.online.rollout.analysis.results import Analysis
from shiphold.online.rollout.control.state import Home
from shiphold.online.rollout.control.switch import Switch
from shiphold.online.rollout.evidence.access import open_evidence
from shiphold.online.rollout.plan import Exposure, Rollout, load_rollout
from shiphold.online.rollout.schema import Step

_EXITS = {"complete": 0, "advance": 0, "killed": 3, "rolled_back": 3, "breach": 3}


class StepState(Struct, frozen=True):
    step: Step
    exposure: Exposure
    place: Literal["earlier", "current", "later"]


class Report(Struct, frozen=True, kw_only=True):
    schema: str = "shiphold/rollout@1"
    status: str
    analysis: Analysis
    steps: list[StepState]
    earlier: list[Analysis]

    def exit_status(self) -> int:
        is_running = self.status == "running"
        return _EXITS.get(self.analysis.decision.action if is_running else self.status, 4)


def report(rollout: Rollout, analysis: Analysis, looks: Sequence[Analysis], status: str) -> Report:
    steps = rollout.settings.steps
    here = [step.name for step in steps].index(analysis.step)
    states = [
        StepState(
            s, rollout.exposure(s), "earlier" if n < here else "later" if n > here else "current"
        )
        for n, s in enumerate(steps)
    ]
    earlier = [look for look in looks if look.at < analysis.at]
    return Report(status=status, analysis=analysis, steps=states, earlier=earlier)


def report_now(path: Path, since: datetime | None) -> Report:
    """A step that has ended shows its last look, since later traffic is split in another way."""
    local = load_rollout(path)
    (rollout, status, began), journal = _as_followed(local), Journal(local)
    last = journal.last(rollout.step)
    if last and status != "running" and not since:
        return report(rollout, last, journal.looks(), status)
    if (began := since or (began if status == "running" else None)) is None:
        cause = f"the rollout is {status}, and its step `{rollout.step.name}` has no analysis here"
        fix = f"Say when it began with --since, or run: shiphold rollout serve {path}"
        raise InputError(f"{cause}. {fix}", path)
    with open_evidence(local) as evidence:
        now = analyze(rollout, rollout.step, began, datetime.now(UTC), evidence.samples)
    return report(rollout, now, journal.looks(), status)


def last_report(path: Path) -> Report | None:
    """The step's last look, which needs no database."""
    local = load_rollout(path)
    (rollout, status, _), journal = _as_followed(local), Journal(local)
    last = journal.last(rollout.step)
    return report(rollout, last, journal.looks(), status) if last else None


def _as_followed(local: Rollout) -> tuple[Rollout, str, datetime | None]:
    """With its status and its step's start. A checkout may be steps behind its controller."""
    if local.settings.control is None:
        last = Journal(local).last(local.step)
        return local, local.settings.status, last.began if last else None
    home = Home(local)
    rollout, stint = home.rollout(home.state.merged) or local, home.state.stint
    status = "killed" if Switch(home).kill else rollout.settings.status
    return rollout, status, stint.began if stint else None
