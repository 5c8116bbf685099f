"""Refuses a fixture that may have chosen another agent at the baseline's commit."""

import inspect
from pathlib import Path

import pytest

from shiphold.sandbox.modules import is_own
from shiphold.vcs.git import Repository, differing
from shiphold.wording import some

_FIXTURE = "shiphold_agent"


def refuse_changed_fixture(request: pytest.FixtureRequest, ref: str) -> None:
    """Only today's fixture is asked, so the function that it returns would meet itself."""
    repository = Repository.around(request.path.parent)
    if not (repository and (commit := repository.commit_of(ref))):
        return  # the gate says what is missing
    root, then = repository.root, repository.files_at(commit)
    files = _defining_files(request) | _earlier_conftests(repository, commit, request.path)
    names = {file.relative_to(root).as_posix() for file in files if is_own(str(file), root)}
    same = then.keys() - differing(then, repository.tracked_files())
    if changed := sorted(names - same):
        message = (
            f"the fixture `{_FIXTURE}` comes from {some(changed)}, which changed since {ref}, so "
            "the baseline may have been another function. Name `agent:` in the suite instead"
        )
        pytest.fail(message, pytrace=False)


def _defining_files(request: pytest.FixtureRequest) -> set[Path]:
    """Those of the fixture, and of the fixtures that it takes."""
    definitions = request.node._fixtureinfo.name2fixturedefs
    names, files = [_FIXTURE], set()
    for name in names:
        for definition in definitions.get(name, ()):
            files.add(Path(inspect.getfile(inspect.unwrap(definition.func))).resolve())
            names.extend(taken for taken in definition.argnames if taken not in names)
    return files


def _earlier_conftests(repository: Repository, commit: str, suite: Path) -> set[Path]:
    """Taking the fixture out of one uncovers that of a folder further up."""
    files = (repository.root / n for n in repository.files_with(_FIXTURE, commit, "*conftest.py"))
    return {file for file in files if file.parent in suite.resolve().parents}
