"""A suite as it was at another commit, in a temporary checkout."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from shiphold.checks.grader import Grader
from shiphold.errors import InputError
from shiphold.gating.baselines.gate_changes import gate_changes
from shiphold.gating.baselines.project_names import distributions, packages
from shiphold.records.manifest import Code, GitBaseline, Stop
from shiphold.runner.eval_files import (
    eval_files,
    label_files,
    name_of,
    named_by_checks,
    normal,
    without_runs,
)
from shiphold.runner.identity import among, code_at, names_behind, source_files
from shiphold.runner.reports import edits
from shiphold.runner.rig import Rig
from shiphold.sandbox.copies import place_for_copy
from shiphold.sandbox.startup.sitecustomize import ALLOWED, DISTRIBUTIONS, PACKAGES
from shiphold.suite.load import load_suite, read_suite_file
from shiphold.suite.loaded import Suite
from shiphold.suite.matrix import expand_matrix
from shiphold.suite.schema.suite_file import Variant
from shiphold.suite.variants import Given
from shiphold.vcs.git import Files, GitFailed, Repository
from shiphold.vcs.git_export import earlier_name, export
from shiphold.wording import suggest


def repository_of(suite: Suite) -> Repository:
    try:
        return Repository.require(suite.folder)
    except GitFailed as error:  # in a container, git may distrust the repository's owner
        message = f"--against needs a suite that is in a git repository, but {error}"
        raise InputError(message, suite.path) from None


class Checkout:
    """`today` is the working tree's suite, with all its cases, and `suite` is the commit's."""

    def __init__(
        self, today: Suite, source: GitBaseline, given: Given, matrix: bool, exits: ExitStack
    ) -> None:
        self.today, self.source = today, source
        self.repository = repository_of(today)
        self.root = exits.enter_context(place_for_copy(self.repository.root))
        export(self.repository, source.commit, self.root)
        self.files = self.repository.files_at(source.commit)
        self.path = self._find_suite()
        self.folder = self.path.parent
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            self.suite, self._gap = self._read_suite(given, matrix)
        except InputError as error:
            message = f"the suite at {source.ref} cannot be read: {self._plain(error)}"
            raise InputError(message) from None

    @property
    def baseline(self) -> Variant:
        variants = {variant.name: variant for variant in self.suite.variants}
        if (name := self.source.variant or self.suite.baseline) not in variants:
            message = f"there is no variant `{name}` at {self.source.ref}."
            raise InputError(f"{message} {suggest(name, variants)}", self.today.path)
        return variants[name]

    @cached_property
    def files_today(self) -> Files:
        """Those of the working tree that git does not ignore. An untracked one has no id."""
        return dict.fromkeys(self.repository.untracked(), "") | self.repository.tracked_files()

    def code(self, grader: Grader) -> Code:
        evals = eval_files(self.suite, self._check_files(grader))
        return code_at(self.source.commit, self.files, self.root, self.suite, evals)

    def changes(self, rig: Rig) -> Iterator[str]:
        if self._gap:
            yield self._gap
        else:
            yield from gate_changes(self.suite, self.today, self._check_files(rig.grader))

    def unchanged(self, rig: Rig) -> Stop | None:
        """The reason to make no call, if no file differs that could bear on the result."""
        root, ref = self.repository.root, self.source.ref
        evals = {name_of(file, root) for file in eval_files(self.today, rig.grader.files)}
        if self._gap or not evals <= self.files.keys():  # git cannot vouch for an ignored file
            return None
        suspects = [*self.edited, *self.repository.links_leading_out(self.files)]
        if not self.today.settings.sources:
            message = f"no file differs from {ref}, so no call was made"
            return None if suspects else Stop("unchanged", message)
        message = f"the agent's sources and the suite are the same as at {ref}, so no call was made"
        return None if among(suspects, self._watched(rig)) else Stop("unchanged", message)

    @cached_property
    def edited(self) -> list[str]:
        """The files that differ in the working tree, whether or not git tracks them."""
        names = (name.rstrip("/") for name in edits(self.repository, self.files, self.files_today))
        return without_runs(names, self.repository.root, self.today)

    def installed_copies(self, python: Path | None = None) -> dict[str, str]:
        """How a Python process tells a copy of the project, and the one place that may hold one.

        That is the checkout, or else an environment that was made for the baseline beforehand.
        """
        allowed = python.parent.parent.resolve() if python else self.root
        is_in_a_tree = any(map(allowed.is_relative_to, (self.root, self.repository.root)))
        if is_in_a_tree or allowed == Path(sys.prefix).resolve():
            allowed = self.root
        return {ALLOWED: str(allowed), **self._project_names}

    @cached_property
    def _project_names(self) -> dict[str, str]:
        """Either side's names count, since the installed copy may be of either."""
        trees = (self.root, self.files), (self.repository.root, self.files_today)
        return {
            DISTRIBUTIONS: "/".join({name for tree in trees for name in distributions(*tree)}),
            PACKAGES: "/".join({name for tree in trees for name in packages(*tree)}),
        }

    def _find_suite(self) -> Path:
        """Where the suite is in the checkout, or would be if the commit had it."""
        name = name_of(self.today.files[0], self.repository.root)
        if (self.root / name).is_file():
            return self.root / name
        earlier = earlier_name(self.repository, self.source.commit, name, self.root.parent)
        return self.root / (earlier or name)

    def _watched(self, rig: Rig) -> set[str]:
        loaded = {self.today.folder / name for e in rig.entrants.values() for name in e.files}
        here = loaded | (source_files(self.today) - label_files(self.today))
        here |= eval_files(self.today, rig.grader.files)
        there = (source_files(self.suite) - label_files(self.suite)) | {*self.suite.files}
        return names_behind(here, self.repository.root) | names_behind(there, self.root)

    def _check_files(self, grader: Grader) -> set[Path]:
        """Those that only loading can find are taken to be where today's are."""
        found = set(map(normal, grader.files)) - named_by_checks(self.today)
        names = self.files.keys() & {name_of(file, self.repository.root) for file in found}
        return named_by_checks(self.suite) | {self.root / name for name in names}

    def _read_suite(self, given: Given, matrix: bool) -> tuple[Suite, str | None]:
        """The suite, or else today's in its place and a sentence that says so."""
        path, ref = self.path, self.source.ref
        stand_in = replace(self.today, folder=self.folder, files=(path,))
        if not path.is_file():
            return stand_in, (
                f"The whole gate is new: {path.name} does not exist at {ref}, "
                "so the baseline is today's `agent:` on that commit's code."
            )
        try:
            suite = load_suite(path, given)
        except InputError as error:  # such as for cases that are kept out of git
            gap = f"The gate at {ref} cannot be compared with today's: {self._plain(error)}"
            return _with_agents_of(path, stand_in, error), gap
        return expand_matrix(suite) if matrix and suite.settings.matrix else suite, None

    def _plain(self, error: InputError) -> str:
        return str(error).replace(f"{self.root}/", "").replace(str(self.root), ".")


def _with_agents_of(path: Path, suite: Suite, error: InputError) -> Suite:
    written = read_suite_file(path)
    listed = written.variants or [Variant("default")]
    variants = tuple(replace(each, agent=each.agent or written.agent) for each in listed)
    if not all(variant.agent for variant in variants):
        raise error
    return replace(suite, variants=variants, baseline=written.baseline or variants[0].name)
