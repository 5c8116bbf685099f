"""Tries made-up trials on the checks of one case."""

from collections.abc import Collection, Sequence
from typing import Any

from msgspec import UNSET, Struct

from shiphold.checks.grader import Grader
from shiphold.checks.trial import Trial
from shiphold.exchange import ToolCall, Turn
from shiphold.sandbox.watchdog import Watchdog
from shiphold.suite.schema.check import REPO_KINDS, STATE_KINDS, TOOL_KINDS
from shiphold.suite.schema.suite_file import Case

_USER_CODE = frozenset({"python", "command"})
_JUDGES = frozenset({"judge"})
_NOT_OUTPUT = frozenset({*STATE_KINDS, *REPO_KINDS, *TOOL_KINDS, "not", "any_of"})


class MadeUpTrial(Struct, frozen=True):
    """A made-up trial. None stands for what is not known."""

    output: Any
    tool_calls: Sequence[ToolCall] | None = None
    before: Any = None
    after: Any = None
    is_idle: bool = False
    """Whether the agent did nothing to the world."""


class Verdicts(Struct, frozen=True):
    """What the checks made of a trial, by name."""

    failed: Sequence[str] = ()
    erred: Sequence[str] = ()
    unasked: Collection[str] = ()

    @property
    def passed(self) -> bool:
        return not (self.failed or self.erred or self.unasked)


class Probe:
    def __init__(self, case: Case, grader: Grader, watchdog: Watchdog, asks_judges: bool) -> None:
        self._case, self._grader, self._watchdog = case, grader, watchdog
        self._kinds = grader.kinds_of(case)
        self.code, self.judges = self.named(_USER_CODE), self.named(_JUDGES)
        self._unasked = [] if asks_judges else self.judges

    def named(self, kinds: Collection[str]) -> list[str]:
        """The checks that are made with any of these kinds."""
        return [name for name, own in self._kinds.items() if not own.isdisjoint(kinds)]

    def own(self) -> list[str]:
        """The case's checks other than judges, which come first. If it has none, the suite's."""
        case = self._case
        number = (case.expect is not UNSET) + sum(c.judge is UNSET for c in case.checks)
        return [*self._kinds][: number or None]

    def looking_at_output(self) -> list[str]:
        """The checks that are not known to look elsewhere only."""
        return [name for name, own in self._kinds.items() if own - _NOT_OUTPUT]

    async def ask(self, trial: MadeUpTrial, without: Sequence[str] = ()) -> Verdicts:
        """A check that lacks what it looks at errs. Code and judges wait for the rest to pass."""
        unasked = {*self._unasked, *without}
        if not unasked.issuperset(costly := self.code + self.judges):
            found = await self._grade(trial, unasked.union(costly))
            if found.failed or found.erred:
                return found
        return await self._grade(trial, unasked)

    async def _grade(self, made_up: MadeUpTrial, unasked: Collection[str]) -> Verdicts:
        case, output = self._case, made_up.output
        earlier = [Turn(said, output) for said in (case.input, *case.followups)[:-1]]
        trial = Trial(case, output, made_up.tool_calls, earlier, made_up.before, made_up.after)
        failed, erred = [], []
        for name, said in (await self._grader.grade(trial, self._watchdog, unasked)).checks.items():
            if said == "fail":
                failed.append(name)
            # It takes no world to know that an idle agent changed nothing.
            elif said == "error" and not (
                made_up.is_idle and self._kinds[name] == {"changes_only"}
            ):
                erred.append(name)
        return Verdicts(failed, erred, unasked)
