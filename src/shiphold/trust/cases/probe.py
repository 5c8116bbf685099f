"""Tries made-up trials on the checks of one case."""

from collections.abc import Collection, Sequence
from typing import Any

from msgspec import UNSET, Struct
from msgspec.structs import replace

from shiphold.checks.grader import Grader
from shiphold.checks.trial import Trial
from shiphold.exchange import ToolCall, Turn
from shiphold.sandbox.watchdog import Watchdog
from shiphold.suite.schema.check import REPO_KINDS, STATE_KINDS, TOOL_KINDS
from shiphold.suite.schema.suite_file import Case

USER_CODE = frozenset({"python", "command"})
JUDGES = frozenset({"judge"})
_NOT_OUTPUT = frozenset({*STATE_KINDS, *REPO_KINDS, *TOOL_KINDS, "not", "any_of"})


class Scene(Struct, frozen=True):
    """A made-up trial. None stands for what is not known."""

    output: Any
    tool_calls: Sequence[ToolCall] | None = None
    before: Any = None
    after: Any = None
    is_idle: bool = False


class Answer(Struct, frozen=True):
    """What the checks made of a scene, by name."""

    failed: Sequence[str] = ()
    erred: Sequence[str] = ()
    unasked: Collection[str] = ()

    @property
    def passed(self) -> bool:
        return not (self.failed or self.erred or self.unasked)


class Probe:
    def __init__(self, case: Case, grader: Grader, watchdog: Watchdog, asks_judges: bool) -> None:
        self._case = case
        self._grader = grader
        self._watchdog = watchdog
        self._barred = frozenset() if asks_judges else JUDGES
        self._kinds = grader.kinds_of(case)

    def named(self, kinds: frozenset[str]) -> list[str]:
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

    async def ask(self, scene: Scene, without: frozenset[str] = frozenset()) -> Answer:
        """A check that lacks what it looks at errs. Code and judges wait for the rest to pass."""
        barred = self._barred | without
        unasked, dear = self.named(barred), self.named(barred | USER_CODE | JUDGES)
        answer = await self._grade(scene, dear)
        is_settled = answer.failed or self._really_erred(answer, scene) or dear == unasked
        answer = answer if is_settled else await self._grade(scene, unasked)
        return replace(answer, erred=self._really_erred(answer, scene))

    def _really_erred(self, answer: Answer, scene: Scene) -> list[str]:
        """It takes no world to know that an idle agent changed nothing."""
        known = frozenset({"changes_only"}) if scene.is_idle else None
        return [name for name in answer.erred if self._kinds[name] != known]

    async def _grade(self, scene: Scene, unasked: list[str]) -> Answer:
        case = self._case
        earlier = [Turn(said, scene.output) for said in (case.input, *case.followups)[:-1]]
        trial = Trial(case, scene.output, scene.tool_calls, earlier, scene.before, scene.after)
        checks = (await self._grader.grade(trial, self._watchdog, unasked)).checks.items()
        failed, erred = ([name for name, was in checks if was == v] for v in ("fail", "error"))
        return Answer(failed, erred, unasked)
