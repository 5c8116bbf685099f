"""Opens an earlier run again, unless its conditions have changed."""

from contextlib import ExitStack
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from shiphold.errors import InputError
from shiphold.gating.baselines.choice import resumed_sides
from shiphold.gating.baselines.sides import UNNAMED, WORKING_TREE, Loader, Sides, how_built
from shiphold.gating.opening import OpenRun, load_for_run, secrets_of, variants_of
from shiphold.gating.options import Options
from shiphold.records.folder import RunFolder
from shiphold.records.manifest import Caps, Command, Manifest, Repeats
from shiphold.records.privacy.secrets import Secrets, scrubbing_errors
from shiphold.records.writer import RunWriter
from shiphold.runner.conditions import conditions_of, differences
from shiphold.runner.exposure import EvalFiles
from shiphold.suite.loaded import Suite
from shiphold.suite.schema.suite_file import RepeatRange
from shiphold.suite.select import Selection
from shiphold.wording import some

Number = TypeVar("Number", int, float)


def open_again(command: Command, path: Path | None, options: Options, exits: ExitStack) -> OpenRun:
    folder = RunFolder.require(options.resume or "")
    writer = exits.enter_context(RunWriter(folder, Secrets()))
    run = folder.manifest()
    _require_same_options(command, folder, run, options)
    sides = sides_again(path or folder.require_suite_file(run), run, options, exits)
    suite, writer.secrets = sides.rig.suite, secrets_of(sides.rig)
    if found := differences_from(run, sides):
        listed = "".join(f"\n  - {difference}" for difference in found)
        message = f"cannot resume, since one run never mixes two versions:{listed}"
        raise InputError(f"{message}\nUndo that, or start a new run.", folder.path)
    changes = (*run.gate_changes, *map(writer.secrets.scrub_text, sides.gate_changes))
    manifest = replace(
        run,
        repeats=_raised_repeats(run, suite, options),
        caps=_raised_caps(run.caps, suite, options),
        stop=None,
        gate_changes=tuple(dict.fromkeys(changes)),
    )
    return OpenRun(sides.rig, writer, manifest, EvalFiles(sides.rig), sides.unchanged)


def sides_again(path: Path, run: Manifest, options: Options, exits: ExitStack) -> Sides:
    """The run's variants, as today's files make them."""
    whole, suite = load_for_run(path, options, run)
    with scrubbing_errors(suite.secret_sources()):
        return resumed_sides(run, Loader(whole, suite, options, exits))


def differences_from(run: Manifest, sides: Sides) -> list[str]:
    suite, today = sides.rig.suite, conditions_of(sides.rig, sides.baseline, sides.elsewhere)
    found = [*differences(run.conditions, today, suite.folder, fixed=run.against is not None)]
    if run.suite_variants not in ((), variants_of(suite)):
        found.append(f"the suite's variants or baseline changed, from {some(run.suite_variants)}")
    if run.exposure.isolated != suite.settings.isolate:
        found.append("the suite's isolate changed")
    if run.against and run.against.built != how_built(suite):
        found.append("the suite's against changed")
    return list(dict.fromkeys(found))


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


def _raised_repeats(run: Manifest, suite: Suite, options: Options) -> Repeats:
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


def _raised_caps(caps: Caps, suite: Suite, options: Options) -> Caps:
    return Caps(
        options.max_cost_usd or _higher(caps.max_cost_usd, suite.settings.max_cost_usd),
        options.max_agent_calls or _higher(caps.max_agent_calls, suite.settings.max_agent_calls),
    )


def _higher(earlier: Number | None, today: Number | None) -> Number | None:
    return max(earlier, today) if earlier and today else earlier or today
