"""The version that an alias points to, as something that can be run."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from shiphold.errors import InputError
from shiphold.gating.baselines.checkout import Checkout
from shiphold.gating.baselines.sides import how_built
from shiphold.gating.baselines.working_tree import WorkingTree, build_of, differences_on_disk
from shiphold.gating.options import Options
from shiphold.records.manifest import GitBaseline, VariantInfo
from shiphold.records.registry.releases import Releases
from shiphold.suite.load import load_suite
from shiphold.vcs.git import Repository
from shiphold.wording import suggest

ALIAS = re.compile(r"@([A-Za-z][\w-]*)", re.ASCII)
"""Git's own `@`, `@~1` and `@{u}` do not match."""
_COMMITS_TRIED = 10
_NO_OPTIONS = Options()


class Rebuilt(NamedTuple):
    commit: str | None
    """None for the working tree."""
    variant: str


def against_alias(suite_file: Path, alias: str, options: Options) -> Options:
    """With `--against @alias` turned into a variant of today's suite, or a commit."""
    if options.baseline:
        raise InputError(f"--against {options.against} names the baseline. Leave out --baseline")
    found = rebuilt(suite_file, alias, options)
    if found.commit is None and len(load_suite(suite_file, options.given(suite_file)).variants) > 1:
        return replace(options, against=None, baseline=found.variant)
    if found.commit is None:
        raise InputError(f"the working tree is what {alias} points to, so there is nothing to gate")
    return replace(options, alias_commit=found.commit, baseline=found.variant)


def rebuilt(suite_file: Path, alias: str, options: Options = _NO_OPTIONS) -> Rebuilt:
    releases = Releases(suite_file)
    if (version := releases.current(alias)) is None:
        hint = suggest(alias, known) if (known := releases.pointers()) else "Use `promote --first`."
        raise InputError(f"the alias {alias} points to nothing. {hint}", suite_file)
    whose = f"{alias} points to {version.name}"
    if (build := version.build) is None:
        raise InputError(f"{whose}, which shiphold does not run. Give `promote` its --evidence")
    tree = WorkingTree(load_suite(suite_file, options.given(suite_file)))
    if variant := tree.variant_that_is(build):
        return Rebuilt(None, variant)
    for commit in dict.fromkeys(_likely_commits(tree, build)):
        if variant := _variant_at(commit, tree, build, options):
            return Rebuilt(commit, variant)
    nearest = min((tree.differences(build, v) for v in tree.conditions.variants), key=len)
    raise InputError(
        f"{whose}, which cannot be rebuilt: {'; '.join(nearest.values())}, and no commit that was "
        f"tried is that version (it was made at {build.code.commit or 'no commit'}). Fetch its "
        "commit, or `run` the candidate and give `promote` a run of each version as --evidence",
        suite_file,
    )


def _likely_commits(tree: WorkingTree, build: VariantInfo) -> Iterator[str]:
    """Its own; the next ones, if it was committed later; the last ones, if that was squashed."""
    repository = Repository.around(tree.suite.folder)
    if repository is None or repository.commit_of("HEAD") is None:
        return
    if own := build.code.commit and repository.commit_of(build.code.commit):
        yield own
        later = repository.git("rev-list", "--reverse", "--ancestry-path", "--all", f"^{own}")
        yield from later.split()[:_COMMITS_TRIED]
    yield from repository.git("rev-list", f"-{_COMMITS_TRIED}", "HEAD", "--").split()


def _variant_at(commit: str, tree: WorkingTree, build: VariantInfo, options: Options) -> str | None:
    suite = tree.suite
    with ExitStack() as exits:
        source = GitBaseline(commit, commit, None, how_built(suite))
        try:
            checkout = Checkout(suite, source, options.given(suite.path), options.matrix, exits)
        except InputError:
            return None
        code = checkout.code(tree.grader)
        for variant in checkout.suite.variants:
            if not differences_on_disk(
                build, build_of(variant, code, checkout.folder), checkout.folder
            ):
                return variant.name
    return None
