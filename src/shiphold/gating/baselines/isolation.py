"""A copy of the working tree that lacks the eval files and reports."""

import shutil
from contextlib import ExitStack
from pathlib import Path

from msgspec.structs import astuple

from shiphold.checks.grader import Grader
from shiphold.runner.eval_files import (
    entry_files,
    eval_files,
    holds_runs,
    label_files,
    name_of,
    named_by_checks,
)
from shiphold.runner.reports import shows_results
from shiphold.sandbox.copies import Copier, place_for_copy
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.loaded import Suite
from shiphold.vcs.git import Repository

_GIVE_AWAY = (".git", "__pycache__")
"""Either would give the eval files back."""


def root_of(suite: Suite) -> Path:
    repository = Repository.around(suite.folder)
    return repository.root if repository else suite.folder


def hidden_files(suite: Suite, workspace: Workspace) -> set[Path]:
    return _less_entries(suite, eval_files(suite, Grader(suite, workspace).files))


def copy_without(hidden: set[Path], suite: Suite, exits: ExitStack) -> Path:
    """The root of the copy."""
    entries = _entries(suite)

    def leave_out(path: Path) -> bool:
        is_named = path in hidden or path.name in _GIVE_AWAY
        return is_named or holds_runs(path, suite) or (path not in entries and shows_results(path))

    origin = root_of(suite)
    target = exits.enter_context(place_for_copy(origin))
    copier = Copier(origin, target, leave_out)
    for path in origin.iterdir():
        copier.bring(path)
    return target


def strip(root: Path, then: Suite, hidden: set[Path], today: Suite) -> None:
    """Take both today's eval files and its own out of a commit's checkout."""
    origin = root_of(today)
    todays = {root / name_of(file, origin) for file in hidden if file.is_relative_to(origin)}
    reports = {*filter(shows_results, root.rglob("*"))}
    for file in _less_entries(then, todays | reports | eval_files(then, named_by_checks(then))):
        if file.parent.resolve().is_relative_to(root):
            file.unlink(missing_ok=True)
    for log in list(root.rglob("outcomes.jsonl")):
        if holds_runs(log.parent, then):
            shutil.rmtree(log.parent, ignore_errors=True)


def _less_entries(suite: Suite, evals: set[Path]) -> set[Path]:
    """A file that holds a check and also the agent or a hook has to stay."""
    return (evals | label_files(suite)) - _entries(suite)


def _entries(suite: Suite) -> set[Path]:
    specs = [*(variant.agent for variant in suite.variants), *astuple(suite.settings.hooks)]
    return {file for spec in specs if spec for file in entry_files(spec, suite.folder)}
