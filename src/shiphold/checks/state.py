"""Checks on what the agent did to the world."""

from collections.abc import Awaitable, Iterable
from typing import Any

from shiphold.checks.base import Context, Fault, Finding, Tester
from shiphold.checks.matching import Change, changes, dotted
from shiphold.checks.output import Expect
from shiphold.checks.trial import Trial
from shiphold.sandbox.watchdog import Watchdog
from shiphold.suite.schema.check import Check
from shiphold.wording import some

UNOBSERVED = Fault("the world was not observed. Have the `observe` hook return it", "error")


class EndState(Expect):
    def test(self, trial: Trial, watchdog: Watchdog) -> Finding | Awaitable[Finding]:
        return UNOBSERVED if trial.after is None else super().test(trial, watchdog)

    def whole(self, trial: Trial) -> Any:
        return trial.after


class ChangesOnly(Tester):
    def __init__(self, spec: Check, context: Context) -> None:
        paths: list[str] = spec.setting
        self._allowed = [path.split(".") for path in paths]
        self._wanted = f"changes only under {some(paths)}" if paths else "no changes"

    def test(self, trial: Trial, watchdog: Watchdog) -> Finding:
        if trial.after is None:
            return UNOBSERVED
        stray = [
            change
            for change in changes(trial.before, trial.after)
            if not any(map(change.is_under, self._allowed))
        ]
        return Fault(f"expected {self._wanted}, got {_listed(stray)}") if stray else None

    def evidence(self, trial: Trial) -> str:
        return _listed(changes(trial.before, trial.after))


def _listed(found: Iterable[Change]) -> str:
    named = [f"{dotted(change.steps) or 'the whole world'} {change.kind}" for change in found]
    return some(named, 20) or "no changes"
