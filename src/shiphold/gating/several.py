"""Plays the suites of one command, one after another."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from os.path import relpath
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from shiphold import values
from shiphold.errors import InputError, ShipholdError
from shiphold.gating import stocking
from shiphold.gating.loop import Watcher, play
from shiphold.gating.options import Options
from shiphold.gating.scorecards import Result, Scorecards, Unscored, told_apart
from shiphold.records.folder import RunFolder
from shiphold.records.manifest import Command
from shiphold.scorecard.model import Scorecard
from shiphold.suite.load import read_suite_file
from shiphold.wording import some

_HOLD = 4


@dataclass(frozen=True)
class _Entry:
    path: Path
    layer: str
    name: str
    folder: str
    """The name of its run folder, which the order of the suites does not change."""


def play_suites(
    command: Command,
    paths: Sequence[Path],
    options: Options,
    layers: Sequence[str] = (),
    watcher: Watcher | None = None,
) -> Scorecard | Scorecards:
    """How many suites are named decides the shape of the result, however many `layers` keep."""
    if len(paths) < 2:
        if layers:
            _of_layers(_entries(paths), layers)
        return play(command, next(iter(paths), None), options, watcher)
    plans = {entry: _options_for(entry, options) for entry in _of_layers(_entries(paths), layers)}
    for entry, own in plans.items():
        _rehearse(command, entry.path, own)
    results = _play_each(command, plans, watcher)
    return Scorecards.of(
        told_apart(list(zip((_place(e.path) for e in plans), results, strict=True)))
    )


def _entries(paths: Sequence[Path]) -> list[_Entry]:
    files = {path: read_suite_file(path) for path in {p.resolve(): p for p in paths}.values()}
    names = {path: written.suite or path.stem for path, written in files.items()}
    uses = Counter(map(_slug, names.values()))

    def entry(path: Path, name: str) -> _Entry:
        suffix = f"-{values.fingerprint(_place(path))[:8]}" * (uses[_slug(name)] > 1)
        return _Entry(path, files[path].layer, name, _slug(name) + suffix)

    return [entry(path, name) for path, name in names.items()]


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
        out=options.out and options.out / entry.folder,
        resume=options.resume and options.resume / entry.folder,
        baseline_run=tuple(_stored_run(run, entry) for run in options.baseline_run),
    )
    return own.settled()


def _stored_run(run: str, entry: _Entry) -> str:
    return run if run == "latest" else str(Path(run, entry.folder))


def _rehearse(command: Command, path: Path, options: Options) -> None:
    """Raise what would refuse this suite, before money is spent on another."""
    if options.resume is None and options.out and RunFolder(options.out).manifest_file.exists():
        message = "there is a run here already. Use --resume-or-start, or choose another --out"
        raise InputError(message, options.out)
    if options.against:  # opening it as it is would build the baseline's environment twice
        command, options = "run", _working_tree_only(options)
    with TemporaryDirectory() as scratch, ExitStack() as exits:
        if options.resume:
            stocking.carry_on(command, path, options, exits)
        else:
            stocking.start(command, path, replace(options, out=Path(scratch)), exits)


def _working_tree_only(options: Options) -> Options:
    alone = replace(options, against=None, baseline_run=(), resume=None, retry_errors=False)
    return replace(alone, baseline=None, candidate=(), variant=options.candidate)


def _play_each(
    command: Command, plans: dict[_Entry, Options], watcher: Watcher | None
) -> Iterator[Result]:
    waiting = iter(plans)
    for entry in waiting:
        try:
            card = play(command, entry.path, plans[entry], watcher)
        except (ShipholdError, OSError) as error:  # what the others have paid for is still shown
            yield Unscored.of(entry.name, error)
        except KeyboardInterrupt:
            yield Unscored(entry.name, "the command was interrupted", _HOLD)
            break
        else:
            yield card
            if was_interrupted(card):
                break
    for entry in waiting:
        yield Unscored(entry.name, "not run, since the command was interrupted", _HOLD)


def was_interrupted(card: Scorecard) -> bool:
    stop = RunFolder(Path(card.run)).manifest().stop if card.run else None
    return stop is not None and stop.code == "interrupted"
