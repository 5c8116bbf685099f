"""Applies a suite's checks to finished trials."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from hashlib import blake2b
from pathlib import Path

from msgspec import UNSET, Struct
from msgspec.structs import replace

from shiphold import values
from shiphold.checks.base import Context, Fault, Finding, Scored, Tester
from shiphold.checks.output import CaseExpect
from shiphold.checks.registry import KINDS
from shiphold.checks.scorebook import Scorebook, Scores
from shiphold.checks.trial import Trial
from shiphold.records.attempt import CheckVerdict
from shiphold.sandbox.watchdog import Watchdog
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.check_schema import Check
from shiphold.suite.loaded import Suite
from shiphold.suite.locate import refuse_at
from shiphold.suite.schema import Case


class Grading(Struct, frozen=True):
    """What the checks made of one trial."""

    passed: bool | None
    """None when a check erred and none failed."""
    checks: Mapping[str, CheckVerdict]
    detail: str | None
    scores: Scores | None = None


class _Step(Struct, frozen=True):
    """One check of a case."""

    name: str
    tester: Tester
    fingerprint: str


class _Plan:
    """All the checks of a case. Cases that differ only in `expect` share one."""

    def __init__(self, steps: Sequence[_Step]) -> None:
        names = _numbered(step.name for step in steps)
        self.tests = [(name, step.tester.test) for name, step in zip(names, steps, strict=True)]
        self.fingerprint = values.fingerprint([step.fingerprint for step in steps])
        self.all_passed = Grading(True, dict.fromkeys(names, "pass"), None)

    def grading(self, faults: dict[str, Fault]) -> Grading:
        checks = dict(self.all_passed.checks)
        for name, fault in faults.items():
            checks[name] = "error" if fault.kind == "error" else "fail"
        detail = "; ".join(fault.reason for fault in faults.values())
        return Grading(False if "fail" in checks.values() else None, checks, detail)


_EXPECT = _Step("expect", CaseExpect(), "expect")


class Grader:
    """Every check of a suite, built and found workable before any agent is called."""

    def __init__(self, suite: Suite, workspace: Workspace) -> None:
        self._suite = suite
        self._scorebook = Scorebook()
        self._context = Context(workspace, suite.settings, self._build, self._scorebook)
        self._hash_of = cache(_hash_of)
        self._steps: dict[bytes, _Step] = {}
        try:
            self._shared = [self._step(check) for check in suite.checks]
        except ValueError as error:
            raise refuse_at(suite, str(error), key="checks") from None
        self._expect_plan = _Plan([_EXPECT, *self._shared])
        self._bare_plan = _Plan(self._shared)
        self._own_plans = {case.id: self._compile(case) for case in suite.cases if case.checks}
        for plan in (self._expect_plan, *self._own_plans.values()):
            self._scorebook.reserve(plan.all_passed.checks)  # a check's rate goes by its name

    async def grade(self, trial: Trial, watchdog: Watchdog) -> Grading:
        """Run every check, also those after one that fails."""
        plan = self._plan_of(trial.case)
        faults = {}
        scores: dict[str, float] = {}
        for name, test in plan.tests:
            try:
                found = test(trial, watchdog)
                if found is not None and not isinstance(found, Fault):
                    found = _collect(await found, name, scores)
            except Exception as error:
                found = Fault(f"`{name}` broke with {type(error).__name__}: {error}", "error")
            if found is not None:
                faults[name] = found
        grading = plan.grading(faults) if faults else plan.all_passed
        return replace(grading, scores=scores) if scores else grading

    def scores(self, grading: Grading, claimed: Scores | None) -> Scores | None:
        """The checks' scores, with those that the agent claimed under names of its own."""
        whole = bool(grading.checks) and "error" not in grading.checks.values()
        return self._scorebook.merge(claimed, grading.scores, whole=whole)

    def fingerprint(self, case: Case) -> str:
        """A hash of all that decides whether a trial of this case passes."""
        expect = None if case.expect is UNSET else case.expect
        return values.fingerprint((expect, self._plan_of(case).fingerprint))

    @property
    def files(self) -> set[Path]:
        """The code and schemas that the checks were built from."""
        return {file for step in self._steps.values() for file in step.tester.files}

    def _plan_of(self, case: Case) -> _Plan:
        if case.checks:
            return self._own_plans[case.id]
        return self._bare_plan if case.expect is UNSET else self._expect_plan

    def _compile(self, case: Case) -> _Plan:
        try:
            own = [self._step(check) for check in case.checks]
        except ValueError as error:
            raise refuse_at(self._suite, str(error), case=str(case.id)) from None
        expect = [] if case.expect is UNSET else [_EXPECT]
        return _Plan([*expect, *own, *self._shared])

    def _step(self, check: Check) -> _Step:
        """Built once, however many cases spell out the same check."""
        key = values.encode(check)
        if key not in self._steps:
            tester = self._build(check)
            fingerprint = values.fingerprint((check, [*map(self._hash_of, tester.files)]))
            self._steps[key] = _Step(check.name or check.kind, tester, fingerprint)
        return self._steps[key]

    def _build(self, check: Check) -> Tester:
        return KINDS[check.kind](check, self._context)


def _collect(answer: Finding | Scored, check: str, scores: dict[str, float]) -> Finding:
    """Add the answer's scores to those of the trial, and return its finding."""
    if not isinstance(answer, Scored):
        return answer
    if taken := scores.keys() & answer.scores.keys():
        message = f"`{check}` gave the score `{min(taken)}`, as another check did. Rename one"
        return Fault(message, "error")
    scores.update(answer.scores)
    return answer.finding


def _hash_of(file: Path) -> str:
    # Git may check the same file out with either line ending.
    return blake2b(file.read_bytes().replace(b"\r\n", b"\n")).hexdigest()


def _numbered(names: Iterable[str]) -> list[str]:
    """The names made distinct: `regex`, `regex#2`."""
    taken: list[str] = []
    for name in names:
        distinct, number = name, 1
        while distinct in taken:
            number += 1
            distinct = f"{name}#{number}"
        taken.append(distinct)
    return taken
