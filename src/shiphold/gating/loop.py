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
from shiphold.gating.declarations import screened
from shiphold.gating.existing.sources import subject_of
from shiphold.gating.opening import OpenRun
from shiphold.gating.options import Options
from shiphold.gating.rounds import Rounds
from shiphold.gating.stored import baseline_run
from shiphold.gating.stored.trials import StoredTrials
from shiphold.records.audit import AuditLog
from shiphold.records.manifest import Command, Conditions, Manifest, Resume, Stop, now
from shiphold.records.privacy.secrets import scrubbing_errors
from shiphold.records.table import Table
from shiphold.runner.attempt import Attempts, Maker
from shiphold.runner.regrading import retry_checks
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
        from shiphold.gating.baselines.alias import ALIAS, against_alias

        if alias := ALIAS.fullmatch(options.against or ""):
            options = against_alias(suite, alias[1], options)
    with ExitStack() as exits:
        opened = open_run(command, suite, options, exits)
        if opened.run.unchanged is not None:
            return _skip(opened.run, options)
        with scrubbing_errors(opened.run.rig.suite.secret_sources()):
            return run_to_end(_Play(opened, options, watcher or _unwatched).to_end)


def open_run(
    command: Command, suite: Path | None, options: Options, exits: ExitStack
) -> baseline_run.Opened:
    if options.resume is not None:
        return baseline_run.carry_on(command, suite, options, exits)
    if suite is None:
        raise InputError("name a suite file, or a run to carry on with --resume")
    return baseline_run.start(command, suite, options, exits)


class _Play:
    """What one command adds to a run."""

    def __init__(self, opened: baseline_run.Opened, options: Options, watcher: Watcher) -> None:
        self._opened, self._options, self._watcher = opened, options, watcher
        self._rig, self._writer = opened.run.rig, opened.run.writer
        manifest = opened.run.manifest
        self._manifest = replace(manifest, purpose=manifest.purpose or options.purpose)
        self._started = monotonic()

    async def to_end(self, interrupts: asyncio.Event) -> Scorecard:
        async with AsyncExitStack() as exits:
            watchdog = exits.enter_context(Watchdog())
            exits.push_async_callback(self._rig.close)
            if cluster := _cluster(self._opened.run, self._options.cluster):
                exits.push_async_callback(cluster.close)
                await unless_interrupted(cluster.open(), interrupts)
            await unless_interrupted(self._prepare(watchdog), interrupts)
            grading = self._manifest.grading
            attempts = cluster or Attempts(self._rig, self._writer, watchdog, grading)
            subject, runner = self._begin(attempts)
            calls_before = runner.budget.calls
            stop = await unless_interrupted(self._rounds(subject, runner), interrupts)
        self._end(subject.table, stop or _INTERRUPTED, runner.budget.lost, cluster)
        subject = Subject.of_run(self._manifest, subject.table, subject.run, subject.trust)
        card = score(subject, agent_calls=runner.budget.calls - calls_before)
        card = audited(subject, card, self._manifest.command)
        return _noted(card, [*_refused_workers(cluster), *self._opened.notes, *self._tag(card)])

    def _tag(self, card: Scorecard) -> list[Reason]:
        """Only a suite that was released has versions. Drift and `validate` have their own tags."""
        suite, options = self._rig.suite.path, self._options
        if self._manifest.purpose or options.sample or not AuditLog(suite).folder.is_dir():
            return []
        from shiphold.gating.tagging import tag_versions

        return tag_versions(suite, self._manifest, card)

    async def _prepare(self, watchdog: Watchdog) -> None:
        """The work that calls no agent."""
        if self._options.resume:
            await retry_checks(self._manifest, self._rig, self._writer, watchdog)
        self._manifest = await screened(self._manifest, self._rig.suite, self._rig.grader, watchdog)

    def _begin(self, attempts: Maker) -> tuple[Subject, Runner]:
        """Reads the evidence on trust now, before the agent could add to it."""
        manifest, writer, options = self._manifest, self._writer, self._options
        if not options.resume:
            writer.create()
        subject = subject_of(writer.folder, manifest)
        patient = options.drift == "check"
        runner = Runner(self._rig, attempts, subject.table, manifest, patient=patient)
        resume = [Resume(now(), runner.budget.calls)] if options.resume else []
        self._manifest = replace(manifest, resumes=(*manifest.resumes, *resume))
        writer.save_manifest(self._manifest)
        return subject, runner

    async def _rounds(self, subject: Subject, runner: Runner) -> Stop:
        store = StoredTrials(self._opened.stored, self._writer, self._manifest)
        with self._watcher(self._manifest, runner):
            rounds = Rounds(self._rig.suite, subject, runner, store)
            return await rounds.play(self._options.retry_errors)

    def _end(self, table: Table, stop: Stop, lost: int, cluster: "Cluster | None") -> None:
        self._writer.flush()
        exposure = self._opened.run.exposure(cluster.changed if cluster else ())
        if exposure.changed:
            message = f"eval files changed while the agent ran: {some(exposure.changed)}"
            stop = Stop("eval_files_changed", message)
        self._manifest = replace(
            self._manifest,
            stop=replace(stop, message=self._writer.secrets.scrub_text(stop.message)),
            seconds=self._manifest.seconds + monotonic() - self._started,
            exposure=exposure,
            repeated_attempts=lost,
            conditions=_with_models_seen(self._manifest.conditions, table),
        )
        self._writer.save_manifest(self._manifest)


def _skip(run: OpenRun, options: Options) -> Scorecard:
    """End a run whose agent is unchanged, before any hook or call."""
    if not options.resume:
        run.writer.create()
    run.writer.save_manifest(manifest := replace(run.manifest, stop=run.unchanged))
    subject = subject_of(run.writer.folder, manifest)
    return audited(subject, score(subject), manifest.command)


def _unwatched(*_: object) -> AbstractContextManager[None]:
    return nullcontext()


def _cluster(run: OpenRun, address: str | None) -> "Cluster | None":
    if address is None:
        return None
    with needing_extra("dask"):
        from shiphold.runner.cluster.driver import Cluster
    from shiphold.runner.cluster.messages import Open

    suite = run.rig.suite
    place = str(Path.cwd()), Path(os.path.relpath(suite.files[0])).as_posix()
    opening = Open(*place, run.eval_files.hashes, suite.settings.concurrency, run.manifest)
    return Cluster(address, "shiphold.gating.worker", opening, run.rig, run.writer)


def _refused_workers(cluster: "Cluster | None") -> list[Reason]:
    refusals = cluster.refusals if cluster else ()
    return [Reason("note", "worker_refused", f"not used: {why}") for why in refusals]


def _with_models_seen(conditions: Conditions, table: Table) -> Conditions:
    variants = {
        name: replace(info, models_seen=tuple(sorted(table.variants[name].models)))
        for name, info in conditions.variants.items()
    }
    return replace(conditions, variants=variants)


def _noted(card: Scorecard, notes: Sequence[Reason]) -> Scorecard:
    comparisons = [replace(each, reasons=[*each.reasons, *notes]) for each in card.comparisons]
    return replace(card, reasons=[*card.reasons, *notes], comparisons=comparisons)
