"""Opens a run together with the stored trials that `--baseline-run` gives its baseline."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from msgspec import structs

from shiphold.errors import InputError
from shiphold.gating.baselines.sides import STORED
from shiphold.gating.existing.builds import Build
from shiphold.gating.existing.parts import Run, find_runs
from shiphold.gating.existing.replays import refuse_replays, replays_among
from shiphold.gating.opening import OpenRun, open_again, open_new
from shiphold.gating.options import Options
from shiphold.gating.stored.stored_run import Offer, finished_runs
from shiphold.records.folder import RUNS, RunFolder
from shiphold.records.manifest import Command, Manifest
from shiphold.scorecard.model import Reason
from shiphold.vcs.git import GitFailed, Repository
from shiphold.wording import some

LATEST = "latest"
_MAIN_BRANCHES = ("refs/heads/main", "refs/heads/master", "refs/remotes/origin/HEAD")
_NOTHING_STORED = (
    "the suite has one variant, and no stored run has trials of these cases to compare it with. "
    "Name the baseline's commit with --against, or name a run of it: `latest` takes only runs of "
    "a clean commit on the main branch"
)
_ONE_URL = (
    "the baseline's fresh trials would go to the candidate's own URL. "
    "Give each a variant with its own URL, or run each and use `shiphold compare`"
)


@dataclass(frozen=True)
class Stocked:
    run: OpenRun
    offers: Sequence[Offer] = ()
    notes: Sequence[Reason] = ()


def start(command: Command, suite: Path, options: Options, exits: ExitStack) -> Stocked:
    if not options.baseline_run:
        return Stocked(open_new(command, suite, options, exits))
    if command != "gate":
        raise InputError("`run` compares nothing, so it takes no --baseline-run. Use `gate`")
    named = _named_runs(options)
    with ExitStack() as draft:
        run = open_new("gate", suite, options, draft)
        if run.unchanged is not None:
            exits.push(draft.pop_all())
            return Stocked(run)
        twin = not options.against and _baseline_is_twin(run.manifest)
        offers = _offers(run, named) if named else _latest(run, twin)
        commit = offers[0].other_commit if twin and offers else None
        if commit is None:
            stocked = _stock(run, offers, twin)
            exits.push(draft.pop_all())
            return stocked
    paths = tuple(str(offer.run.folder.path) for offer in offers)
    at_commit = structs.replace(options, against=commit, baseline_run=paths)
    return start(command, suite, at_commit, exits)


def carry_on(command: Command, suite: Path | None, options: Options, exits: ExitStack) -> Stocked:
    """What has become of the store since cannot strand the run: fresh trials take its place."""
    run = open_again(command, suite, options, exits)
    if run.unchanged is not None:
        return Stocked(run)
    here = run.writer.folder.path.resolve()
    places = [(here / name).resolve() for name in run.manifest.baseline_runs]
    if any(named.folder.path.resolve() not in places for named in _named_runs(options)):
        raise InputError("a resume cannot change --baseline-run", run.writer.folder.path)
    runs = (Run.at(folder) for place in places if (folder := RunFolder.find(place)))
    offers = [offer for offer in _offers(run, runs) if not offer.objections]
    notes = list(_notes(offers))
    if len(offers) < len(places):
        message = "a stored run is gone or no longer fits, so fresh trials took its place"
        notes.append(Reason("note", "stored_run_lost", message))
    return Stocked(run, offers, notes)


def _named_runs(options: Options) -> list[Run]:
    if options.baseline_run == (LATEST,):
        return []
    if LATEST in options.baseline_run:
        raise InputError("give --baseline-run either `latest` or runs, and not both")
    for run in (runs := find_runs(options.baseline_run)):
        refuse_replays(run.manifest.conditions.variants, "a baseline")
    return runs


def _baseline_is_twin(manifest: Manifest) -> bool:
    """Whether the baseline is only the suite's one variant under another name."""
    first, *others = (Build.of(manifest, name) for name in manifest.conditions.variants)
    return manifest.conditions.baseline == STORED and not any(map(first.differences, others))


def _offers(run: OpenRun, runs: Iterable[Run]) -> list[Offer]:
    baseline, days = run.manifest.conditions.baseline, run.rig.suite.settings.max_baseline_age_days
    return [Offer(each, run.manifest, baseline, days) for each in runs] if baseline else []


def _latest(run: OpenRun, twin: bool) -> list[Offer]:
    """A twin has no identity of its own, so any run of this suite on the main branch gives it one.

    Any other run may be the candidate's own, or that of an earlier commit with the same fault.
    """
    live = (r for r in finished_runs() if not replays_among(r.manifest.conditions.variants))
    for offer in _offers(run, live):
        if twin and not _is_on_main_branch(offer, run.rig.suite.folder):
            continue
        at_commit = twin and offer.run.manifest.suite == run.manifest.suite and offer.other_commit
        if (at_commit or not offer.objections) and offer.trials:
            return [offer]
    return []


def _is_on_main_branch(offer: Offer, folder: Path) -> bool:
    code = offer.run.manifest.conditions.variants[offer.variant].code
    if not (code.commit and code.dirty is False and (repository := Repository.around(folder))):
        return False
    try:
        names = repository.git("for-each-ref", "--contains", code.commit, *_MAIN_BRANCHES)
    except GitFailed:  # the commit is gone
        return False
    return bool(names.strip())


def _stock(run: OpenRun, offers: Sequence[Offer], twin: bool) -> Stocked:
    for offer in offers:
        offer.require_usable()
    if twin and not any(offer.trials for offer in offers):
        raise InputError(_NOTHING_STORED, run.rig.suite.path)
    if twin and run.manifest.conditions.variants[STORED].kind == "http":
        raise InputError(_ONE_URL, run.rig.suite.path)
    notes = list(_notes(offers))
    if twin:
        message = "the stored agent looks the same as today's, which makes any fresh baseline trial"
        notes.append(Reason("note", "same_agent", message, "name the baseline with --against"))
    if not any(offer.trials for offer in offers):
        where = "the stored runs have" if offers else f"{RUNS.as_posix()} has"
        message = f"{where} no usable trials of this baseline, so it was run afresh"
        notes.append(Reason("note", "no_stored_baseline", message))
    return Stocked(replace(run, manifest=_naming(offers, run)), offers, notes)


def _naming(offers: Sequence[Offer], run: OpenRun) -> Manifest:
    here = run.writer.folder.path.resolve()
    paths = (os.path.relpath(offer.run.folder.path.resolve(), here) for offer in offers)
    return structs.replace(
        run.manifest,
        baseline_runs=tuple(Path(path).as_posix() for path in paths),
        stored_since=min((offer.made for offer in offers if offer.trials), default=None),
    )


def _notes(offers: Sequence[Offer]) -> Iterator[Reason]:
    folders = {os.path.relpath(o.run.folder.path): o.run.folder for o in offers if o.trials}
    if folders:
        message = f"the baseline's stored trials come from {some(list(folders))}"
        yield Reason("note", "stored_baseline", message)
    if bare := [name for name, folder in folders.items() if not folder.transcripts_file.exists()]:
        message = f"there is no raw/ in {some(bare)}, so shiphold regrade cannot regrade this run"
        yield Reason("note", "stored_without_outputs", message)
