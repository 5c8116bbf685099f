"""Applies a suite's checks to finished trials."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Literal

from msgspec import UNSET, Struct
from msgspec.structs import replace

from shiphold import values
from shiphold.checks import KINDS
from shiphold.checks.base import Context, Fault, Finding, Scored, Tester
from shiphold.checks.judge import JudgeCheck
from shiphold.checks.output import CaseExpect
from shiphold.checks.scorebook import Scorebook, Scores
from shiphold.checks.trial import Trial
from shiphold.judges.panel import Panel
from shiphold.records.attempt import CheckVerdict, Judged
from shiphold.records.manifest import JudgeInfo
from shiphold.sandbox.code_files import digest_of
from shiphold.sandbox.watchdog import Watchdog
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.judges import judges_of
from shiphold.suite.loaded import Suite
from shiphold.suite.locate import refuse_at
from shiphold.suite.schema.check import Check
from shiphold.suite.schema.suite_file import Case

Judging = Literal["ask", "cached", "skip"]
"""With `cached`, a verdict that is not in the cache is an error. `skip` leaves judges out."""


class Grading(Struct, frozen=True):
    """What the checks made of one trial."""

    passed: bool | None
    """None when a check erred and none failed, and when only skipped judges check the case."""
    checks: Mapping[str, CheckVerdict]
    detail: str | None
    scores: Scores | None = None
    judged: Mapping[str, Judged] | None = None


class _Step(Struct, frozen=True):
    """One check of a case."""

    name: str
    tester: Tester
    fingerprint: str
    kinds: frozenset[str]


class _Plan:
    """All the checks of a case. Cases that differ only in `expect` share one."""

    def __init__(self, steps: Sequence[_Step]) -> None:
        judges = {step.name: step for step in steps if isinstance(step.tester, JudgeCheck)}
        self.judges = [step.tester for step in steps if isinstance(step.tester, JudgeCheck)]
        # A judge goes by one name, so it is asked once where both case and suite list it.
        steps = [*(step for step in steps if step.tester not in self.judges), *judges.values()]
        names = _numbered(step.name for step in steps)
        self.tests = [(name, step.tester.test) for name, step in zip(names, steps, strict=True)]
        self.kinds = {name: step.kinds for name, step in zip(names, steps, strict=True)}
        self.files = [file for step in steps for file in step.tester.files]
        self.fingerprint = values.fingerprint([step.fingerprint for step in steps])
        self.all_passed = Grading(True if names else None, dict.fromkeys(names, "pass"), None)

    def grading(self, faults: dict[str, Fault], case: Case) -> Grading:
        checks = dict(self.all_passed.checks)
        for name, fault in faults.items():
            checks[name] = "error" if fault.kind == "error" else "fail"
        detail = "; ".join(fault.reason for fault in faults.values())
        if case.holdout:
            detail = f"a holdout case, which did not pass {', '.join(faults)}"
        return Grading(False if "fail" in checks.values() else None, checks, detail)


_EXPECT = _Step("expect", CaseExpect(), "expect", frozenset({"expect"}))


class Grader:
    """Every check of a suite, built and found workable before any agent is called."""

    def __init__(self, suite: Suite, workspace: Workspace, judging: Judging = "ask") -> None:
        self._suite = suite
        self._skips_judges = judging == "skip"
        self._judge_names = judges_of(suite).keys()
        self.panel = Panel(
            workspace, suite.settings, suite.secret_sources(), cache_only=judging != "ask"
        )
        self._scorebook = Scorebook()
        self._context = Context(workspace, suite.settings, self._build, self._scorebook, self.panel)
        self._hash_of = cache(digest_of)
        self._steps: dict[bytes, _Step] = {}
        self._shared = self._steps_for(suite.checks)
        self._expect_plan = _Plan([_EXPECT, *self._shared])
        self._bare_plan = _Plan(self._shared)
        self._own_plans = {case.id: self._compile(case) for case in suite.cases if case.checks}
        for plan in (self._expect_plan, *self._own_plans.values()):
            self._scorebook.reserve(plan.all_passed.checks)  # a check's rate goes by its name
        for case in suite.cases if self._judge_names else ():
            self._vet(case)

    async def grade(
        self, trial: Trial, watchdog: Watchdog, settled: Collection[str] = ()
    ) -> Grading:
        """Run every check, also those after one that fails. The caller knows the `settled` ones."""
        plan = self._plan_of(trial.case)
        faults = {}
        scores: dict[str, float] = {}
        judged: dict[str, Judged] = {}
        for name, test in plan.tests:
            if name in settled:
                continue
            try:
                found = test(trial, watchdog)
                if found is not None and not isinstance(found, Fault):
                    found = _collect(await found, name, scores, judged)
            except Exception as error:
                found = Fault(f"`{name}` broke with {type(error).__name__}: {error}", "error")
            if found is not None:
                faults[name] = found
        grading = plan.grading(faults, trial.case) if faults else plan.all_passed
        return (
            replace(grading, scores=scores or None, judged=judged or None)
            if scores or judged
            else grading
        )

    def scores(self, grading: Grading, claimed: Scores | None) -> Scores | None:
        """The checks' scores, with those that the agent claimed under names of its own."""
        whole = bool(grading.checks) and "error" not in grading.checks.values()
        return self._scorebook.merge(claimed, grading.scores, whole=whole)

    def fingerprint(self, case: Case) -> str:
        """A hash of all that decides whether a trial of this case passes."""
        plan = self._plan_of(case)
        reference = (case.reference,) if plan.judges and case.reference is not None else ()
        wordings = ({"wordings": case.wordings},) if case.wordings else ()
        return values.fingerprint((case.expected, plan.fingerprint, *reference, *wordings))

    def kinds_of(self, case: Case) -> Mapping[str, frozenset[str]]:
        """The kinds that each of the case's checks is made of, by its name."""
        return self._plan_of(case).kinds

    def judges_for(self, case: Case) -> Sequence[JudgeCheck]:
        return self._plan_of(case).judges

    def files_of(self, case: Case) -> Sequence[Path]:
        return self._plan_of(case).files

    @property
    def judge_checks(self) -> list[JudgeCheck]:
        return [s.tester for s in self._steps.values() if isinstance(s.tester, JudgeCheck)]

    @property
    def judges(self) -> dict[str, JudgeInfo]:
        """By the names of their checks."""
        return {check.name: check.bound.info for check in self.judge_checks}

    @property
    def files(self) -> set[Path]:
        """The code and schemas that the checks were built from."""
        return {file for step in self._steps.values() for file in step.tester.files}

    def _plan_of(self, case: Case) -> _Plan:
        if case.checks:
            return self._own_plans[case.id]
        return self._bare_plan if case.expect is UNSET else self._expect_plan

    def _compile(self, case: Case) -> _Plan:
        expect = [] if case.expect is UNSET else [_EXPECT]
        return _Plan([*expect, *self._steps_for(case.checks, str(case.id)), *self._shared])

    def _vet(self, case: Case) -> None:
        try:
            for judge in self._plan_of(case).judges:
                judge.vet(case)
        except ValueError as error:
            raise refuse_at(self._suite, str(error), case=str(case.id)) from None

    def _steps_for(self, checks: Iterable[Check], case: str | None = None) -> list[_Step]:
        try:
            return [self._step(c) for c in checks if c.judge is UNSET or not self._skips_judges]
        except ValueError as error:
            raise refuse_at(self._suite, str(error), case=case, key="checks") from None

    def _step(self, check: Check) -> _Step:
        """Built once, however many cases spell out the same check."""
        key = values.encode(check)
        if key not in self._steps:
            self._steps[key] = self._new_step(check, self._build(check))
        return self._steps[key]

    def _new_step(self, check: Check, tester: Tester) -> _Step:
        kinds = frozenset(inner.kind for inner in check.walk())
        if isinstance(tester, JudgeCheck):
            if tester.name.partition("#")[0] in KINDS:
                raise ValueError(f"`{tester.name}` is a kind of check. Give the judge another name")
            fingerprint = f"{tester.name} {tester.bound.info.fingerprint}"
            return _Step(tester.name, tester, fingerprint, kinds)
        if check.name in self._judge_names:
            raise ValueError(f"`{check.name}` names both a judge and another check. Rename one")
        fingerprint = values.fingerprint((check, [*map(self._hash_of, tester.files)]))
        return _Step(check.name or check.kind, tester, fingerprint, kinds)

    def _build(self, check: Check) -> Tester:
        return _tester_of(check.kind)(check, self._context)


@cache
def _tester_of(kind: str) -> Callable[[Check, Context], Tester]:
    tester: Callable[[Check, Context], Tester] = resolve_name(f"shiphold.checks.{KINDS[kind]}")
    return tester


def _collect(
    answer: Finding | Scored, check: str, scores: dict[str, float], judged: dict[str, Judged]
) -> Finding:
    """Add the answer's scores to those of the trial, and return its finding."""
    if not isinstance(answer, Scored):
        return answer
    if answer.judged:
        judged[check] = answer.judged
    if taken := scores.keys() & answer.scores.keys():
        message = f"`{check}` gave the score `{min(taken)}`, as another check did. Rename one"
        return Fault(message, "error")
    scores.update(answer.scores)
    return answer.finding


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
