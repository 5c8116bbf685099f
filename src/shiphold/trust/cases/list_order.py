"""Whether git shows that a coverage list came after the cases, and may be fitted to them."""

import os
from pathlib import Path

from shiphold.suite.gaps import is_placeholder
from shiphold.suite.loaded import Suite
from shiphold.vcs.git import GitFailed, Repository


def why_fitted(suite: Suite) -> str | None:
    if suite.coverage is None or not is_placeholder(suite.coverage.independence):
        return None
    if (repository := Repository.around(suite.folder)) is None or not repository.commit_of("HEAD"):
        return None
    try:
        if _follows_cases(suite, repository):
            return "the `coverage` list came after cases that were already committed"
        if not repository.is_shallow():
            return None
    except GitFailed:
        pass
    return "this clone lacks the history to show that the `coverage` list came before the cases"


def _follows_cases(suite: Suite, repository: Repository) -> bool:
    before, then = _before_the_list(repository, suite.files[0])
    if not repository.commit_of(before):
        return False
    if repository.files_with("input", before, f":(literal){then}"):  # cases in the suite's file
        return True
    committed, others = repository.files_at(before), {*suite.files[1:]} - {suite.standard_file}
    places = (then.parent / os.path.relpath(file, suite.folder) for file in others)
    return any(Path(os.path.normpath(place)).as_posix() in committed for place in places)


def _before_the_list(repository: Repository, file: Path) -> tuple[str, Path]:
    """The last commit without the list, and the suite file's path at the time."""
    options = "--follow", "--no-textconv", "--no-show-signature", "-Sread_on", "--name-only", "-z"
    log = repository.git("--literal-pathspecs", "log", *options, "--format=%H", "--", str(file))
    if not log:
        return "HEAD", file.relative_to(repository.root)
    commit, path = log.split("\0")[-3:-1]
    return f"{commit}^", Path(path.lstrip("\n"))
