"""The files of a commit, written to a folder of which the repository is told nothing."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from shiphold.errors import InputError
from shiphold.vcs.git import FILE, LINK, SUBMODULE, GitFailed, Repository, configured

_WHOLE_INDEX = {"core.sparseCheckout": "false", "core.splitIndex": "false"}
_LFS_POINTER = b"version https://git-lfs"


def require_commit(repository: Repository, ref: str) -> str:
    if commit := repository.commit_of(ref):
        return commit
    if not ref.startswith("-") and repository.commit_of(f"origin/{ref}"):
        raise InputError(f"git does not know `{ref}` here. Use --against origin/{ref}")
    is_shallow = repository.is_shallow()
    cause = "this clone is shallow, and lacks" if is_shallow else "git does not know"
    fetch = _fetch_command(ref, is_shallow)
    raise InputError(f"{cause} `{ref}`. Check the name, or fetch it: {fetch}")


def export(repository: Repository, commit: str, target: Path) -> None:
    """A private index stands in for a worktree, which a kill would leave on git's list."""
    target.mkdir(parents=True, exist_ok=True)
    try:
        with _private_index(repository, commit, target.parent) as index:
            # With its own work tree, git goes by the commit's `.gitattributes`, and not today's.
            repository.git("checkout-index", "--all", env=index | {"GIT_WORK_TREE": str(target)})
    except GitFailed as error:
        raise InputError(
            f"commit {commit[:12]} cannot be checked out ({error}). "
            f"Fetch it: git -C {repository.root} fetch origin {commit}"
        ) from None
    _refuse_lfs_pointers(repository, commit, target)
    for name, file in repository.files_at(commit).items():
        mode, contents = file.split()
        if mode == SUBMODULE and (repository.root / name / ".git").exists():
            export(Repository(repository.root / name), contents, target / name)
        elif mode == LINK and (target / name).is_symlink():
            _repoint(target / name, repository.root / name, repository.root, target)


def _refuse_lfs_pointers(repository: Repository, commit: str, target: Path) -> None:
    """The commit would be without data that the working tree has."""
    for name in repository.matching(":(attr:filter=lfs)"):
        if _is_lfs_pointer(target / name) and not _is_lfs_pointer(repository.root / name):
            raise InputError(
                f"git gave only the LFS pointer of {name} at {commit[:12]}. "
                f"Run `git lfs install --local --force` and `git lfs fetch origin {commit}`"
            )


def _is_lfs_pointer(file: Path) -> bool:
    is_small = file.is_file() and file.stat().st_size < 1024
    return is_small and file.read_bytes().startswith(_LFS_POINTER)


def earlier_name(repository: Repository, commit: str, name: str, scratch: Path) -> str | None:
    """What git takes a file on disk, tracked or not, to have been renamed from since the commit."""
    with _private_index(repository, commit, scratch) as index:
        # Any id will do: git reads an entry from disk until it has been refreshed.
        entry = ("--add", "--replace", "--cacheinfo", FILE, commit, name)
        repository.git("update-index", *entry, env=index)
        renames = ("-z", "--find-renames", "-l0", "--diff-filter=R", "--name-status")
        found = repository.git("diff-index", *renames, commit, "--", env=index)
    return found.split("\0")[1] if found else None


@contextmanager
def _private_index(repository: Repository, commit: str, place: Path) -> Iterator[dict[str, str]]:
    """The environment in which git takes the commit for its index."""
    with TemporaryDirectory(dir=place) as scratch:
        index = {"GIT_INDEX_FILE": f"{scratch}/index", **configured(_WHOLE_INDEX.items())}
        repository.git("read-tree", commit, env=index)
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
