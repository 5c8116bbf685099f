"""Plays a run to its end, and scores it."""

import asyncio
import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, AsyncExitStack, ExitStack, nullcontext
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING

from msgspec.structs import replace

from shiphold.errors import InputError, needing_extra
from shiphold.gating.audit import audited
from shiphold.gating.declaring import screened
from shiphold.gating.existing.sources import subject_of
from shiphold.gating.opening import OpenRun
from shiphold.gating.options import Options
from shiphold.gating.rounds import Rounds
from shiphold.gating.stored import baseline_run
from shiphold.gating.stored.trials import StoredTrials
from shiphold.records.manifest import Command, Exposure, Manifest, Resume, Stop, now
from shiphold.records.table import Table
from shiphold.runner.attempt import Attempts
from shiphold.runner.budget import Budget
from shiphold.runner.regrading import grade_again
from shiphold.runner.runner import Runner
from shiphold.sandbox.loop import run_to_end, unless_interrupted
from shiphold.sandbox.watchdog import Watchdog
from shiphold.scorecard.build import score
from shiphold.scorecard.model import Reason, Scorecard
from shiphold.scorecard.subject import Subject
from shiphold.wording import some

if TYPE_CHECKING:
    from shiphold.runner.cluster.driver import Cluster

Watcher = Callable[[Manifest, Runner], AbstractContextManager[object]]
"""Entered while trials run, to show the runner's counters."""

_INTERRUPTED = Stop("interrupted", "the run was interrupted")


def play(
    command: Command, suite: Path | None, options: Options, watcher: Watcher | None = None
) -> Scorecard:
    if suite and command == "gate" and (options.against or "").startswith("@"):
        from shiphold.gating.baselines.alias import ALIAS, against_alias, annotate_gated

        if alias := ALIAS.fullmatch(options.against or ""):
            card = play(command, suite, against_alias(suite, alias[1], options), watcher)
            return _noted(card, annotate_gated(suite, alias[1], card))
    with ExitStack() as exits:
        if options.resume is not None:
            opened = baseline_run.carry_on(command, suite, options, exits)
        elif suite is not None:
            opened = baseline_run.start(command, suite, options, exits)
        else:
            raise InputError("name a suite file, or a run to carry on with --resume")
        if opened.run.unchanged is not None:
            return _skip(opened.run, opened.run.unchanged)
        card = run_to_end(lambda interrupts: _play(opened, options, watcher, interrupts))
        return _noted(card, opened.notes)


def _noted(card: Scorecard, notes: Sequence[Reason]) -> Scorecard:
    comparisons = [replace(each, reasons=[*each.reasons, *notes]) for each in card.comparisons]
    return replace(card, reasons=[*card.reasons, *notes], comparisons=comparisons)


def _skip(run: OpenRun, stop: Stop) -> Scorecard:
    """End the run before any hook or call."""
    manifest, folder = replace(run.manifest, stop=stop), run.writer.folder
    run.writer.save_manifest(manifest)
    subject = subject_of(folder, manifest)
    return audited(subject, score(subject), manifest.command)


async def _play(
    opened: baseline_run.Opened,
    options: Options,
    watcher: Watcher | None,
    interrupts: asyncio.Event,
) -> Scorecard:
    run = opened.run
    started, manifest, writer = monotonic(), run.manifest, run.writer
    async with AsyncExitStack() as exits:
        watchdog = exits.enter_context(Watchdog())
        exits.push_async_callback(run.rig.close)
        if cluster := _cluster(run, options.cluster):
            exits.push_async_callback(cluster.close)
            await unless_interrupted(cluster.open(), interrupts)
        if options.resume:
            await unless_interrupted(_retry_checks(run, watchdog), interrupts)
        screening = screened(manifest, run.rig.suite, run.rig.grader, watchdog)
        manifest = await unless_interrupted(screening, interrupts) or manifest
        table = writer.folder.table(manifest)
        subject = subject_of(writer.folder, manifest, table)  # before the agent could add to it
        attempts = cluster or Attempts(run.rig, writer, watchdog, manifest.grading)
        runner = Runner(run.rig, attempts, table, manifest, patient=options.drift == "check")
        calls_before = runner.budget.calls
        if options.resume:
            manifest = replace(manifest, resumes=(*manifest.resumes, Resume(now(), calls_before)))
        writer.save_manifest(manifest)
        store = StoredTrials(opened.stored, writer, manifest)
        with watcher(manifest, runner) if watcher else nullcontext():
            rounds = Rounds(run.rig.suite, subject, runner, store).play(options.retry_errors)
            stop = await unless_interrupted(rounds, interrupts) or _INTERRUPTED
    writer.flush()
    exposure = run.exposure(cluster.changed if cluster else ())
    stop = _tainted(exposure) or replace(stop, message=writer.secrets.scrub_text(stop.message))
    manifest = replace(manifest, exposure=exposure, repeated_attempts=runner.budget.lost)
    manifest = _ended(manifest, table, stop, monotonic() - started)
    writer.save_manifest(manifest)
    subject = Subject.of_run(manifest, table, subject.run, subject.trust)
    card = score(subject, agent_calls=runner.budget.calls - calls_before)
    card = audited(subject, card, manifest.command)
    refusals = cluster.refusals if cluster else ()
    return _noted(card, [Reason("note", "worker_refused", f"not used: {why}") for why in refusals])


def _cluster(run: OpenRun, address: str | None) -> "Cluster | None":
    if address is None:
        return None
    with needing_extra("dask"):
        from shiphold.runner.cluster.driver import Cluster
    from shiphold.runner.cluster.messages import Open

    suite = run.rig.suite
    place = str(Path.cwd()), Path(os.path.relpath(suite.files[0])).as_posix()
    opening = Open(*place, run.lookout.hashes, suite.settings.concurrency, run.manifest)
    return Cluster(address, "shiphold.gating.worker", opening, run.rig, run.writer)


async def _retry_checks(run: OpenRun, watchdog: Watchdog) -> None:
    attempts = run.writer.folder.attempts(run.manifest)
    if erred := [a for a in attempts if a.checks and "error" in a.checks.values()]:
        rig, grading = run.rig, run.manifest.grading
        so_far = run.writer.folder.table(run.manifest)
        rig.grader.panel.purse.cap = Budget(
            run.manifest.caps, so_far, run.manifest.repeated_attempts
        ).left
        await grade_again(
            erred, grading, suite=rig.suite, grader=rig.grader, writer=run.writer, watchdog=watchdog
        )


def _ended(manifest: Manifest, table: Table, stop: Stop, seconds: float) -> Manifest:
    variants = {
        name: replace(info, models_seen=tuple(sorted(table.variants[name].models)))
        for name, info in manifest.conditions.variants.items()
    }
    conditions = replace(manifest.conditions, variants=variants)
    return replace(manifest, stop=stop, seconds=manifest.seconds + seconds, conditions=conditions)


def _tainted(exposure: Exposure) -> Stop | None:
    message = f"eval files changed while the agent ran: {some(exposure.changed)}"
    return Stop("eval_files_changed", message) if exposure.changed else None
