"""Chooses a run's sides: from the options of a new one, or the manifest of an earlier one."""

import dataclasses

from msgspec.structs import replace

from shiphold.errors import InputError
from shiphold.gating import design
from shiphold.gating.baselines.sides import STORED, Loader, Sides
from shiphold.records.manifest import Command, Manifest
from shiphold.suite.schema.suite_file import Variant


def new_sides(command: Command, loader: Loader) -> Sides:
    suite, options = loader.suite, loader.options
    if options.against is not None:
        from shiphold.gating.baselines import git_baseline

        return git_baseline.new_sides(command, options.against, loader)
    if command == "gate" and options.baseline_run and len(suite.variants) == 1:
        design.require_population(suite, 1)
        return _beside_stored(loader, *design.choose_candidates(suite, options))
    baseline, variants = design.choose_variants(command, suite, options)
    if baseline:
        design.require_population(suite, len(variants) - 1)
    return Sides(loader.rig(variants), baseline)


def resumed_sides(run: Manifest, loader: Loader) -> Sides:
    if run.against:
        from shiphold.gating.baselines import git_baseline

        return git_baseline.resumed_sides(run, run.against, loader)
    suite, baseline = loader.suite, run.conditions.baseline
    others = [name for name in run.conditions.variants if name != baseline]
    if baseline == STORED and all(variant.name != STORED for variant in suite.variants):
        return _beside_stored(loader, design.find_variants(suite, others)[0])
    return Sides(loader.rig(design.find_variants(suite, list(run.conditions.variants))), baseline)


def _beside_stored(loader: Loader, variant: Variant) -> Sides:
    """The baseline is never called. It has the variant's identity, for stored runs to match."""
    if variant.name == STORED:
        raise InputError(f"`{STORED}` names a stored baseline. Rename it", loader.suite.path)
    rig = loader.rig([variant])
    stored = dataclasses.replace(rig.entrants[variant.name], variant=replace(variant, name=STORED))
    return Sides(rig.with_baseline(stored, variant.name), STORED)
