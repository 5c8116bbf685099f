"""Opens a new run: who takes part, under which conditions. Nothing is written or spent yet."""

import os
from collections.abc import Collection
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from shiphold.gating import design
from shiphold.gating.baselines.choice import new_sides
from shiphold.gating.baselines.sides import Loader
from shiphold.gating.declarations import declared_by
from shiphold.gating.existing.replays import within_recordings
from shiphold.gating.options import Options
from shiphold.records.manifest import Command, Exposure, Manifest, Stop, now
from shiphold.records.privacy.secrets import Secrets, scrubbing_errors
from shiphold.records.writer import RunWriter, new_writer
from shiphold.runner.cluster.limits import vet_for_cluster
from shiphold.runner.conditions import conditions_of
from shiphold.runner.exposure import EvalFiles
from shiphold.runner.rig import Rig
from shiphold.suite.load import load_suite
from shiphold.suite.loaded import Suite
from shiphold.suite.matrix import expand_matrix
from shiphold.suite.select import select
from shiphold.suite.simulators import with_simulator
from shiphold.version import __version__


@dataclass(frozen=True)
class OpenRun:
    rig: Rig
    writer: RunWriter
    manifest: Manifest
    eval_files: EvalFiles
    unchanged: Stop | None = None
    """Set when no call is to be made."""

    def exposure(self, changed_elsewhere: Collection[str]) -> Exposure:
        """To be asked once the trials have ended and been flushed."""
        said = self.writer.folder.transcripts_file
        return self.eval_files.exposure(self.manifest.exposure, said, changed_elsewhere)


def open_new(command: Command, path: Path, options: Options, exits: ExitStack) -> OpenRun:
    whole, suite = load_for_run(path, options)
    repeats = design.choose_repeats(command, suite, options)
    writer = new_writer(options.out, Secrets(), exits)
    with scrubbing_errors(suite.secret_sources()):
        sides = new_sides(command, Loader(whole, suite, options, exits))
    writer.secrets = secrets_of(sides.rig)
    is_chosen = options.variant or options.candidate
    manifest = Manifest(
        shiphold=__version__,
        command=command,
        suite=suite.name,
        suite_file=Path(os.path.relpath(suite.files[0], writer.folder.path.resolve())).as_posix(),
        started=now(),
        selection=options.selection,
        suite_variants=() if is_chosen else variants_of(suite),
        matrix=options.matrix,
        against=sides.against,
        repeats=within_recordings(repeats, command, sides.rig, options),
        caps=design.choose_caps(suite, options),
        gate_changes=tuple(map(writer.secrets.scrub_text, sides.gate_changes)),
        declared=declared_by(suite),
        exposure=Exposure(isolated=suite.settings.isolate),
        conditions=conditions_of(sides.rig, sides.baseline, sides.elsewhere),
    )
    return OpenRun(sides.rig, writer, manifest, EvalFiles(sides.rig), sides.unchanged)


def load_for_run(path: Path, options: Options, run: Manifest | None = None) -> tuple[Suite, Suite]:
    """The suite with all its cases, and with those that the options or an earlier run chose."""
    chosen, simulator = run or options, options.simulator
    if run:
        simulator = run.conditions.simulator.name if run.conditions.simulator else None
    whole = load_suite(path, options.given(path))
    whole = expand_matrix(whole) if chosen.matrix else whole
    concurrency = options.concurrency or whole.settings.concurrency
    whole = replace(whole, settings=replace(whole.settings, concurrency=concurrency))
    suite = select(whole, chosen.selection)
    if options.cluster:
        vet_for_cluster(suite)
    # A recording holds its whole conversation, so a replay needs no simulator.
    return whole, suite if options.replay else with_simulator(suite, simulator)


def variants_of(suite: Suite) -> tuple[str, ...]:
    return suite.baseline, *sorted({variant.name for variant in suite.variants} - {suite.baseline})


def secrets_of(rig: Rig) -> Secrets:
    """Also what a baseline from another commit names, and `.env` files beside any agent's code."""
    entrants, suite = rig.entrants.values(), rig.suite
    variants = (*suite.variants, *(entrant.variant for entrant in entrants))
    homes = sorted({(suite.folder / name).parent for each in entrants for name in each.files})
    elsewhere = (folder for entrant in entrants for folder in entrant.env_folders)
    return Secrets([*replace(suite, variants=variants).secret_sources(), *homes, *elsewhere])
