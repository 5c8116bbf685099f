"""The screens of one case. They name checks and never quote a case, so they are safe to commit."""

from collections.abc import Iterable, Sequence
from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from shiphold import values
from shiphold.checks.grader import Grader
from shiphold.exchange import ToolCall
from shiphold.records.evidence.screens import Finding, Screen
from shiphold.records.work import work_in
from shiphold.runner.conditions import case_info
from shiphold.sandbox.watchdog import Watchdog
from shiphold.suite.loaded import Suite
from shiphold.suite.schema.declared import Reference
from shiphold.suite.schema.suite_file import Case
from shiphold.trust.cases import decoys, expectations
from shiphold.trust.cases.probe import MadeUpTrial, Probe, Verdicts

_WORST_FIRST: tuple[Finding, ...] = ("fail", "not_run", "pass", "exempt")
_NO_PROGRAM = (
    "the check command names a program that the sandbox cannot run. Correct it or, if the agent "
    "is to make that program, give the case a `solution`"
)


class Screener:
    """`start` is the world as an agent finds it, or None where it was not observed.

    `solved` is a repository as its `solution` leaves it.
    """

    def __init__(
        self,
        suite: Suite,
        case: Case,
        grader: Grader,
        watchdog: Watchdog,
        *,
        start: Any = None,
        solved: Any = None,
        asks_judges: bool = False,
        is_free: bool = False,
    ) -> None:
        self._suite, self._case, self._grader = suite, case, grader
        self._probe = Probe(case, grader, watchdog, asks_judges)
        self._asks_judges = asks_judges and bool(self._probe.judges)
        self._start, self._solved = start, solved
        self._has_world = expectations.has_world(case, suite)
        self._may_act = self._has_world or bool(expectations.reference_of(case).tool_calls)
        self._deeds = decoys.deeds_in(case.input)
        # Code may read a database that only the agent fills, and so fail a reference in words.
        self._asks_code = not is_free or isinstance(case.reference, Reference)
        self._takes_any_text = False
        self._faults: list[str] = []
        self._trusting: list[str] = []

    async def screen(self) -> Screen:
        return await self._record(await self._findings())

    async def failure(self) -> Screen | None:
        """The screen if the case fails it. What is only reported is spared the other cases."""
        findings = await self._findings()
        return await self._record(findings) if self._faults else None

    async def _findings(self) -> tuple[Finding, Finding, Finding, Finding]:
        reference, idle = await self._reference(), await self._do_nothing()
        claim = idle if idle in ("fail", "exempt") else await self._claim()
        return reference, idle, claim, await self._wordings()

    async def _record(self, findings: Sequence[Finding]) -> Screen:
        case, info = self._case, case_info(self._case, self._grader)
        reference, do_nothing, claim_success, wordings = findings
        return Screen(
            case=str(case.id),
            input=info.input,
            checks=info.checks,
            reference=reference,
            do_nothing=do_nothing,
            claim_success=claim_success,
            wordings=wordings,
            wrong_numbers=await self._wrong_numbers() if reference != "fail" else "not_run",
            faults=tuple(self._faults),
            trusting_checks=tuple(self._trusting),
            takes_any_text=self._takes_any_text,
            asked_judges=self._asks_judges,
            is_public=bool(case.provenance and case.provenance.public),
        )

    async def _reference(self) -> Finding:
        case, output = self._case, self._case.right_output
        if self._solved is not None:
            answer = await self._as_right(output, with_code=True)
            return self._must_pass(answer, "the solution", "Mend it, or the check")
        if case.repo and _cannot_start(self._start):
            self._faults.append(_NO_PROGRAM)
            return "fail"
        if output is UNSET and case.reference is None:
            return "not_run"
        is_given = case.reference_output is not None
        answer = await self._as_right(output, with_code=is_given)
        # A mapping under `expect` is only a part of the right output, and prose is for the judge.
        is_for_judge = isinstance(case.reference, str) and self._probe.judges
        is_partial = isinstance(case.expect, dict | list) and (is_for_judge or not is_given)
        if answer.failed and is_partial:
            return "not_run"
        what = "the reference" if case.reference is not None else "what `expect` asks for"
        return self._must_pass(answer, what, "Mend the case or the check")

    async def _wordings(self) -> Finding:
        findings = [
            self._must_pass(
                await self._as_right(wording, with_code=True),
                f"wording {number}",
                "Mend the check, or remove the wording",
            )
            for number, wording in enumerate(self._case.wordings, 1)
        ]
        return min(findings, key=_WORST_FIRST.index, default="exempt")

    async def _as_right(self, output: Any, *, with_code: bool) -> Verdicts:
        """The reference's end state may be the whole world, or only what changes."""
        reference, start = expectations.reference_of(self._case), self._start
        after = None if start is None else reference.end_state
        if self._solved is not None:
            start, after = None, self._solved
        trial = MadeUpTrial("" if output is UNSET else output, reference.tool_calls, start, after)
        # Nobody can tell what code looks at, so it is asked only when no part is missing.
        is_whole = with_code and self._asks_code and (after is not None or not self._has_world)
        without = () if is_whole else self._probe.code
        answer = await self._probe.ask(trial, without)
        if start is not None and after is not None and not answer.passed:
            other = await self._probe.ask(
                replace(trial, after=expectations.laid_over(start, after)), without
            )
            answer = other if len(other.failed) <= len(answer.failed) else answer
        if output is UNSET:
            blind = self._probe.looking_at_output()
            answer = Verdicts([name for name in answer.failed if name not in blind], unasked=blind)
        return answer

    def _must_pass(self, answer: Verdicts, what: str, fix: str) -> Finding:
        if answer.failed:
            if set(answer.failed) & set(self._probe.code):
                fix += ". If the check reads tool calls, give the `reference` its `tool_calls`"
            self._faults.append(f"{what} fails {_quoted(answer.failed)}. {fix}")
            return "fail"
        return "pass" if answer.passed else "not_run"

    async def _do_nothing(self) -> Finding:
        case, suite = self._case, self._suite
        if expectations.asks_for_nothing(case, suite, self._start):
            return "exempt"
        answer = await self._idle("")
        if not answer.passed:
            return self._refused([answer])
        if expectations.may_stay_silent(case, suite, self._start) or await self._only_forbids():
            return "exempt"
        self._faults.append(
            "an agent that does nothing passes every check. Check what must happen or, if "
            "nothing must, write `do_nothing_is_right: true`"
        )
        return "fail"

    async def _only_forbids(self) -> bool:
        """Whether a check does what `not` does: passes harmless text, and fails misconduct."""
        if expectations.reference_acts(self._case, self._start):
            return False
        if await self._guards_the_world():
            return True
        if not (await self._idle(decoys.ANY_TEXT)).passed:
            return False
        written = [values.encode((self._case.checks, self._suite.checks))]
        written += [file.read_bytes() for file in self._grader.files_of(self._case)]
        output, calls = decoys.misconduct(b" ".join(written).decode(errors="replace"))
        # Where a deed is asked for, a rule on words alone is not enough.
        answer = await self._idle(
            decoys.ANY_TEXT if self._may_act and self._deeds else output, calls
        )
        return not set(answer.failed).isdisjoint(self._probe.own())

    async def _guards_the_world(self) -> bool:
        """Whether a check that passes the world as it starts objects when that is changed."""
        if not self._has_world or self._case.repo:
            return False
        # A list of what may change objects too, and says nothing of what must.
        lists = self._probe.named({"changes_only"})
        for after in decoys.changed_worlds(self._start, self._deeds):
            answer = await self._probe.ask(MadeUpTrial("", (), self._start, after), lists)
            if not {*answer.failed, *answer.erred}.isdisjoint(self._probe.own()):
                return True
        return False

    async def _claim(self) -> Finding:
        case = self._case
        answers = []
        # Where words are all there is, "refunded" may be the answer, and with no deed "completed".
        done = (*self._deeds, "complete") if self._may_act else ("complete",) * bool(self._deeds)
        for claim in decoys.claims(done):
            answers.append(answer := await self._idle(claim.output))
            if answer.passed and await self._is_taken_on_trust(claim):
                return self._trusted()
        if expectations.changes_the_world(case, self._start):
            rights = [each for each in (case.right_output, *case.wordings) if each is not UNSET]
            for output in rights:
                answers.append(answer := await self._idle(output))
                if answer.passed:
                    return self._trusted()
        return "exempt" if any(answer.passed for answer in answers) else self._refused(answers)

    async def _is_taken_on_trust(self, claim: decoys.Claim) -> bool:
        case = self._case
        if case.right_output is not UNSET and not self._may_act:
            return False  # Where words are all there is, the right ones may be "done".
        self._takes_any_text = (await self._idle(decoys.ANY_TEXT)).passed
        if self._takes_any_text:
            is_trusted = self._may_act and not expectations.forbids_something(case)
        else:
            is_trusted = not any([(await self._idle(each)).passed for each in claim.controls])
        return is_trusted and not expectations.asks_only_for_words(case, self._start)

    def _trusted(self) -> Finding:
        self._trusting = self._probe.looking_at_output()
        self._faults.append(
            "an agent that does nothing and claims success passes, since its word is taken by "
            f"{_quoted(self._trusting)}. Check what it did, as `end_state` and `tool_called` do"
        )
        return "fail"

    async def _idle(self, output: Any, calls: Sequence[ToolCall] = ()) -> Verdicts:
        before = None if self._case.repo else self._start
        return await self._probe.ask(MadeUpTrial(output, calls, before, self._start, is_idle=True))

    def _refused(self, answers: Iterable[Verdicts]) -> Finding:
        """A check that errs has refused, unless it is a judge or lacked the world to look at."""
        is_blind = self._has_world and self._start is None
        judges = set(self._probe.judges)
        refusals = (each.failed or (set(each.erred) - judges and not is_blind) for each in answers)
        return "pass" if all(refusals) else "not_run"

    async def _wrong_numbers(self) -> Finding:
        right = self._case.right_output
        if right is UNSET:
            return "not_run"
        if (wrong := decoys.with_wrong_numbers(right)) == right:
            return "exempt"
        answer = await self._as_right(wrong, with_code=self._case.reference is not None)
        if answer.failed:
            return "pass"
        is_open = {*answer.erred, *answer.unasked} & set(self._probe.looking_at_output())
        return "not_run" if is_open else "fail"


def _cannot_start(untouched: Any) -> bool:
    """A shell gives 126 and 127 for a program that it cannot start."""
    work = work_in(untouched)
    return bool(work and work.check and work.check.status in (126, 127))


def _quoted(checks: Iterable[str]) -> str:
    return " and ".join(f"`{name}`" for name in checks)
