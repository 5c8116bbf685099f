"""Plays the suites of one command one after another, each once for each of its simulators."""

import dataclasses
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from os.path import relpath
from pathlib import Path

from msgspec.structs import replace

from shiphold import values
from shiphold.errors import InputError, ShipholdError
from shiphold.gating.loop import Watcher, open_run, play
from shiphold.gating.options import Options
from shiphold.gating.scorecards import Result, Scorecards, Unscored, told_apart
from shiphold.records.folder import RunFolder
from shiphold.records.manifest import Command
from shiphold.scorecard.model import Scorecard
from shiphold.suite.load import read_suite_file
from shiphold.suite.simulators import SeveralSimulators, simulators_to_play
from shiphold.wording import some, suggest

_HOLD = 4


@dataclasses.dataclass(frozen=True)
class _Entry:
    path: Path
    layer: str
    name: str
    simulator: str | None
    folder: str = ""
    """The name of its run folder, which the order of the suites does not change."""

    @property
    def title(self) -> str:
        return f"{self.name} with {self.simulator}" if self.simulator else self.name


def play_suites(
    command: Command,
    paths: Sequence[Path],
    options: Options,
    layers: Sequence[str] = (),
    watcher: Watcher | None = None,
) -> Scorecard | Scorecards:
    """Several suites or simulators give `Scorecards`, even if `layers` keeps only one of them."""
    if len(paths) < 2 and not _resumes_simulators(paths, options):
        if layers:
            _of_layers(_entries(paths), layers)
        with suppress(SeveralSimulators):  # which is found before anything is written or spent
            return play(command, next(iter(paths), None), options, watcher)
    entries = _of_simulator(_of_layers(_entries(paths), layers), options)
    plans = {entry: _options_for(entry, options) for entry in entries}
    for entry, own in plans.items():
        _vet(command, entry.path, own)
    results = _play_each(command, plans, watcher)
    places = [_place(entry.path) for entry in plans]
    return Scorecards.of(told_apart(list(zip(places, results, strict=True))))


def _entries(paths: Sequence[Path]) -> list[_Entry]:
    files = {path: read_suite_file(path) for path in {p.resolve(): p for p in paths}.values()}
    entries = [
        _Entry(path, written.layer, written.suite or path.stem, simulator)
        for path, written in files.items()
        for simulator in simulators_to_play(written)
    ]
    uses = Counter(_slug(entry.title) for entry in entries)

    def folder(entry: _Entry) -> str:
        own = _place(entry.path) + (entry.simulator or "")
        slug = _slug(entry.title)
        return slug + f"-{values.fingerprint(own)[:8]}" * (uses[slug] > 1)

    return [dataclasses.replace(entry, folder=folder(entry)) for entry in entries]


def _resumes_simulators(paths: Sequence[Path], options: Options) -> bool:
    """Whether `--resume` names a folder with a run for each simulator of one suite."""
    return bool(options.resume and not RunFolder.find(options.resume) and _entries(paths)[1:])


def _of_simulator(entries: list[_Entry], options: Options) -> list[_Entry]:
    """Suites that have no simulator are played as they are."""
    if (name := options.simulator) is None:
        return entries
    written = {entry.path: read_suite_file(entry.path).simulators for entry in entries}
    for path, simulators in written.items():
        known = [each.name for each in simulators]
        if name not in known and (known or not any(written.values())):
            raise InputError(f"the suite has no simulator `{name}`. {suggest(name, known)}", path)
    return [entry for entry in entries if entry.simulator in (None, name)]


def _place(path: Path) -> str:
    return Path(relpath(path)).as_posix()


def _slug(name: str) -> str:
    """Safe as a folder's name, also where capitals make no difference."""
    return re.sub(r"[^a-z0-9_]+", "-", name.lower())[:60].strip("-") or "suite"


def _of_layers(entries: list[_Entry], layers: Sequence[str]) -> list[_Entry]:
    if kept := [entry for entry in entries if not layers or entry.layer in layers]:
        return kept
    found = some(sorted({entry.layer for entry in entries})) or "none"
    raise InputError(
        f"no suite that was named has the layer {' or '.join(layers)}; their layers: {found}. "
        "Set `layer:` in a suite, or choose another --layer"
    )


def _options_for(entry: _Entry, options: Options) -> Options:
    """Each folder that the options name holds a run for every suite."""
    for folder in filter(None, (options.out, options.resume)):
        if RunFolder(folder).manifest_file.exists():
            raise InputError("this is the run of one suite. Give a folder for several", folder)
    own = replace(
        options,
        simulator=entry.simulator,
        out=options.out and options.out / entry.folder,
        resume=options.resume and options.resume / entry.folder,
        baseline_run=tuple(_stored_run(run, entry) for run in options.baseline_run),
    )
    return own.settled()


def _stored_run(run: str, entry: _Entry) -> str:
    return run if run == "latest" else str(Path(run, entry.folder))


def _vet(command: Command, path: Path, options: Options) -> None:
    """Raise what would refuse this suite, before money is spent on another."""
    if options.against:  # opening it as it is would build the baseline's environment twice
        command, options = "run", _working_tree_only(options)
    with ExitStack() as exits:
        open_run(command, path, options, exits)


def _working_tree_only(options: Options) -> Options:
    out = None if options.resume else options.out
    alone = replace(
        options, against=None, baseline_run=(), out=out, resume=None, retry_errors=False
    )
    return replace(alone, baseline=None, candidate=(), variant=options.candidate)


def _play_each(
    command: Command, plans: dict[_Entry, Options], watcher: Watcher | None
) -> Iterator[Result]:
    waiting = iter(plans)
    for entry in waiting:
        try:
            card = play(command, entry.path, plans[entry], watcher)
        except (ShipholdError, OSError) as error:  # what the others have paid for is still shown
            yield Unscored.of(entry.title, error)
        except KeyboardInterrupt:
            yield Unscored(entry.title, "the command was interrupted", _HOLD)
            break
        else:
            yield replace(card, suite=entry.title)
            if was_interrupted(card):
                break
    for entry in waiting:
        yield Unscored(entry.title, "not run, since the command was interrupted", _HOLD)


def was_interrupted(card: Scorecard) -> bool:
    stop = RunFolder(Path(card.run)).manifest().stop if card.run else None
    return stop is not None and stop.code == "interrupted"
