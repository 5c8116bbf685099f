"""Finds the trials behind a proposal, and says where they fall short of today's suite."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from msgspec import Struct

from shiphold.errors import InputError
from shiphold.gating.baselines.policy_changes import loosened_policy
from shiphold.gating.existing.comparison import comparison_of, report_of
from shiphold.gating.existing.parts import Run, rewritten
from shiphold.gating.existing.sources import open_source
from shiphold.records.audit_entry import Scored
from shiphold.records.folder import RUNS, RunFolder, folders_in, place_of
from shiphold.records.manifest import Manifest, VariantInfo
from shiphold.records.registry.model import Version
from shiphold.records.results import CaseInfo
from shiphold.release.proposal import Proposal, differences_from
from shiphold.runner.conditions import TRACKED_CHANGED
from shiphold.runner.users.prompt import info_of
from shiphold.scorecard.subject import Subject
from shiphold.suite.schema.suite_file import RepeatRange
from shiphold.wording import count, some

_ANY_AGENT = ("agent", "model", "params", "code")
_Differences = Callable[[VariantInfo], dict[str, str]]


class Side(Struct, frozen=True):
    """Where a version's trials are, and how they were made."""

    path: Path
    variant: str
    build: VariantInfo | None
    cases: dict[str, CaseInfo]
    manifests: Sequence[Manifest]


class Evidence(Struct, frozen=True):
    candidate: Side
    baseline: Side | None

    @property
    def simulator(self) -> str | None:
        played = (manifest.conditions.simulator for manifest in self.candidate.manifests)
        return next((each.name for each in played if each), None)


def given(proposal: Proposal) -> Evidence:
    paths, incumbent = [*map(place_of, proposal.request.evidence)], proposal.incumbent
    after = _side_in(paths[-1], proposal.version, proposal.differences)
    if incumbent is None:
        return Evidence(after, None)
    before = _side_in(paths[0], incumbent, partial(differences_from, incumbent))
    theirs = {manifest.conditions.baseline for manifest in before.manifests} - {None}
    if before.path == after.path and theirs - {before.variant}:
        raise InputError(f"the baseline of this gate was not {incumbent.name}", before.path)
    return Evidence(after, before)


def finished_runs(proposal: Proposal) -> list[Run]:
    """Those that have a candidate against the incumbent, oldest first. With no incumbent, all."""
    scored = (
        each for each in proposal.logged if isinstance(each, Scored) and each.command != "compare"
    )
    logged = (proposal.releases.path.parent / each.run for each in scored if each.run)
    kept = (*filter(Path.is_dir, logged), *(folder.path for folder in folders_in(RUNS)))
    places = {path.resolve(): path for path in kept}
    runs = (Run.at(folder) for folder in map(RunFolder.find, places.values()) if folder)
    ours = (run for run in runs if _candidates(run.manifest, proposal))
    return sorted(ours, key=lambda run: run.manifest.started)


def gates_among(runs: Sequence[Run], proposal: Proposal) -> list[Evidence]:
    """Those of exactly this version."""
    return [gate for run in runs if (gate := _in_run(run, proposal))]


def changes_since(run: Run, proposal: Proposal) -> dict[str, str]:
    """How the version differs from the candidate of that run that is most like it."""
    builds = _candidates(run.manifest, proposal).values()
    build = min(builds, key=lambda each: len(proposal.differences(each)))
    changes, commit = proposal.differences(build), build.code.commit
    tree = proposal.tree if proposal.variant and changes.get("code") == TRACKED_CHANGED else None
    if tree and commit and (files := tree.changed_since(commit)):
        changes["code"] += f" (these differ from its commit: {some(files)})"
    return changes


def shortcomings(evidence: Evidence, proposal: Proposal) -> list[str]:
    """Each way in which the trials are not those that today's suite asks for."""
    sides = [side for side in (evidence.baseline, evidence.candidate) if side]
    return list(dict.fromkeys(each for side in sides for each in _of_side(side, proposal)))


