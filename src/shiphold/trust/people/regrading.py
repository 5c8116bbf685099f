"""Today's checks on the trials that people labelled. No agent and no judge is called."""

import asyncio
from collections.abc import Collection, Mapping, Sequence

import msgspec
from msgspec import Struct

from shiphold import values
from shiphold.checks.grader import Grader, Grading
from shiphold.checks.trial import Trial
from shiphold.errors import InputError, ShipholdError
from shiphold.records.attempt import Transcript
from shiphold.records.evidence.calibration import Calibration
from shiphold.records.evidence.labels import KeptTrial
from shiphold.runner.conditions import case_info
from shiphold.runner.regrading import grade_each
from shiphold.sandbox.loop import run_to_end, unless_interrupted
from shiphold.sandbox.watchdog import Watchdog
from shiphold.sandbox.workspace import Workspace
from shiphold.scorecard.standing import counts_provisionally
from shiphold.suite.judges import judges_of
from shiphold.suite.loaded import Suite
from shiphold.trust.judges.status import statuses
from shiphold.trust.people.desk import Desk


class Regraded(Struct, frozen=True):
    gradings: dict[str, Grading]
    """By trial."""
    checks: dict[str, str | None]
    """The hash of each graded case's checks."""
    judges: dict[str, float | None]
    """The threshold of each judge that is calibrated, by its fingerprint."""


def regrade(desk: Desk, trials: Sequence[KeptTrial]) -> Regraded:
    gradings: dict[str, Grading] = {}
    found, rules = _calibrations(desk.suite), desk.suite.settings.gate
    earned = {name: each for name, each in found.items() if each and not each.shortfalls}
    left_out = [n for n in found if n not in earned and not counts_provisionally(found[n], rules)]
    with Workspace(desk.suite.folder) as workspace:
        grader = Grader(desk.suite, workspace, "cached")

        async def grade_all(interrupts: asyncio.Event) -> None:
            async def grade(kept: KeptTrial) -> None:
                grading = await _grade(desk, kept, grader, watchdog, left_out)
                gradings[kept.id] = _as_in_a_scorecard(grading, earned, left_out)

            with Watchdog() as watchdog:
                work = grade_each(iter(trials), grade, desk.suite.settings.concurrency)
                await unless_interrupted(work, interrupts)
            if interrupts.is_set():
                raise ShipholdError("interrupted; the last measurement stands")

        run_to_end(grade_all)
    cases = sorted({kept.transcript.case for kept in trials})
    return Regraded(
        gradings,
        {case: case_info(desk.cases[case], grader).checks for case in cases},
        {calibration.fingerprint: calibration.threshold for calibration in earned.values()},
    )


def _calibrations(suite: Suite) -> dict[str, Calibration | None]:
    found = statuses(suite).items() if judges_of(suite) else ()
    return {name: status.calibration for name, status in found}


def _as_in_a_scorecard(
    grading: Grading, earned: Mapping[str, Calibration], left_out: Collection[str]
) -> Grading:
    """Judges speak at their calibrated thresholds, and one that does not count is silent."""
    checks = {name: said for name, said in grading.checks.items() if name not in left_out}
    for name, judged in (grading.judged or {}).items():
        threshold = earned[name].threshold if name in earned else None
        if threshold is not None and judged.score is not None:
            checks[name] = "pass" if judged.score >= threshold else "fail"
    said = set(checks.values())
    passed = False if "fail" in said else True if said == {"pass"} else None
    return Grading(passed, checks, None if passed else grading.detail)


async def _grade(
    desk: Desk, kept: KeptTrial, grader: Grader, watchdog: Watchdog, left_out: Collection[str]
) -> Grading:
    try:
        t = msgspec.convert(desk.secrets.restore(values.copy(kept.transcript)), Transcript)
    except InputError as error:
        return Grading(None, {}, str(error))
    trial = Trial.of(desk.cases[t.case], t)
    return await grader.grade(trial, watchdog, left_out)
