"""When each step began, and how the analyses went since. The panels draw it."""

from datetime import datetime
from urllib.parse import quote

from shiphold.online.rollout.analysis.model import Analysis
from shiphold.online.rollout.schema import Rollout, Step
from shiphold.records.ledger import Ledger, Stored, locked

_THINNING = 1.02


class Entered(Stored, frozen=True, tag="shiphold/rollout-step@1"):
    step: str
    at: datetime


class Look(Stored, frozen=True, tag="shiphold/rollout-look@1"):
    analysis: Analysis


class Journal:
    def __init__(self, rollout: Rollout) -> None:
        self.folder = rollout.beside(".shiphold/rollouts") / quote(rollout.name, safe="")
        self._steps = Ledger(self.folder / "steps.jsonl", Entered)
        self._looks = Ledger(self.folder / "looks.jsonl", Look)

    def began(self, step: Step) -> datetime | None:
        """None unless this is the step that was entered last."""
        return next((last.at for last in [*self._steps][-1:] if last.step == step.name), None)

    def enter(self, step: Step, now: datetime) -> datetime:
        """When the step began, which is now unless it is under way."""
        with locked(self._steps.path):
            return self.began(step) or self.restart(step, now)

    def restart(self, step: Step, now: datetime) -> datetime:
        """Set aside what was measured so far, as after a pause."""
        self._steps.append(Entered(step=step.name, at=now))
        return now

    def looks(self) -> list[Analysis]:
        return [look.analysis for look in self._looks]

    def add(self, analysis: Analysis) -> None:
        """Keep it if it is news, or the step has aged by 2%: a month takes some 500 lines."""
        for last in self.looks()[-1:]:
            is_alike = (last.began, last.decision.action) == (
                analysis.began,
                analysis.decision.action,
            )
            if is_alike and analysis.at - last.began < (last.at - last.began) * _THINNING:
                return
        self._looks.append(Look(analysis=analysis))
