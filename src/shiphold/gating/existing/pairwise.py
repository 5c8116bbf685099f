"""Has a judge compare two variants of a run, trial by trial. No agent is called."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from shiphold.checks.judge import parts_of
from shiphold.checks.trial import Trial
from shiphold.errors import InputError
from shiphold.exchange import UNMEASURED, Outcome
from shiphold.gating.existing.parts import Run
from shiphold.gating.existing.regrade import require_same_inputs, todays_suite
from shiphold.judges.pairwise import PairJudge
from shiphold.judges.panel import Panel
from shiphold.judges.parts import Parts
from shiphold.records.attempt import Attempt
from shiphold.records.folder import RunFolder
from shiphold.records.manifest import Manifest
from shiphold.records.privacy.secrets import Secrets
from shiphold.sandbox.loop import for_each, run_whole
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.judges import Judge, load_judge
from shiphold.suite.loaded import Suite
from shiphold.trust.preferences import Pairwise, Tally
from shiphold.wording import some, suggest

Pair = tuple[Attempt, Attempt]


def pairwise(
    run: Path,
    judge: str,
    baseline: str | None = None,
    candidate: str | None = None,
    suite_file: Path | None = None,
) -> Pairwise:
    folder = RunFolder.require(run)
    manifest = folder.manifest()
    suite = todays_suite(folder, manifest, suite_file)
    sides = _sides(manifest, baseline, candidate, suite.baseline)
    require_same_inputs(manifest, suite)
    attempts = [a for side in sides for a in Run(folder, manifest).rounds(side)]
    asked = (manifest.conditions.variants[side].model for side in sides)
    models = sorted({*filter(None, asked), *(m for a in attempts for m in a.model_ids or ())})
    tally = Tally({str(case.id) for case in suite.cases if case.holdout})
    with Workspace(suite.folder) as workspace:
        panel = Panel(workspace, suite.settings, suite.secret_sources())
        comparer = PairJudge(panel, _load(judge, suite), models)
        shown = _shown(list(_finished_pairs(attempts, sides, tally)), folder, suite)
        kept = "interrupted. The verdicts so far are cached, and will not be paid again"
        run_whole(lambda: _compare(shown, comparer, tally, suite.settings.concurrency), kept)
    return tally.result(comparer.bound.info, sides, models)


def _sides(
    manifest: Manifest, baseline: str | None, candidate: str | None, usual: str
) -> tuple[str, str]:
    variants = list(manifest.conditions.variants)
    for name in (baseline, candidate):
        if name is not None and name not in variants:
            raise InputError(f"the run has no variant `{name}`. {suggest(name, variants)}")
    baseline = (
        baseline or manifest.conditions.baseline or (usual if usual in variants else variants[0])
    )
    others = [name for name in variants if name != baseline and candidate in (None, name)]
    if len(others) != 1:
        message = "name two different variants with --baseline and --candidate"
        raise InputError(f"{message}. The run has {some(variants)}")
    return baseline, others[0]


def _load(judge: str, suite: Suite) -> Judge:
    """A path on the command line starts here, and one in a suite at the suite."""
    try:
        return load_judge(judge, Path.cwd() if Path(judge).is_file() else suite.folder)
    except ValueError as error:
        raise InputError(str(error)) from None


def _finished_pairs(attempts: list[Attempt], sides: Sequence[str], tally: Tally) -> Iterator[Pair]:
    """The other pairs go straight into the tally."""
    measured = (a for a in attempts if a.outcome not in UNMEASURED)
    results = {(a.variant, a.case, a.trial): a for a in measured}
    for case, trial in dict.fromkeys((a.case, a.trial) for a in attempts):
        old, new = (results.get((side, case, trial)) for side in sides)
        if old is None or new is None:
            tally.unmeasured += 1
        elif old.outcome is new.outcome is Outcome.OK:
            yield old, new
        elif Outcome.OK in (old.outcome, new.outcome):
            tally.forfeit(case, "baseline" if old.outcome is Outcome.OK else "candidate")
        else:
            tally.forfeit(case, "tie")


def _shown(pairs: list[Pair], run: RunFolder, suite: Suite) -> Iterator[tuple[str, Parts, Parts]]:
    cases = {case.id: case for case in suite.cases}
    stored = run.transcripts((a for pair in pairs for a in pair), Secrets(suite.secret_sources()))
    parts = (parts_of(Trial.of(cases[t.case], t)) for _, t in stored)
    return ((old.case, next(parts), next(parts)) for old, _ in pairs)


async def _compare(
    shown: Iterator[tuple[str, Parts, Parts]], comparer: PairJudge, tally: Tally, at_once: int
) -> None:
    async def compare(pair: tuple[str, Parts, Parts]) -> None:
        case, old, new = pair
        tally.add(case, await comparer.compare(old, new))

    try:
        await for_each(shown, compare, at_once)
    finally:
        await comparer.bound.close()
