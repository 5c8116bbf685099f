"""What CI needs to know of a clone: its base commit, its files and its main branch."""

import re
import shlex
from pathlib import Path

from shiphold.errors import InputError
from shiphold.vcs.event import Event, PullRequest
from shiphold.vcs.git import GitFailed, Repository


def base_of(event: Event) -> str:
    if event.pull_request and (base := _base_of_pull(event.pull_request)):
        return base
    if event.merge_group:
        return event.merge_group.base_sha
    if event.before and event.before.strip("0"):
        return event.before
    raise InputError("this event has no base commit. Set the input `against`, or `command: run`")


def _base_of_pull(pull: PullRequest) -> str | None:
    """GitHub checks out a trial merge, whose first parent may be newer than the event's base."""
    headers = git("cat-file", "commit", "HEAD").partition("\n\n")[0]
    parents: list[str] = re.findall(r"^parent (\w+)$", headers, re.MULTILINE)
    if pull.head and parents[1:] == [pull.head.sha]:
        return parents[0]
    return pull.merge_base or (pull.base.sha if pull.base else None)


def fetched(ref: str) -> str:
    try:
        return git("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    except InputError:
        shallow = git("rev-parse", "--is-shallow-repository") == "true"
        git("fetch", "--no-tags", *(["--depth=1"] if shallow else []), "--", "origin", ref)
        return git("rev-parse", "FETCH_HEAD^{commit}")


def root_of(folder: Path) -> Path:
    """The top of the repository in which this folder is, or will be."""
    nearest = next(path for path in (folder.resolve(), *folder.resolve().parents) if path.is_dir())
    return Path(git("rev-parse", "--show-toplevel", folder=nearest))


def files_in(folder: Path, *patterns: str) -> list[Path]:
    """Those that are tracked or could be."""
    listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *patterns)
    names = git(*listing, folder=folder).split("\0") if folder.is_dir() else []
    return sorted({folder / name for name in names if (folder / name).is_file()})


def main_branches(root: Path) -> list[str]:
    """The default branch of `origin`, or the usual names where the clone does not know it."""
    named = ("for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/origin/HEAD")
    return git(*named, folder=root).split() or ["main", "master"]


def git(*args: str, folder: Path = Path()) -> str:
    try:
        return Repository(folder).git(*args).rstrip("\n")
    except GitFailed as error:
        raise InputError(f"git {shlex.join(args)} failed: {error}") from None
