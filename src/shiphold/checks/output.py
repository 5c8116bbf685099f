"""Checks on what the agent said."""

import re
from collections.abc import Awaitable
from decimal import Decimal
from fractions import Fraction
from typing import Any

from msgspec import UNSET, DecodeError

from shiphold import values
from shiphold.checks.base import Context, Fault, Finding, Tester, brief, limited
from shiphold.checks.matching import Steps, mismatch, parsed, place, shaped_like
from shiphold.checks.trial import Trial
from shiphold.sandbox.watchdog import Watchdog
from shiphold.suite.schema.check import Check, Numeric
from shiphold.suite.schema.fields import listed

NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?", re.ASCII | re.IGNORECASE)


class CaseExpect(Tester):
    """The `expect` of whichever case is graded, so that such cases need no check of their own."""

    def test(self, trial: Trial, watchdog: Watchdog) -> Finding:
        expected, output = trial.case.expect, trial.output
        if (found := mismatch(expected, shaped_like(expected, output))) is None:
            return None
        others = (mismatch(other, shaped_like(other, output)) for other in trial.case.wordings)
        return None if None in others else Fault(found.describe())


class PartTester(Tester):
    """A check on the output, or on the part of it at `path`."""

    def __init__(self, spec: Check, context: Context) -> None:
        self.setting = spec.setting
        self.path = spec.path
        self.steps: Steps = tuple(spec.path.split(".")) if spec.path else ()
        self.ignore_case = spec.ignore_case
        self.timeout = context.settings.timeout

    def test(self, trial: Trial, watchdog: Watchdog) -> Finding | Awaitable[Finding]:
        if (part := self._part(trial)) is UNSET:
            whole = values.show(self.whole(trial))
            return Fault(f"expected something at {self.path}, got nothing in {whole}", "missing")
        return self.test_part(part, watchdog)

    def test_part(self, part: Any, watchdog: Watchdog) -> Finding | Awaitable[Finding]:
        raise NotImplementedError

    def whole(self, trial: Trial) -> Any:
        return trial.output

    def evidence(self, trial: Trial) -> str:
        part = self._part(trial)
        return "nothing" if part is UNSET else values.show(part)

    def fault(self, expected: str, part: Any) -> Fault:
        return Fault(f"expected {place(self.steps)}{expected}, got {values.show(part)}")

    def _part(self, trial: Trial) -> Any:
        whole = self.whole(trial)
        try:
            return values.pick(parsed(whole), self.path) if self.path else whole
        except LookupError:
            return UNSET


class Expect(PartTester):
    def test_part(self, part: Any, watchdog: Watchdog) -> Finding:
        found = mismatch(self.setting, shaped_like(self.setting, part))
        return None if found is None else Fault(found.describe(self.steps))


class Exact(PartTester):
    def test_part(self, part: Any, watchdog: Watchdog) -> Finding:
        part = shaped_like(self.setting, part)
        if not self.ignore_case:
            found = mismatch(self.setting, part, subset=False)
            return None if found is None else Fault(found.describe(self.steps))
        if mismatch(_folded(self.setting), _folded(part), subset=False):
            return self.fault(f"{brief(self.setting)} in any case", part)
        return None


class Contains(PartTester):
    def test_part(self, part: Any, watchdog: Watchdog) -> Finding:
        fold = str.casefold if self.ignore_case else str
        text = fold(_searchable(part))
        absent = [brief(piece) for piece in listed(self.setting) if fold(piece) not in text]
        return self.fault(f"to contain {' and '.join(absent)}", part) if absent else None


class Regex(PartTester):
    def __init__(self, spec: Check, context: Context) -> None:
        super().__init__(spec, context)
        self._pattern = re.compile(self.setting, re.IGNORECASE if self.ignore_case else 0)

    def test_part(self, part: Any, watchdog: Watchdog) -> Awaitable[Finding]:
        return limited(lambda: self._search(part), watchdog, self.timeout)

    def _search(self, part: Any) -> Finding:
        if self._pattern.search(_searchable(part)):
            return None
        return self.fault(f"to match /{self.setting}/", part)


class Near(PartTester):
    """Numbers are taken as the decimals that were written, so 0.4 is within 0.1 of 0.3."""

    def __init__(self, spec: Check, context: Context) -> None:
        super().__init__(spec, context)
        near = self.setting if isinstance(self.setting, Numeric) else Numeric(self.setting)
        value = Fraction(str(near.value))
        margin = max(Fraction(str(near.tolerance)), Fraction(str(near.relative)) * abs(value))
        self._low, self._high = value - margin, value + margin
        self._wanted = f"{near.value} ± {float(margin):g}" if margin else f"{near.value}"

    def test_part(self, part: Any, watchdog: Watchdog) -> Finding:
        text = str(part).strip()
        if NUMBER.fullmatch(text) and self._low <= Decimal(text) <= self._high:
            return None
        return self.fault(self._wanted, part)


class ValidJson(PartTester):
    def test_part(self, part: Any, watchdog: Watchdog) -> Finding:
        try:
            if isinstance(part, str):
                values.decode_sent(part)
        except DecodeError:
            return self.fault("to be JSON", part)
        return None


def _folded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _folded(part) for key, part in value.items()}
    if isinstance(value, list):
        return [_folded(item) for item in value]
    return value.casefold() if isinstance(value, str) else value


def _searchable(value: Any) -> str:
    return value if isinstance(value, str) else _unescaped(value)


def _unescaped(value: Any) -> str:
    """The value laid out as JSON but with its texts verbatim, so that no escape hides a match."""
    if isinstance(value, dict):
        return "{" + ", ".join(f'"{k}": {_unescaped(part)}' for k, part in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_unescaped, value)) + "]"
    return f'"{value}"' if isinstance(value, str) else values.show(value)
