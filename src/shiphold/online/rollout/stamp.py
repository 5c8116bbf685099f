"""What a build of the application calls its candidate, which ties it to the offline verdict."""

from pathlib import Path

from shiphold.errors import InputError
from shiphold.gating.baselines.working_tree import WorkingTree
from shiphold.online.rollout.offline import stamped
from shiphold.runner.conditions import version_id
from shiphold.suite.load import load_suite
from shiphold.wording import suggest


def stamp_of(path: Path, variant: str) -> str:
    suite = load_suite(path)
    if not suite.settings.sources:
        why = "or else each merge of the rollout would make a new version"
        raise InputError(f"list the agent's files in `sources`, {why}. Then gate again", path)
    builds = WorkingTree(suite).conditions.variants
    if variant not in builds:
        raise InputError(f"there is no variant `{variant}`. {suggest(variant, builds)}", path)
    return stamped(variant, version_id(builds[variant]))
