"""A baseline from another commit, set up beside the working tree's candidates."""

import dataclasses
import sys
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from shiphold import values
from shiphold.errors import InputError
from shiphold.gating import design
from shiphold.gating.baselines import environment, isolation, self_comparison
from shiphold.gating.baselines.checkout import Checkout, repository_of
from shiphold.gating.baselines.hooks import install_hooks
from shiphold.gating.baselines.probation import HOW_TO_BUILD, Probation
from shiphold.gating.baselines.sides import (
    UNNAMED,
    WORKING_TREE,
    Loader,
    Sides,
    has_code,
    how_built,
)
from shiphold.records.manifest import Command, GitBaseline, Manifest
from shiphold.records.privacy.secrets import Secrets
from shiphold.runner.hooks import World
from shiphold.runner.rig import Entrant, build_world, enter, loaded_files
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.loaded import Suite
from shiphold.suite.schema.suite_file import Variant
from shiphold.vcs.git_export import require_commit


def new_sides(command: Command, ref: str, loader: Loader) -> Sides:
    suite, options = loader.suite, loader.options
    if command == "run" and not options.drift:
        raise InputError("`run` compares nothing, so it takes no --against. Use `gate`")
    if not ref:
        raise InputError("--against is empty. Give a branch, a tag or a commit")
    commit = options.alias_commit or require_commit(repository_of(suite), ref)
    source = GitBaseline(ref, commit, options.baseline, how_built(suite))
    if command == "run":
        return _commit_alone(loader, source)
    candidates = design.choose_candidates(suite, options)
    design.require_population(suite, len(candidates))
    checkout = loader.checkout(source, options.matrix)
    # Whoever chooses another candidate wants it compared, whether or not the commit had it.
    were_chosen = options.candidate or options.variant or options.matrix
    known = [checkout.baseline] if were_chosen else checkout.suite.variants
    return _beside(loader, checkout, candidates, known)


def resumed_sides(run: Manifest, source: GitBaseline, loader: Loader) -> Sides:
    if run.conditions.baseline is None:
        return _commit_alone(loader, source)
    names = [name for name in run.conditions.variants if name != run.conditions.baseline]
    if names == [WORKING_TREE] and _is_unnamed(loader.suite):
        names = [UNNAMED]
    candidates = design.find_variants(loader.suite, names)
    checkout = loader.checkout(source, run.matrix)
    was_skipped = run.stop is not None and run.stop.code == "unchanged"
    known = checkout.suite.variants if was_skipped else []
    return _beside(loader, checkout, candidates, known)


def _commit_alone(loader: Loader, source: GitBaseline) -> Sides:
    """Only the variant of another commit, on today's cases."""
    sides = _beside(loader, loader.checkout(source, matrix=False), [], [])
    return Sides(sides.rig, None, source, sides.elsewhere)


def _beside(
    loader: Loader, checkout: Checkout, candidates: Sequence[Variant], known: Sequence[Variant]
) -> Sides:
    """No call is made if each candidate is one of the `known` variants, and no file differs."""
    was, suite = checkout.baseline, loader.suite
    if _is_unnamed(suite):
        candidates = [replace(each, name=WORKING_TREE) for each in candidates]
    self_comparison.refuse_one_agent(checkout, candidates)
    baseline = replace(was, name=_name_of(checkout, candidates))
    site = loader.site(candidates, checkout)
    rig = loader.rig(candidates, site)
    code, changes = checkout.code(rig.grader), list(checkout.changes(rig))
    are_known = candidates and {*map(_behaviour, candidates)} <= {*map(_behaviour, known)}
    world = None
    if unchanged := checkout.unchanged(rig) if are_known else None:
        entrant = dataclasses.replace(rig.entrants[candidates[0].name], variant=baseline)
    elif has_code(was):
        entrant, world, notes = _in_checkout(loader, checkout, baseline, site)
        changes += notes
    else:
        entrant = enter(suite, baseline, loader.workspace, _cannot_run(baseline))
    rig = rig.with_baseline(entrant, baseline.name if was.name == UNNAMED else was.name, world)
    elsewhere = {baseline.name: code}
    return Sides(rig, baseline.name, checkout.source, elsewhere, tuple(changes), unchanged)


def _in_checkout(
    loader: Loader, checkout: Checkout, baseline: Variant, candidates: Workspace
) -> tuple[Entrant, World, list[str]]:
    """The baseline, its hooks, and what a person should know of how it was made to run."""
    suite = loader.suite
    redirect, notes = environment.prepare(checkout, loader.inherited)
    if suite.settings.isolate:
        isolation.strip(checkout.root, checkout.suite, loader.hidden, suite)
    site = loader.hosted(checkout.folder, redirect)
    missing = environment.left_behind(checkout)
    entrant = _on_probation(loader, baseline, site, missing, environment.env_folders(checkout))
    notes += install_hooks(checkout, candidates, entrant)
    world = build_world(suite, site, _cannot_run(baseline))
    return entrant, world, [*notes, *environment.shortcomings(checkout, missing)]


def _on_probation(
    loader: Loader, baseline: Variant, site: Workspace, missing: list[str], env: tuple[Path, ...]
) -> Entrant:
    suite = loader.suite
    try:
        entrant = enter(suite, baseline, site, _cannot_run(baseline))
        if argv := entrant.spec.command:
            self_comparison.vet_command(suite, [*map(str, argv)], site, _cannot_run(baseline))
    except InputError as error:
        raise InputError(f"{error}\n{HOW_TO_BUILD}.") from None
    calls = min(suite.settings.stop_after, 2 * len(suite.cases))
    if loader.options.drift == "check":  # a released version that now crashes is what it looks for
        calls = sys.maxsize
    agent = Probation(entrant.agent, calls, missing, Secrets([*suite.secret_sources(), *env]))
    files = loaded_files(site, [entrant.spec])
    return dataclasses.replace(entrant, agent=agent, files=files, env_folders=env)


def _is_unnamed(suite: Suite) -> bool:
    return [variant.name for variant in suite.variants] == [UNNAMED]


def _name_of(checkout: Checkout, candidates: Sequence[Variant]) -> str:
    ref, commit = checkout.source.ref, checkout.source.commit
    name = commit[:12] if ref == commit else ref
    return f"{name}@{commit[:7]}" if any(each.name == name for each in candidates) else name


def _cannot_run(baseline: Variant) -> str:
    return f"the baseline `{baseline.name}` cannot run: "


def _behaviour(variant: Variant) -> str:
    return values.fingerprint((variant.agent, variant.model, variant.params))
