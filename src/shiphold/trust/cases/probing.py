"""Tries made-up trials on the checks of one case."""

from collections.abc import Collection, Sequence
from typing import Any

from msgspec import Struct

from shiphold.checks.grader import Grader
from shiphold.checks.trial import Trial
from shiphold.exchange import ToolCall, Turn
from shiphold.sandbox.watchdog import Watchdog
from shiphold.suite.check_schema import REPO_KINDS, STATE_KINDS, TOOL_KINDS
from shiphold.suite.schema import Case

USER_CODE = frozenset({"python", "command"})
_JUDGES = frozenset({"judge"})
_WORLD = frozenset({*STATE_KINDS, *REPO_KINDS})
_TOOLS = frozenset(TOOL_KINDS)


class Scene(Struct, frozen=True):
    """A made-up trial. None stands for what is not known."""

    output: Any
    tool_calls: Sequence[ToolCall] | None = None
    before: Any = None
    after: Any = None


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
        self._barred = frozenset() if asks_judges else _JUDGES
        self._kinds = grader.kinds_of(case)

    def named(self, kinds: frozenset[str]) -> list[str]:
        """The checks that are made with any of these kinds."""
        return [name for name, own in self._kinds.items() if not own.isdisjoint(kinds)]

    def looking_at_output(self) -> list[str]:
        """The checks that are not known to look elsewhere only."""
        return [
            name for name, own in self._kinds.items() if own - _WORLD - _TOOLS - {"not", "any_of"}
        ]

    async def ask(self, scene: Scene, without: frozenset[str] = frozenset()) -> Answer:
        """Ask every check that has what it needs. The dear ones wait until no other has failed."""
        barred = self._barred | without
        barred |= _TOOLS if scene.tool_calls is None else frozenset()
        barred |= _WORLD if scene.after is None else frozenset()
        unasked, dear = self.named(barred), self.named(barred | USER_CODE | _JUDGES)
        answer = await self._grade(scene, dear)
        return answer if answer.failed or dear == unasked else await self._grade(scene, unasked)

    async def _grade(self, scene: Scene, unasked: list[str]) -> Answer:
        case = self._case
        earlier = [Turn(said, scene.output) for said in (case.input, *case.followups)[:-1]]
        trial = Trial(case, scene.output, scene.tool_calls, earlier, scene.before, scene.after)
        checks = (await self._grader.grade(trial, self._watchdog, unasked)).checks.items()
        failed, erred = ([name for name, was in checks if was == v] for v in ("fail", "error"))
        return Answer(failed, erred, unasked)
