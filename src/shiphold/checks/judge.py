"""Checks that ask a judge."""

from collections.abc import Iterator
from typing import Any

from msgspec import UNSET

from shiphold import values
from shiphold.checks.base import Context, Fault, Finding, Scored, Tester
from shiphold.checks.matching import Change, changes, dotted
from shiphold.checks.trial import Trial
from shiphold.judges.judgement import Judgement
from shiphold.judges.parts import Parts, part_of, shown_to
from shiphold.sandbox.watchdog import Watchdog
from shiphold.suite.judges import check_name, load_judge
from shiphold.suite.schema.check import Check
from shiphold.suite.schema.suite_file import Case

_KNOWN_AHEAD = ("input", "reference")


class JudgeCheck(Tester):
    def __init__(self, spec: Check, context: Context) -> None:
        judge = load_judge(spec.setting, context.workspace.folder)
        if "state_change" in map(part_of, judge.sees) and context.settings.hooks.observe is None:
            raise ValueError(
                f"the judge `{judge.id}` looks at `state_change`, which needs an `observe` hook"
            )
        self.name = check_name(spec, judge)
        self.bound = context.panel.bind(judge)
        self.files = self.bound.files

    def vet(self, case: Case) -> None:
        """Raises ValueError if the case lacks a part that the judge is to see."""
        judge = self.bound.definition
        ahead = [path for path in judge.sees if part_of(path) in _KNOWN_AHEAD]
        given = [{"input": each} for each in (case.input, *case.followups)]
        parts = Parts(input=given if case.has_turns else case.input, reference=_reference(case))
        shown_to(judge, parts, ahead)

    async def test(self, trial: Trial, watchdog: Watchdog) -> Scored:
        judgement = await self.bound.judge(parts_of(trial), watchdog=watchdog)
        return Scored(self._finding(judgement), {}, judgement.record)

    def _finding(self, judgement: Judgement) -> Finding:
        if judgement.score is None:
            return Fault(f"`{self.name}` gave no verdict: {judgement.error}", "error")
        if judgement.passed:
            return None
        return Fault(f"`{self.name}` scored {judgement.score:.2g}: {judgement.rationale}")


def parts_of(trial: Trial) -> Parts:
    """All that a judge may be shown of the trial, as plain JSON."""
    return Parts(
        input=list(_turns(trial)) if trial.history or trial.case.user else trial.input,
        output=trial.output,
        reference=_reference(trial.case),
        tool_calls=values.copy(trial.tool_calls),
        state_change=None if trial.after is None else _state_change(trial),
        diff=_diff(trial),
    )


def _diff(trial: Trial) -> Any:
    """An untouched repository is evidence, while a hook's empty diff may be the hook's fault."""
    diff = trial.after.get("diff") if isinstance(trial.after, dict) else None
    return "(no changes)" if diff == "" and trial.case.repo else diff


def _reference(case: Case) -> Any:
    return None if case.right_output is UNSET else case.right_output


def _turns(trial: Trial) -> Iterator[dict[str, Any]]:
    yield from ({"input": turn.input, "output": turn.output} for turn in trial.history)
    yield {"input": trial.last_input}


def _state_change(trial: Trial) -> list[dict[str, Any]]:
    return [_told(change, trial) for change in changes(trial.before, trial.after)]


def _told(change: Change, trial: Trial) -> dict[str, Any]:
    told = {"path": dotted(change.steps), "change": change.kind}
    if change.kind != "added":
        told["before"] = _at(trial.before, change)
    if change.kind != "removed":
        told["after"] = _at(trial.after, change)
    return told


def _at(world: Any, change: Change) -> Any:
    for step in change.steps:
        world = world[step if isinstance(world, dict) else int(step)]
    return world