def subject_of(chosen: Evidence, proposal: Proposal) -> Subject:
    """Under today's policy and evidence on trust. All candidates still share the error rates."""
    before, after, suite = chosen.baseline, chosen.candidate, proposal.releases.path
    if before is None:
        alone = report_of([after.path], suite=suite, grading=None, passing=())
        return replace(alone, baseline=None, candidates=())
    is_apart = before.path != after.path
    return comparison_of(
        [before.path],
        [after.path] if is_apart else None,
        baseline=before.variant,
        candidates=[after.variant] if is_apart else (),
        variables=_ANY_AGENT if is_apart and after.build else (),
        suite=suite,
        single_trial=False,
        passing=(),
    )


def _side_in(path: Path, version: Version, differences: _Differences) -> Side:
    subject = open_source([path]).subject
    if version.build is None and not subject.builds:
        names = [name for name in subject.table.variants if name == version.name]
        why = f"its variants are {some(list(subject.table.variants))}"
    elif subject.builds:
        names = [name for name, build in subject.builds.items() if not differences(build)]
        why = "; ".join(min(map(differences, subject.builds.values()), key=len).values())
    else:
        names, why = [], "a results file does not record which agent made it"
    if not names:
        raise InputError(f"there are no trials of {version.name} here: {why}", path)
    name = subject.baseline if subject.baseline in names else names[0]
    return Side(path, name, subject.builds.get(name), subject.cases, subject.manifests)


def _candidates(run: Manifest, proposal: Proposal) -> dict[str, VariantInfo]:
    """Those of a finished run, if it has the incumbent as its baseline or there is none."""
    builds, baseline = run.conditions.variants, run.conditions.baseline
    if run.suite != proposal.releases.suite or not (run.stop and run.stop.planned):
        return {}
    if proposal.incumbent is None:
        return builds
    if baseline is None or differences_from(proposal.incumbent, builds[baseline]):
        return {}
    return {name: build for name, build in builds.items() if name != baseline}


def _in_run(run: Run, proposal: Proposal) -> Evidence | None:
    conditions, baseline = run.manifest.conditions, run.manifest.conditions.baseline

    def side(name: str) -> Side:
        build = conditions.variants[name]
        return Side(run.folder.path, name, build, conditions.cases, [run.manifest])

    for name, build in _candidates(run.manifest, proposal).items():
        if not proposal.differences(build):
            return Evidence(side(name), side(baseline) if proposal.incumbent and baseline else None)
    return None


def _of_side(side: Side, proposal: Proposal) -> Iterator[str]:
    if (tree := proposal.tree) is None:
        return
    then, now = side.cases, tree.conditions.cases
    regrouped = [
        c for c in now if c in then and side.manifests and then[c].category != now[c].category
    ]
    gaps = {
        "it lacks the cases": [case for case in now if case not in then],
        "it has cases that the suite does not": [case for case in then if case not in now],
        "the input, checks or category changed of": [*rewritten(then, now), *regrouped],
        "the holdout files are not here": list(tree.suite.absent_holdout),
    }
    yield from (f"{gap}: {some(names)}" for gap, names in gaps.items() if names)
    for manifest in side.manifests:
        yield from _of_run(manifest, proposal)


def _of_run(run: Manifest, proposal: Proposal) -> Iterator[str]:
    assert proposal.tree is not None
    then, now, settings = run.conditions, proposal.tree.conditions, proposal.releases.written
    repeats = settings.repeats or RepeatRange()
    least = repeats if isinstance(repeats, int) else repeats.min
    looser = {
        f"it was planned for fewer than {count(least, 'round')}": run.repeats.min < least,
        "it had a longer timeout": then.timeout > now.timeout,
        "it had more attempts for a trial": then.max_attempts > now.max_attempts,
        "it had other hooks": then.hooks != now.hooks,
        "it had other judges": then.judges != now.judges,
        "it had another simulator": then.simulator
        not in (None, *map(info_of, settings.simulators)),
        "it was not isolated": settings.isolate and not run.exposure.isolated,
        "it found the agent unchanged and made no trials": run.stop
        and run.stop.code == "unchanged",
    }
    yield from (sentence for sentence, holds in looser.items() if holds)
    # A margin that is chosen after the result is seen has no error rate.
    if changes := [each.rstrip(".") for each in loosened_policy(then.policy, now.policy)]:
        yield f"the policy was loosened after it: {', '.join(changes)}"
