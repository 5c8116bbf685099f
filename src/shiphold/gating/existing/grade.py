"""Grades a file of outputs into a run. No agent is called."""

import os
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from time import monotonic

from msgspec.structs import replace

from shiphold.checks.grader import Grader
from shiphold.exchange import Request
from shiphold.gating.existing.sources import subject_of
from shiphold.importers.outputs import Outputs, Row
from shiphold.records.folder import RunFolder
from shiphold.records.manifest import (
    NO_AGENT,
    Caps,
    Code,
    Manifest,
    Policy,
    Repeats,
    VariantInfo,
    now,
)
from shiphold.records.privacy.secrets import Secrets
from shiphold.records.table import Table
from shiphold.records.writer import RunWriter, new_writer
from shiphold.runner.conditions import conditions_with
from shiphold.runner.recording import Exchange, Recorder
from shiphold.sandbox.loop import for_each, run_whole
from shiphold.sandbox.watchdog import Watchdog
from shiphold.sandbox.workspace import Workspace
from shiphold.scorecard.build import score
from shiphold.scorecard.model import Scorecard
from shiphold.scorecard.subject import FINISHED
from shiphold.suite.load import read_suite_file, suite_for_outputs
from shiphold.suite.loaded import Suite
from shiphold.suite.policy import vet_policy
from shiphold.suite.schema.suite_file import SuiteFile
from shiphold.suite.select import Selection, select
from shiphold.version import __version__

File = str | PathLike[str]

_UNKNOWN_AGENT = VariantInfo(NO_AGENT, None, "", "", Code(None, None, None, {}))


def grade(
    outputs: File, *, suite: File | None = None, sample: int | None = None, out: File | None = None
) -> Scorecard:
    """Grade a file of `prompt`, `output` and `reference`. `suite` adds checks and the policy."""
    started, written = monotonic(), _read(Path(suite) if suite else None)
    named = Policy.of(written).named_metrics
    source = Outputs(Path(outputs), named, needs_reference=not written.checks)
    whole = suite_for_outputs(Path(suite or outputs), written, source.cases)
    vet_policy(whole)
    selection = Selection(sample=sample)
    chosen = select(whole, selection)
    with ExitStack() as exits:
        grader = Grader(chosen, exits.enter_context(Workspace(chosen.folder)))
        writer = new_writer(Path(out) if out else None, Secrets(chosen.secret_sources()), exits)
        writer.create()
        manifest = _manifest(chosen, grader, source, selection)
        if suite:
            relative = os.path.relpath(chosen.files[0], writer.folder.path.resolve())
            manifest = replace(manifest, suite_file=Path(relative).as_posix())
        known = manifest.conditions
        table = Table(known.variants, known.cases, named=named, judges=known.judges)
        lost = f"interrupted, so {writer.folder.path} holds no run. Remove it"
        run_whole(lambda: _record(source, chosen, grader, writer, table), lost)
        manifest = replace(manifest, seconds=monotonic() - started)
        writer.save_cases(case for case in source.cases if case.id in known.cases)
        writer.save_manifest(manifest)  # only now is the folder a run
    return score(subject_of(writer.folder, manifest, table))


def suite_to_regrade(folder: RunFolder, path: Path | None) -> Suite:
    """The cases that `grade` kept in a run, under today's checks of the suite at `path`."""
    written = _read(path)
    cases = folder.cases(Secrets([*written.secrets_env, Path(), (path or Path()).parent]))
    return suite_for_outputs(path or folder.cases_file, written, cases)


def _read(suite: Path | None) -> SuiteFile:
    return SuiteFile() if suite is None else read_suite_file(suite)


def _manifest(suite: Suite, grader: Grader, source: Outputs, selection: Selection) -> Manifest:
    variants = dict.fromkeys(source.variants, _UNKNOWN_AGENT)
    # A run of exactly one round says that a verdict from one trial a case was asked for.
    rounds = max(source.rounds, 1 if suite.settings.repeats == 1 else 2)
    return Manifest(
        shiphold=__version__,
        command="run",
        suite=suite.name,
        suite_file="",
        started=now(),
        stop=FINISHED,
        selection=selection,
        repeats=Repeats(source.rounds, rounds, exact=rounds == 1),
        caps=Caps(),
        conditions=conditions_with(suite, grader, None, variants),
    )


async def _record(
    source: Outputs, suite: Suite, grader: Grader, writer: RunWriter, table: Table
) -> None:
    cases = {case.id: case for case in suite.cases}

    async def record(trial: tuple[Row, int]) -> None:
        row, number = trial
        case = cases[row.case.id]
        request = Request(str(case.id), number, 1, row.variant, None, {}, case.input, (), None, "")
        table.add(await recorder.record(case, request, Exchange(row.reply)))

    with Watchdog() as watchdog:
        recorder = Recorder(grader, writer, watchdog, grading=0)
        try:
            await for_each(source.trials(suite.cases), record, suite.settings.concurrency)
        finally:
            await grader.panel.close()
