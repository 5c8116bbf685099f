"""Where a rollout stands, with the way there."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from shiphold.errors import InputError
from shiphold.online.rollout.analysis.deciding import analyze
from shiphold.online.rollout.analysis.journal import Journal
from shiphold.online.rollout.analysis.model import Analysis
from shiphold.online.rollout.control.kills import Kills
from shiphold.online.rollout.control.state import Home, as_merged
from shiphold.online.rollout.evidence.access import open_evidence
from shiphold.online.rollout.evidence.model import Evidence
from shiphold.online.rollout.schema import Exposure, Rollout, Step, load_rollout


class StepState(Struct, frozen=True):
    step: Step
    exposure: Exposure
    place: Literal["behind", "current", "ahead"]


class Report(Struct, frozen=True, kw_only=True):
    schema: str = "shiphold/rollout@1"
    status: str
    analysis: Analysis
    steps: list[StepState]
    earlier: list[Analysis]

    def exit_status(self) -> int:
        action = "breach" if self.status == "killed" else self.analysis.decision.action
        return {"advance": 0, "breach": 3, "wait": 4}[action]


def report(rollout: Rollout, analysis: Analysis, looks: Sequence[Analysis] | None = None) -> Report:
    """Without `looks`, those of the journal."""
    steps, looks = rollout.settings.steps, Journal(rollout).looks() if looks is None else looks
    here = [step.name for step in steps].index(analysis.step)
    states = [
        StepState(
            step,
            rollout.exposure(step),
            "behind" if n < here else "ahead" if n > here else "current",
        )
        for n, step in enumerate(steps)
    ]
    earlier = [look for look in looks if look.at < analysis.at]
    return Report(status=rollout.settings.status, analysis=analysis, steps=states, earlier=earlier)


def report_now(path: Path, since: datetime | None) -> Report:
    """Nothing is recorded, and nothing acted on."""
    rollout = as_merged(local := load_rollout(path))
    if (began := since or Journal(rollout).began(rollout.step)) is None:
        message = f"the step `{rollout.step.name}` has not begun here. Say when it did with --since"
        raise InputError(f"{message}, or run: shiphold rollout serve {path}", path)
    with open_evidence(local) as evidence:
        found = report(rollout, analyze(rollout, rollout.step, began, datetime.now(UTC), evidence))
    is_killed = local.settings.control and Kills(Home(local)).standing
    return replace(found, status="killed") if is_killed else found


def look(path: Path, evidence: Evidence) -> None:
    rollout, now = load_rollout(path), datetime.now(UTC)
    journal = Journal(rollout)
    journal.add(analyze(rollout, rollout.step, journal.enter(rollout.step, now), now, evidence))
