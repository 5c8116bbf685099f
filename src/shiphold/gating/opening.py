"""Opens a run for writing: a new one, or an earlier one under the conditions that it had."""

import os
from collections.abc import Collection
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from shiphold.errors import InputError
from shiphold.gating import design
from shiphold.gating.baselines.choice import Casting, git_baseline, how_built
from shiphold.gating.baselines.sides import UNNAMED, WORKING_TREE, Sides
from shiphold.gating.declaring import declared_by
from shiphold.gating.existing.replays import within_recordings
from shiphold.gating.options import Options
from shiphold.records.folder import RunFolder
from shiphold.records.manifest import Caps, Command, Exposure, Manifest, Repeats, Stop, now
from shiphold.records.privacy.secrets import Secrets
from shiphold.records.writer import RunWriter, start_run, unused_folder
from shiphold.runner.cluster.limits import vet_for_cluster
from shiphold.runner.conditions import conditions_of, differences
from shiphold.runner.exposure import Lookout
from shiphold.runner.rig import Rig
from shiphold.suite.load import load_suite
from shiphold.suite.loaded import Suite
from shiphold.suite.matrix import expand_matrix
from shiphold.suite.schema.suite_file import RepeatRange
from shiphold.suite.select import Selection, select
from shiphold.suite.simulators import with_simulator
from shiphold.version import __version__

Number = TypeVar("Number", int, float)


@dataclass(frozen=True)
class OpenRun:
    rig: Rig
    writer: RunWriter
    manifest: Manifest
    lookout: Lookout
    unchanged: Stop | None = None
    """Set when no call is to be made."""

    def exposure(self, changed_elsewhere: Collection[str]) -> Exposure:
        """To be asked once the trials have ended and been flushed."""
        said = self.writer.folder.transcripts_file
        return self.lookout.add_to(self.manifest.exposure, said, changed_elsewhere)


def open_new(command: Command, path: Path, options: Options, exits: ExitStack) -> OpenRun:
    whole = _load(path, options.matrix, options)
    suite = _played(whole, options.selection, options.simulator, options)
    repeats = design.choose_repeats(command, suite, options)
    folder = unused_folder(options.out)
    source = git_baseline(command, suite, options)
    sides = Casting(whole, suite, options, exits).new(command, source)
    repeats = within_recordings(repeats, command, sides.rig, options)
    writer = _draft(folder, secrets_of(sides.rig), exits)
    manifest = Manifest(
        shiphold=__version__,
        command=command,
        suite=suite.name,
        suite_file=Path(os.path.relpath(suite.files[0], folder.path.resolve())).as_posix(),
        started=now(),
        selection=options.selection,
        matrix=options.matrix,
        against=source,
        repeats=repeats,
        caps=design.choose_caps(suite, options),
        gate_changes=tuple(map(writer.secrets.scrub_text, sides.gate_changes)),
        declared=declared_by(suite),
        exposure=Exposure(isolated=suite.settings.isolate),
        conditions=conditions_of(sides.rig, sides.baseline, sides.elsewhere),
    )
    return OpenRun(sides.rig, writer, manifest, Lookout(sides.rig), sides.unchanged)


def _draft(folder: RunFolder, secrets: Secrets, exits: ExitStack) -> RunWriter:
    """The run may yet be refused, for its stored baseline or its cluster."""
    last_of_all = exits.enter_context(ExitStack())
    writer = start_run(folder, secrets, exits)
    last_of_all.callback(_remove_unless_started, folder)
    return writer


def _remove_unless_started(folder: RunFolder) -> None:
    if folder.manifest_file.exists():
        return
    for file in (folder.outcomes_file, folder.raw / "lock", folder.raw / ".gitignore"):
        file.unlink(missing_ok=True)
    with suppress(OSError):  # the folder has other files in it
        folder.raw.rmdir()
        folder.path.rmdir()


def open_again(command: Command, path: Path | None, options: Options, exits: ExitStack) -> OpenRun:
    folder = RunFolder.require(options.resume or "")
    writer = exits.enter_context(RunWriter(folder, Secrets()))
    manifest = folder.manifest()
    _require_same_options(command, folder, manifest, options)
    sides = lineup_again(path or suite_file_of(folder, manifest), manifest, options, exits)
    suite, writer.secrets = sides.rig.suite, secrets_of(sides.rig)
    if found := differences_from(manifest, sides):
        listed = "".join(f"\n  - {difference}" for difference in found)
        message = f"cannot resume, since one run never mixes two versions:{listed}"
        raise InputError(f"{message}\nUndo that, or start a new run.", folder.path)
    caps = Caps(
        options.max_cost_usd or _higher(manifest.caps.max_cost_usd, suite.settings.max_cost_usd),
        options.max_agent_calls
        or _higher(manifest.caps.max_agent_calls, suite.settings.max_agent_calls),
    )
    changes = (*manifest.gate_changes, *map(writer.secrets.scrub_text, sides.gate_changes))
    manifest = replace(
        manifest,
        repeats=_raised(manifest, suite, options),
        caps=caps,
        stop=None,
        gate_changes=tuple(dict.fromkeys(changes)),
    )
    return OpenRun(sides.rig, writer, manifest, Lookout(sides.rig), sides.unchanged)


