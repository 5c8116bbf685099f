"""Checks made of other checks."""

from shiphold.checks.base import Context, Fault, Finding, Tester, brief, consult
from shiphold.checks.trial import Trial
from shiphold.sandbox.watchdog import Watchdog
from shiphold.suite.schema.check import Check

# What `any_of` amounts to when none passes: the kind that is least able to become a pass.
PRECEDENCE = ("error", "missing", "fail")


class Not(Tester):
    def __init__(self, spec: Check, context: Context) -> None:
        self._inner = context.build(spec.setting)
        self._unwanted = brief(spec.setting)
        self.files = self._inner.files

    async def test(self, trial: Trial, watchdog: Watchdog) -> Finding:
        found = await consult(self._inner, trial, watchdog)
        if found is None:
            return Fault(f"expected not {self._unwanted}, got {self.evidence(trial)}")
        return None if found.kind == "fail" else found

    def evidence(self, trial: Trial) -> str:
        return self._inner.evidence(trial)


class AnyOf(Tester):
    def __init__(self, spec: Check, context: Context) -> None:
        self._options = [context.build(option) for option in spec.setting]
        self.files = [file for option in self._options for file in option.files]

    async def test(self, trial: Trial, watchdog: Watchdog) -> Finding:
        faults = []
        for option in self._options:
            if (found := await consult(option, trial, watchdog)) is None:
                return None
            faults.append(found)
        kind = min((fault.kind for fault in faults), key=PRECEDENCE.index)
        return Fault("; or ".join(fault.reason for fault in faults), kind)

    def evidence(self, trial: Trial) -> str:
        return " and ".join(dict.fromkeys(option.evidence(trial) for option in self._options))
