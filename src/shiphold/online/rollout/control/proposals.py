"""The one pull request that should be open, and making it so."""

import re
from collections.abc import Callable
from functools import partial
from typing import Literal

from msgspec import Struct

from shiphold import values
from shiphold.online.rollout.analysis.results import Analysis
from shiphold.online.rollout.control.signed_list import current_stint
from shiphold.online.rollout.control.state import Home, Stint
from shiphold.online.rollout.control.switch import Kill, Switch
from shiphold.online.rollout.control.yaml_edit import with_value
from shiphold.online.rollout.plan import Exposure, Rollout
from shiphold.vcs.pull_requests import Branch, Change, Pull

Kind = Literal["advance", "complete", "pause", "rollback"]
_STATUS = {"complete": "complete", "pause": "paused", "rollback": "rolled_back"}
_TITLES = {
    "advance": "Advance {} to {}",
    "complete": "Promote {} to everyone",
    "pause": "Pause {}",
    "rollback": "Roll back {}",
}


class Proposal(Struct, frozen=True, kw_only=True):
    rollout: Rollout
    commit: str
    kind: Kind
    occasion: str
    """The kill or the stint that it comes from. Each has at most one of a kind."""
    analysis: Analysis | None
    kill: Kill | None = None

    @property
    def setting(self) -> tuple[str, str]:
        after = self.rollout.after(self.rollout.step)
        if after and self.kind == "advance":
            return "step", after.name
        return "status", _STATUS[self.kind]

    @property
    def exposure(self) -> Exposure:
        """Once it is merged."""
        if self.kind == "advance" and (after := self.rollout.after(self.rollout.step)):
            return self.rollout.exposure(after)
        return Exposure(percent=100 * (self.kind == "complete"))

    @property
    def branch(self) -> str:
        cause = values.fingerprint((self.rollout.name, self.occasion, self.setting))
        return f"shiphold/{_slug(self.rollout.name)}-{self.kind}-{cause[:10]}"

    @property
    def title(self) -> str:
        return _TITLES[self.kind].format(_slug(self.rollout.name), _slug(self.setting[1]))

    @property
    def is_due(self) -> bool:
        """A promotion that is open stays open while the evidence wavers short of a breach."""
        has_passed = self.analysis is not None and self.analysis.decision.action == "advance"
        return has_passed or self.kind in ("pause", "rollback")


Describe = Callable[[Proposal], str]


def wanted(home: Home, analysis: Analysis | None) -> Proposal | None:
    state = home.state
    rollout = home.rollout(state.merged)
    if not (state.merged and rollout) or rollout.settings.status == "rolled_back":
        return None
    proposal = partial(Proposal, rollout=rollout, commit=state.merged.commit)
    if kill := Switch(home).kill:
        return proposal(kind="rollback", occasion=kill.id, analysis=state.fatal, kill=kill)
    stint = current_stint(home, state)
    if stint is None or rollout.settings.status != "running":
        return None
    occasion, finding = stint.began.isoformat(), stint.finding(analysis)
    return proposal(kind=_kind(rollout, stint), occasion=occasion, analysis=finding)


def _kind(rollout: Rollout, stint: Stint) -> Kind:
    if stint.breach:  # in a shadow step there is nobody to pause for
        return "rollback" if rollout.step.kind == "shadow" else "pause"
    return "advance" if rollout.after(rollout.step) else "complete"


def withdraw_others(home: Home, branch: Branch, proposal: Proposal | None) -> None:
    is_breach = proposal and proposal.kind in ("pause", "rollback")
    why = "the rollout is to be stopped" if is_breach else "the rollout has changed since"
    for head in home.state.branches:
        if proposal is None or head != proposal.branch:
            if pull := branch.withdraw(head, f"Withdrawn by shiphold: {why}."):
                home.audit.append(home.event("withdrawal", why, url=pull.html_url))
            home.update(branches=tuple(each for each in home.state.branches if each != head))


def propose(home: Home, branch: Branch, proposal: Proposal, describe: Describe) -> Pull | None:
    head, known = proposal.branch, home.state.branches
    if not proposal.is_due:
        return branch.pull_from(head) if head in known else None
    if head not in known:  # first, so that one opened just before a crash can be withdrawn
        home.update(branches=(*known, head))
    key, value = proposal.setting
    change = Change(
        branch=head,
        commit=proposal.commit,
        title=proposal.title,
        body=describe(proposal),
        path=home.control.forge.path,
        edit=partial(with_value, key=key, value=value),
    )
    pull = branch.propose(change)
    home.audit.append(home.event(proposal.kind, None, url=pull.html_url))
    return pull


def _slug(name: str) -> str:
    """Fit for a branch, and for a title or commit message, where `#1` and `@a` would act."""
    return "-".join(re.findall(r"[A-Za-z0-9_]+", name))[:60] or "rollout"
