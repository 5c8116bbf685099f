"""Applies today's checks to a run's stored outputs. The earlier grades stay."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from shiphold.checks.grader import Grader
from shiphold.checks.judge import JudgeCheck
from shiphold.errors import InputError, ShipholdError
from shiphold.exchange import Outcome
from shiphold.gating.audit import audited
from shiphold.gating.declarations import declared_by, screened
from shiphold.gating.existing.grade import suite_to_regrade
from shiphold.gating.existing.sources import subject_of
from shiphold.records.attempt import Attempt
from shiphold.records.folder import RunFolder
from shiphold.records.manifest import Manifest, Regrade, now
from shiphold.records.privacy.secrets import Secrets
from shiphold.records.writer import RunWriter
from shiphold.runner.conditions import case_info, input_hash
from shiphold.runner.regrading import grade_again
from shiphold.sandbox.loop import run_whole
from shiphold.sandbox.watchdog import Watchdog
from shiphold.sandbox.workspace import Workspace
from shiphold.scorecard.build import score
from shiphold.scorecard.model import Reason, Scorecard
from shiphold.suite.load import load_suite
from shiphold.suite.loaded import Suite
from shiphold.suite.matrix import expand_matrix
from shiphold.suite.select import Selection
from shiphold.wording import count, some


def regrade(run: Path, suite_file: Path | None) -> Scorecard:
    folder = RunFolder.require(run)
    with ExitStack() as exits:
        writer = exits.enter_context(RunWriter(folder, Secrets()))
        manifest = folder.manifest()
        _require_outputs(folder, manifest)
        suite = todays_suite(folder, manifest, suite_file)
        ran = replace(
            suite, cases=tuple(c for c in suite.cases if c.id in manifest.conditions.cases)
        )
        grader = Grader(ran, exits.enter_context(Workspace(suite.folder)))
        writer.secrets = Secrets(suite.secret_sources())
        work = partial(
            _grade, manifest, _with_new_checks(manifest, suite, grader), ran, grader, writer
        )
        regraded = run_whole(work, "interrupted; the run keeps the grades that it had")
        writer.save_manifest(regraded)  # the new grades count from this moment, all at once
    card = score(subject := subject_of(folder, regraded))
    if regraded.has_agent:  # `grade` logs nothing
        card = audited(subject, card, regraded.command)
    return replace(card, reasons=[*card.reasons, *_cases_not_run(manifest, suite)])


async def _grade(
    then: Manifest, today: Manifest, suite: Suite, grader: Grader, writer: RunWriter
) -> Manifest:
    judges = grader.judge_checks

    def finished() -> Iterator[Attempt]:
        for attempt in writer.folder.attempts(then):
            _stop_if_down(judges, suite.settings.stop_after)
            if attempt.outcome is Outcome.OK:
                yield attempt

    with Watchdog() as watchdog:
        today = await screened(today, suite, grader, watchdog)
        await grade_again(
            finished(), today.grading, suite=suite, grader=grader, writer=writer, watchdog=watchdog
        )
    # A small run may end before the row is complete.
    _stop_if_down([judge for judge in judges if not judge.bound.has_answered], 1)
    return today


def _stop_if_down(judges: Sequence[JudgeCheck], outages: int) -> None:
    if down := next((judge for judge in judges if judge.bound.outages >= outages), None):
        cause = f"stopped, since {down.name} gives no verdict: {down.bound.last_error}"
        raise ShipholdError(
            f"{cause}\nThe run keeps the grades that it had. Mend that and regrade."
        )


def _cases_not_run(manifest: Manifest, suite: Suite) -> Iterator[Reason]:
    chosen = suite.cases if manifest.selection == Selection() else ()
    if added := [str(case.id) for case in chosen if case.id not in manifest.conditions.cases]:
        yield Reason("note", "cases_not_run", f"the run has no trial of {some(added)}", cases=added)


def todays_suite(folder: RunFolder, manifest: Manifest, path: Path | None) -> Suite:
    if not manifest.has_agent:
        its_own = folder.require_suite_file(manifest) if manifest.suite_file and not path else None
        return suite_to_regrade(folder, path or its_own)
    suite = load_suite(path or folder.require_suite_file(manifest))
    # The cells name the providers' keys, which the stored outputs may need put back.
    return expand_matrix(suite) if manifest.matrix and suite.settings.matrix else suite


def require_same_inputs(manifest: Manifest, suite: Suite) -> None:
    then, today = manifest.conditions.cases, {case.id: input_hash(case) for case in suite.cases}
    if stale := [case for case in then if today.get(case) != then[case].input]:
        message = f"the run answered cases that this suite has rewritten or removed: {some(stale)}"
        raise InputError(f"{message}. Put them back, or start a new run", suite.path)


def _require_outputs(folder: RunFolder, manifest: Manifest) -> None:
    attempts = folder.attempts(manifest) if manifest.baseline_runs else ()
    if bare := sum(a.stored and a.raw is None for a in attempts):
        raise InputError(
            f"cannot regrade {count(bare, 'stored baseline trial')}, which came from a run without "
            "its raw/ folder, and both sides must meet the same checks. Start a new gate",
            folder.path,
        )


def _with_new_checks(manifest: Manifest, suite: Suite, grader: Grader) -> Manifest:
    require_same_inputs(manifest, suite)
    then = manifest.conditions.cases
    today = {str(case.id): case_info(case, grader) for case in suite.cases if case.id in then}
    replaced = {case: was.checks for case, was in then.items() if was.checks != today[case].checks}
    return replace(
        manifest,
        declared=declared_by(suite),
        regrades=(*manifest.regrades, Regrade(now(), replaced)),
        conditions=replace(
            manifest.conditions, cases={case: today[case] for case in then}, judges=grader.judges
        ),
    )
