"""The analyses of a rollout so far, which its charts draw."""

from urllib.parse import quote

from shiphold.online.rollout.analysis.results import Analysis
from shiphold.online.rollout.plan import Rollout
from shiphold.online.rollout.schema import Step
from shiphold.records.ledger import Ledger, Stored

_THINNING = 1.02


class Look(Stored, frozen=True, tag="shiphold/rollout-look@1"):
    analysis: Analysis


class Journal:
    def __init__(self, rollout: Rollout) -> None:
        name = quote(rollout.name, safe="").replace("..", "%2E%2E")
        self.folder = rollout.beside(".shiphold/rollouts") / name
        self._looks = Ledger(self.folder / "looks.jsonl", Look)

    def looks(self) -> list[Analysis]:
        return [look.analysis for look in self._looks]

    def last(self, step: Step) -> Analysis | None:
        """None unless the latest look was at this step."""
        return next((look for look in self.looks()[-1:] if look.step == step.name), None)

    def add(self, new: Analysis) -> None:
        """Keep it if it is news, or the step has aged by 2%: a month takes some 500 lines."""
        for old in self.looks()[-1:]:
            is_alike = (old.began, old.decision.action) == (new.began, new.decision.action)
            if is_alike and new.at - old.began < (old.at - old.began) * _THINNING:
                return
        self._looks.append(Look(analysis=new))
