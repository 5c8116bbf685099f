"""Checks on the tools that the agent called."""

from collections.abc import Sequence
from math import inf

from shiphold import values
from shiphold.checks.base import Context, Fault, Finding, Tester, brief
from shiphold.checks.matching import mismatch, parsed
from shiphold.checks.trial import Trial
from shiphold.exchange import ToolCall
from shiphold.records.traffic.fakes import call_key, is_failure
from shiphold.sandbox.watchdog import Watchdog
from shiphold.suite.schema.check import Check, ToolCount, ToolPattern
from shiphold.suite.schema.fields import listed
from shiphold.wording import count

UNREPORTED = Fault(
    "the agent did not report its tool calls. Reply with `tool_calls`, as [] when there are none",
    "error",
)


class CallsTester(Tester):
    def __init__(self, spec: Check, context: Context) -> None:
        self._ignores_failed = spec.ignore_failed

    def test(self, trial: Trial, watchdog: Watchdog) -> Finding:
        if (calls := trial.tool_calls) is None:
            return UNREPORTED
        if self._ignores_failed:
            calls = [call for call in calls if not _has_failed(call, trial.case.fakes)]
        return self.test_calls(calls)

    def test_calls(self, calls: Sequence[ToolCall]) -> Finding:
        raise NotImplementedError

    def evidence(self, trial: Trial) -> str:
        return _shown(trial.tool_calls or ())


class PatternsTester(CallsTester):
    def __init__(self, spec: Check, context: Context) -> None:
        super().__init__(spec, context)
        given: list[str | ToolPattern] = listed(spec.setting)
        self.patterns = [ToolPattern(one) if isinstance(one, str) else one for one in given]


class Called(PatternsTester):
    def test_calls(self, calls: Sequence[ToolCall]) -> Finding:
        for pattern in self.patterns:
            if not any(_fits(pattern, call) for call in calls):
                return Fault(f"expected a call of {_named(pattern)}, got {_shown(calls)}")
        return None


class Forbidden(PatternsTester):
    def test_calls(self, calls: Sequence[ToolCall]) -> Finding:
        for pattern in self.patterns:
            if made := [call for call in calls if _fits(pattern, call)]:
                return Fault(f"expected no call of {_named(pattern)}, got {_shown(made)}")
        return None


class Order(PatternsTester):
    def test_calls(self, calls: Sequence[ToolCall]) -> Finding:
        later = iter(calls)
        if all(any(_fits(pattern, call) for call in later) for pattern in self.patterns):
            return None
        order = " then ".join(map(_named, self.patterns))
        return Fault(f"expected {order}, got {_shown(calls)}")


class Count(CallsTester):
    def __init__(self, spec: Check, context: Context) -> None:
        super().__init__(spec, context)
        given = spec.setting
        self._rule = given if isinstance(given, ToolCount) else ToolCount(min=given, max=given)

    def test_calls(self, calls: Sequence[ToolCall]) -> Finding:
        rule = self._rule
        made = [call for call in calls if _fits(rule, call)]
        if rule.min <= len(made) <= (inf if rule.max is None else rule.max):
            return None
        came = f"{len(made):,}: {_shown(made)}" if made else "none"
        return Fault(f"expected {_allowance(rule)} of {_named(rule)}, got {came}")


def _has_failed(call: ToolCall, fakes: Sequence[ToolCall]) -> bool:
    """A call that fails only for want of a fake might have worked, so it still counts."""
    if not is_failure(call.result):
        return False
    key = call_key(call.name, call.args)
    return not fakes or any(call_key(fake.name, fake.args) == key for fake in fakes)


def _fits(pattern: ToolPattern | ToolCount, call: ToolCall) -> bool:
    if pattern.name not in (None, call.name):
        return False
    return not pattern.args or mismatch(pattern.args, parsed(call.args)) is None


def _allowance(rule: ToolCount) -> str:
    if rule.max is None:
        return f"at least {count(rule.min, 'call')}"
    least = "" if rule.min == rule.max else f"{rule.min:,} to " if rule.min else "at most "
    return least + count(rule.max, "call")


def _named(pattern: ToolPattern | ToolCount) -> str:
    name = pattern.name or "any tool"
    return f"{name}({brief(pattern.args)})" if pattern.args else name


def _shown(calls: Sequence[ToolCall]) -> str:
    shown = (f"{call.name}({values.show(call.args) if call.args else ''})" for call in calls)
    return ", ".join(shown) or "no calls"