def lineup_again(path: Path, run: Manifest, options: Options, exits: ExitStack) -> Sides:
    whole, simulator = _load(path, run.matrix, options), run.conditions.simulator
    suite = _played(whole, run.selection, simulator.name if simulator else None, options)
    return Casting(whole, suite, options, exits).again(run)


def suite_file_of(folder: RunFolder, manifest: Manifest) -> Path:
    if (path := folder.suite_file(manifest)) is None or not path.is_file():
        raise InputError(
            f"this run's suite is no longer at {path}. Name the suite file", folder.path
        )
    return path


def secrets_of(rig: Rig) -> Secrets:
    """A baseline from another commit may name variables that today's suite does not."""
    variants = (*rig.suite.variants, *(entrant.variant for entrant in rig.entrants.values()))
    return Secrets(replace(rig.suite, variants=variants).secret_names())


def differences_from(run: Manifest, sides: Sides) -> list[str]:
    suite, today = sides.rig.suite, conditions_of(sides.rig, sides.baseline, sides.elsewhere)
    found = [*differences(run.conditions, today, suite.folder, fixed=run.against is not None)]
    if run.exposure.isolated != suite.settings.isolate:
        found.append("the suite's isolate changed")
    if run.against and run.against.built != how_built(suite):
        found.append("the suite's against changed")
    return list(dict.fromkeys(found))


def _load(path: Path, matrix: bool, options: Options) -> Suite:
    suite = load_suite(path, options.given(path))
    suite = expand_matrix(suite) if matrix else suite
    concurrency = options.concurrency or suite.settings.concurrency
    return replace(suite, settings=replace(suite.settings, concurrency=concurrency))


def _played(whole: Suite, selection: Selection, simulator: str | None, options: Options) -> Suite:
    """A recording holds its whole conversation, so a replay needs no simulator."""
    suite = select(whole, selection)
    if options.cluster:
        vet_for_cluster(suite)
    return suite if options.replay else with_simulator(suite, simulator)


def _require_same_options(
    command: Command, folder: RunFolder, run: Manifest, options: Options
) -> None:
    """Options may be repeated on a resume, and not changed."""
    if command != run.command:
        raise InputError(
            f"resume this with `shiphold {run.command}`, which started it", folder.path
        )
    baseline, variants = run.conditions.baseline, set(run.conditions.variants)
    named = {*options.variant, *options.candidate}
    if WORKING_TREE in variants and named == {UNNAMED}:
        named = {WORKING_TREE}
    ref, chosen = (run.against.ref, run.against.variant) if run.against else (None, baseline)
    changed = {
        "--out": options.out and options.out.resolve() != folder.path.resolve(),
        "the choice of cases": options.selection not in (Selection(), run.selection),
        "the choice of variants": named and named - {baseline} != variants - {baseline},
        "the baseline": options.baseline not in (None, chosen),
        "--against": options.against not in (None, ref),
        "--matrix": options.matrix and not run.matrix,
        "--simulator": (s := run.conditions.simulator) and options.simulator not in (None, s.name),
        "--repeats": (n := options.exact_repeats) and run.repeats != Repeats.exactly(n),
    }
    if what := next((name for name, differs in changed.items() if differs), None):
        message = f"a resume may raise --max-repeats and the caps, but cannot change {what}"
        raise InputError(message, folder.path)


def _raised(run: Manifest, suite: Suite, options: Options) -> Repeats:
    repeats, written = run.repeats, suite.settings.repeats
    in_suite = written.max if isinstance(written, RepeatRange) and not repeats.exact else None
    ceiling = options.max_repeats or max(repeats.max, in_suite or 0)
    if ceiling < repeats.max:
        raise InputError(f"a resume cannot lower --max-repeats, which is {repeats.max}")
    if not repeats.exact:
        return replace(repeats, max=ceiling)
    if ceiling > repeats.max and run.command == "gate":
        raise InputError(
            "a gate with an exact `repeats` looks at its results once, so it cannot be extended. "
            "Start a new one with a range, such as {min: 2, max: 20}"
        )
    return Repeats.exactly(ceiling)


def _higher(earlier: Number | None, today: Number | None) -> Number | None:
    return max(earlier, today) if earlier and today else earlier or today
