"""The files of a commit, written to a folder of which the repository is told nothing."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from shiphold.errors import InputError
from shiphold.vcs.git import FILE, LINK, SUBMODULE, GitFailed, Repository

_WHOLE = ("-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false")


def require_commit(repository: Repository, ref: str) -> str:
    if commit := repository.commit_of(ref):
        return commit
    if not ref.startswith("-") and repository.commit_of(f"origin/{ref}"):
        raise InputError(f"git does not know `{ref}` here. Use --against origin/{ref}")
    is_shallow = repository.git("rev-parse", "--is-shallow-repository").strip() == "true"
    cause = "this clone is shallow, and lacks" if is_shallow else "git does not know"
    fetch = _fetch_command(ref, is_shallow)
    raise InputError(f"{cause} `{ref}`. Check the name, or fetch it: {fetch}")


def export(repository: Repository, commit: str, target: Path) -> None:
    """A private index stands in for a worktree, which a kill would leave on git's list."""
    try:
        with _private_index(repository, commit, target.parent) as index:
            repository.git(*_WHOLE, "checkout-index", "--all", f"--prefix={target}/", env=index)
    except GitFailed as error:
        raise InputError(
            f"commit {commit[:12]} cannot be checked out ({error}). "
            f"Fetch it: git -C {repository.root} fetch origin {commit}"
        ) from None
    for name, file in repository.files_at(commit).items():
        mode, contents = file.split()
        if mode == SUBMODULE and (repository.root / name / ".git").exists():
            export(Repository(repository.root / name), contents, target / name)
        elif mode == LINK and (target / name).is_symlink():
            _repoint(target / name, repository.root / name, repository.root, target)


def earlier_name(repository: Repository, commit: str, name: str, scratch: Path) -> str | None:
    """What git takes a file on disk, tracked or not, to have been renamed from since the commit."""
    with _private_index(repository, commit, scratch) as index:
        # Any id will do: git reads an entry from disk until it has been refreshed.
        entry = ("--add", "--replace", "--cacheinfo", FILE, commit, name)
        repository.git(*_WHOLE, "update-index", *entry, env=index)
        renames = ("-z", "--find-renames", "-l0", "--diff-filter=R", "--name-status")
        found = repository.git(*_WHOLE, "diff-index", *renames, commit, "--", env=index)
    return found.split("\0")[1] if found else None


@contextmanager
def _private_index(repository: Repository, commit: str, place: Path) -> Iterator[dict[str, str]]:
    """The environment in which git takes the commit for its index."""
    with TemporaryDirectory(dir=place) as scratch:
        index = {"GIT_INDEX_FILE": f"{scratch}/index"}
        repository.git(*_WHOLE, "read-tree", commit, env=index)
        yield index


def _repoint(link: Path, original: Path, root: Path, target: Path) -> None:
    """A link into the repository stays in the checkout, and any other leads where it did."""
    leads_to = Path(os.path.normpath(original.parent / link.readlink()))
    is_inside = leads_to.is_relative_to(root)
    link.unlink()
    link.symlink_to(target / leads_to.relative_to(root) if is_inside else leads_to)


def _fetch_command(ref: str, is_shallow: bool) -> str:
    if "~" in ref or "^" in ref:
        return "git fetch --unshallow" if is_shallow else "git fetch origin"
    fetch = f"git fetch {'--depth=1 ' if is_shallow else ''}origin"
    if len(ref) >= 40 and ref.isalnum():
        return f"{fetch} {ref}"
    branch = ref.removeprefix("origin/")
    return f"{fetch} {branch}:{ref if branch == ref else f'refs/remotes/{ref}'}"
