"""Opens a run together with the stored trials that `--baseline-run` gives its baseline."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import structs

from shiphold.errors import InputError
from shiphold.gating.design import has_served_baseline
from shiphold.gating.existing.parts import Run, find_runs, newest_runs
from shiphold.gating.existing.replays import refuse_replays, replays_among
from shiphold.gating.opening import OpenRun, open_new
from shiphold.gating.options import Options
from shiphold.gating.resume import open_again
from shiphold.gating.stored.stored_run import StoredRun, has_no_baseline_agent
from shiphold.records.folder import LATEST, RUNS, RunFolder
from shiphold.records.manifest import Command, Manifest
from shiphold.scorecard.model import Reason
from shiphold.vcs.git import Repository
from shiphold.wording import some

_NOTHING_STORED = (
    "the suite has one variant, and no stored run has trials of these cases to compare it with. "
    "Name a run of the old version{or_commit}: `latest` takes only runs of a clean commit on the "
    "main branch"
)


@dataclass(frozen=True)
class Opened:
    run: OpenRun
    stored: Sequence[StoredRun] = ()
    notes: Sequence[Reason] = ()


def start(command: Command, suite: Path, options: Options, exits: ExitStack) -> Opened:
    if not options.baseline_run:
        return Opened(open_new(command, suite, options, exits))
    if command != "gate":
        raise InputError("`run` compares nothing, so it takes no --baseline-run. Use `gate`")
    named = _named_runs(options)
    with ExitStack() as draft:
        run = open_new(command, suite, options, draft)
        stored = [] if run.unchanged else _as_stored(run, named) or _latest(run)
        commit = stored[0].other_commit if stored and has_no_baseline_agent(run.manifest) else None
        if commit is None:
            exits.push(draft.pop_all())
            return Opened(run) if run.unchanged else _with_stored(run, stored)
    # The stored run was made at another commit, whose agent can make the further trials.
    paths = tuple(str(each.run.folder.path) for each in stored)
    at_commit = structs.replace(options, against=commit, baseline_run=paths)
    return start(command, suite, at_commit, exits)


def carry_on(command: Command, suite: Path | None, options: Options, exits: ExitStack) -> Opened:
    """A stored run that is gone by now, or no longer fits, is left out."""
    run = open_again(command, suite, options, exits)
    if run.unchanged is not None:
        return Opened(run)
    here = run.writer.folder.path.resolve()
    places = [(here / name).resolve() for name in run.manifest.baseline_runs]
    if any(named.folder.path.resolve() not in places for named in _named_runs(options)):
        raise InputError("a resume cannot change --baseline-run", run.writer.folder.path)
    runs = (Run.at(folder) for place in places if (folder := RunFolder.find(place)))
    stored = [each for each in _as_stored(run, runs) if not each.objections]
    notes = list(_notes(stored))
    if len(stored) < len(places):
        message = "a stored run is gone or no longer fits, so it gave no more trials"
        notes.append(Reason("note", "stored_run_lost", message))
    return Opened(run, stored, notes)


def _named_runs(options: Options) -> list[Run]:
    if options.baseline_run == (LATEST,):
        return []
    if LATEST in options.baseline_run:
        raise InputError("give --baseline-run either `latest` or runs, and not both")
    for run in (runs := find_runs(options.baseline_run)):
        refuse_replays(run.manifest.conditions.variants, "a baseline")
    return runs


def _as_stored(run: OpenRun, earlier: Iterable[Run]) -> list[StoredRun]:
    baseline, days = run.manifest.conditions.baseline, run.rig.suite.settings.max_baseline_age_days
    return [StoredRun(each, run.manifest, baseline, days) for each in earlier] if baseline else []


def _latest(run: OpenRun) -> list[StoredRun]:
    """Where nothing else says what the baseline is, only a run of the main branch may.

    Any other may be the candidate's own, or that of an earlier commit with the same fault.
    """
    is_unknown = has_no_baseline_agent(run.manifest)
    for stored in _as_stored(run, filter(_is_complete_and_live, newest_runs())):
        if is_unknown and not _is_on_main_branch(stored, run.rig.suite.folder):
            continue
        is_this_suite = stored.run.manifest.suite == run.manifest.suite
        can_be_rebuilt = is_unknown and is_this_suite and stored.other_commit
        if (can_be_rebuilt or not stored.objections) and stored.trials:
            return [stored]
    return []


def _is_complete_and_live(run: Run) -> bool:
    stop = run.manifest.stop
    return bool(stop and stop.planned) and not replays_among(run.manifest.conditions.variants)


def _is_on_main_branch(stored: StoredRun, folder: Path) -> bool:
    code = stored.run.manifest.conditions.variants[stored.variant].code
    if not (code.commit and code.dirty is False and (repository := Repository.around(folder))):
        return False
    return repository.is_on_main_branch(code.commit)


def _with_stored(run: OpenRun, stored: Sequence[StoredRun]) -> Opened:
    for each in stored:
        each.require_usable()
    notes = list(_notes(stored))
    if not any(each.trials for each in stored):
        if has_no_baseline_agent(run.manifest):
            or_commit = (
                "" if has_served_baseline(run.rig.suite) else ", or its commit with --against"
            )
            raise InputError(_NOTHING_STORED.format(or_commit=or_commit), run.rig.suite.path)
        where = "the stored runs have" if stored else f"{RUNS.as_posix()} has"
        message = f"{where} no usable trials of this baseline, so it was run afresh"
        notes.append(Reason("note", "no_stored_baseline", message))
    return Opened(replace(run, manifest=_naming(stored, run)), stored, notes)


def _naming(stored: Sequence[StoredRun], run: OpenRun) -> Manifest:
    here = run.writer.folder.path.resolve()
    paths = (os.path.relpath(each.run.folder.path.resolve(), here) for each in stored)
    return structs.replace(
        run.manifest,
        baseline_runs=tuple(Path(path).as_posix() for path in paths),
        stored_since=min((each.made for each in stored if each.trials), default=None),
    )


def _notes(stored: Sequence[StoredRun]) -> Iterator[Reason]:
    folders = {os.path.relpath(o.run.folder.path): o.run.folder for o in stored if o.trials}
    if folders:
        message = f"the baseline's stored trials come from {some(list(folders))}"
        yield Reason("note", "stored_baseline", message)
    if bare := [name for name, folder in folders.items() if not folder.transcripts_file.exists()]:
        message = f"there is no raw/ in {some(bare)}, so shiphold regrade cannot regrade this run"
        yield Reason("note", "stored_without_outputs", message)
