"""Where a rollout stands after a tick."""

from datetime import datetime

from msgspec import Struct

from shiphold.online.rollout.analysis.results import Analysis
from shiphold.online.rollout.control.signed_list import current_stint, exposure_of, in_force
from shiphold.online.rollout.control.state import Home
from shiphold.online.rollout.control.switch import Kill, Switch
from shiphold.vcs.pull_requests import Pull


class Standing(Struct, frozen=True, kw_only=True):
    schema: str = "shiphold/rollout-tick@1"
    rollout: str
    step: str | None
    status: str | None
    """As merged. None until the file has been read from the forge."""
    candidate: str
    """As clients must name it."""
    percent: float
    named_users: int
    began: datetime | None
    lapsed: float
    """Seconds of this step without a valid list."""
    kill: Kill | None
    problem: str | None
    analysis: Analysis | None
    """The breach that stands, or else this tick's."""
    pull: Pull | None = None
    failures: list[str] = []
    list_file: str
    expires: datetime | None
    public_key: str = ""

    def exit_status(self) -> int:
        if self.kill or (self.analysis and self.analysis.decision.action == "breach"):
            return 3
        return 1 if self.failures else 4 if self.problem else 0


def standing(home: Home, analysis: Analysis | None) -> Standing:
    state, kill = home.state, Switch(home).kill
    rollout, stint = home.rollout(state.merged), current_stint(home, state)
    exposure = exposure_of(in_force(home, state))
    return Standing(
        rollout=home.local.name,
        step=rollout.step.name if rollout else None,
        status=rollout.settings.status if rollout else None,
        candidate=state.stamp,
        percent=exposure.percent,
        named_users=len(exposure.users),
        began=stint.began if stint else None,
        lapsed=stint.lapsed if stint else 0,
        kill=kill,
        problem=(state.merged.problem if state.merged else None) or _unlifted(home),
        analysis=state.fatal if kill else stint.finding(analysis) if stint else None,
        list_file=str(home.list),
        expires=state.expires,
    )


def _unlifted(home: Home) -> str | None:
    if Switch(home).flips:
        return None
    return (
        "this folder has no record of the kill switch, so it is off. If the rollout has run "
        "before, restore .shiphold/rollouts/, since it may have been killed. To start it, run: "
        f"shiphold rollout lift {home.local.path} --reason TEXT"
    )
