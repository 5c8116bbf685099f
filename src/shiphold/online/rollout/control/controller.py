"""One tick: watch, follow the forge, publish, propose. Any tick may be cut short or repeated."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from functools import cache

from filelock import FileLock, Timeout
from msgspec.structs import replace

from shiphold.errors import ShipholdError
from shiphold.online.rollout.analysis.decision import analyze
from shiphold.online.rollout.analysis.results import Analysis, Decision, Reason
from shiphold.online.rollout.control import proposals
from shiphold.online.rollout.control.merged import branch_of, follow
from shiphold.online.rollout.control.signed_list import current_stint, in_force, publish
from shiphold.online.rollout.control.signer import Signer
from shiphold.online.rollout.control.standing import Standing, standing
from shiphold.online.rollout.control.state import Home
from shiphold.online.rollout.control.switch import Switch
from shiphold.online.rollout.evidence.access import open_evidence
from shiphold.online.rollout.evidence.samples import Evidence
from shiphold.online.rollout.plan import Rollout
from shiphold.online.rollout.schema import Step, duration
from shiphold.vcs.pull_requests import Pull


class Controller:
    def __init__(self, local: Rollout, describe: proposals.Describe) -> None:
        self.home = Home(local)
        self._describe = describe
        self._switch = Switch(self.home)
        self._signer = Signer.from_pem(local.secret(self.home.control.key, "control.key"))

    def tick(self, evidence: Evidence) -> Standing:
        """The evidence comes first, so that no trouble with the forge can delay a kill."""
        failures: list[str] = []
        analysis, pull = None, None
        with _noting(failures):
            analysis = self._watch(evidence)
        is_watched = not failures
        with _noting(failures):
            self._switch.audit()
        try:
            with FileLock(self.home.folder / "forge.lock", timeout=0):
                pull = self._consult(analysis, is_watched, failures)
        except Timeout:  # another tick is at the forge, and may wait there for minutes
            self._publish(is_watched)
        found = standing(self.home, analysis)
        return replace(found, pull=pull, failures=failures, public_key=self._signer.public_key)

    def tick_alone(self) -> Standing:
        """The store is opened on first need, so that a tick without it still does the rest."""
        with ExitStack() as stack:
            store = cache(lambda: stack.enter_context(open_evidence(self.home.local)))
            return self.tick(lambda question: store().samples(question))

    def guard(self, evidence: Evidence) -> None:
        """A tick without the forge."""
        self._watch(evidence)
        self._publish(is_watched=True)
        self._switch.audit()

    def _watch(self, evidence: Evidence) -> Analysis | None:
        with self.home.locked():
            if self._switch.kill:  # a crash may have come between the kill and the list
                self._switch.go_dark()
        state = self.home.state
        rollout, stint = in_force(self.home, state), current_stint(self.home, state)
        if not (rollout and stint and rollout.settings.status == "running"):
            return None
        now = datetime.now(UTC)
        analysis = analyze(rollout, rollout.step, stint.began, now, evidence)
        analysis = _unless_lapsed(analysis, rollout.step, stint.lapsed + state.gap(now))
        with self.home.locked():
            if analysis.decision.action == "breach":
                self._on_breach(analysis)
            self.home.journal.add(analysis)
        return analysis

    def _on_breach(self, analysis: Analysis) -> None:
        stint = current_stint(self.home, self.home.state)
        if stint is None or stint.began != analysis.began:
            return  # it was killed, lifted or changed during the analysis
        if analysis.decision.source == "gateway":
            why = "; ".join(reason.message for reason in analysis.decision.reasons)
            self._switch.fire(why, analysis)
        elif not stint.breach:
            self.home.update(stint=replace(stint, breach=analysis))

    def _consult(
        self, analysis: Analysis | None, is_watched: bool, failures: list[str]
    ) -> Pull | None:
        branch = None
        with _noting(failures):
            follow(self.home, reached := branch_of(self.home.control.forge))
            branch = reached
        self._publish(is_watched)
        if branch is None:
            return None
        proposal = proposals.wanted(self.home, analysis)
        with _noting(failures):
            proposals.withdraw_others(self.home, branch, proposal)
        with _noting(failures):
            if proposal:
                return proposals.propose(self.home, branch, proposal, self._describe)
        return None

    def _publish(self, is_watched: bool) -> None:
        """A candidate that cannot be watched is not kept alive: its list runs out."""
        with self.home.locked():
            if is_watched or not in_force(self.home, self.home.state):
                publish(self.home, self._signer, datetime.now(UTC))


class Ticker:
    """The controller inside `rollout serve`. It tells only what is news."""

    def __init__(self, controller: Controller, tell: Callable[[Standing], None]) -> None:
        branch_of(controller.home.control.forge)  # refuses a missing token now, not on each tick
        self.list_file = controller.home.list
        self._controller, self._tell = controller, tell
        self.seconds = duration(controller.home.control.every).total_seconds()
        self._overdue = math.inf
        self._told: object = None

    def tick(self, evidence: Evidence) -> None:
        self._overdue = time.monotonic() + self.seconds
        try:
            now = self._controller.tick(evidence)
        finally:
            self._overdue = math.inf
        action = now.analysis and now.analysis.decision.action
        gist = (now.status, now.began, now.kill, now.problem, action, now.pull, now.failures)
        if gist != self._told:
            self._told = gist
            self._tell(now)

    def stand_in(self, evidence: Evidence) -> None:
        """A forge that hangs holds a tick for minutes, and must not hold up a kill."""
        if time.monotonic() > self._overdue:
            self._controller.guard(evidence)


def _unless_lapsed(analysis: Analysis, step: Step, lapse: float) -> Analysis:
    baked = analysis.at - analysis.began - timedelta(seconds=lapse)
    if analysis.decision.action != "advance" or baked >= duration(step.bake):
        return analysis
    why = f"the list was expired for {lapse:,.0f} s, which is no part of the bake"
    return replace(analysis, decision=Decision("wait", [Reason("bake", why)]))


@contextmanager
def _noting(failures: list[str]) -> Iterator[None]:
    try:
        yield
    except (ShipholdError, OSError) as error:
        failures.append(str(error))
