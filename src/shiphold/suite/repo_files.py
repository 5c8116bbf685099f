"""The files of a repository case, and the hashes that say when they have changed."""

import os
from collections.abc import Callable, Iterator
from hashlib import file_digest
from pathlib import Path

from shiphold import values
from shiphold.errors import InputError
from shiphold.suite.schema.fields import listed
from shiphold.suite.schema.repo import Repo

MOST_FILES = 100_000
_LITTER = (".git", "__pycache__", ".pytest_cache", ".DS_Store")


def walk(root: Path, leave_out: Callable[[str], object]) -> Iterator[str]:
    """The path from `root` of everything but folders. No link is followed."""
    pending = [""]
    while pending:
        folder = pending.pop()
        with os.scandir(root / folder) as entries:
            for entry in entries:
                if leave_out(name := folder + entry.name):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    pending.append(f"{name}/")
                else:
                    yield name


def names_in(folder: str | Path | None) -> list[str]:
    """The files of a case's repository, or of its hidden tests."""
    names: list[str] = []
    for name in walk(Path(folder), _is_litter) if folder else ():
        names.append(name)
        if len(names) > MOST_FILES:
            message = f"it has over {MOST_FILES:,} files. Have `setup` install what it needs"
            raise InputError(message, Path(folder or ""))
    return sorted(names)


def files_of(repo: Repo) -> list[Path]:
    folders = filter(None, (repo.path, repo.hidden, repo.solution))
    return [Path(folder, name) for folder in folders for name in names_in(folder)]


def start_hash(repo: Repo) -> str:
    """Of all that the agent starts from."""
    return values.fingerprint((repo.commit, _contents(repo.path), listed(repo.setup)))


def check_hash(repo: Repo) -> str:
    """Of all that decides how the check command ends, besides the agent's work."""
    return values.fingerprint((repo.check, repo.check_timeout, _contents(repo.hidden)))


def _is_litter(name: str) -> bool:
    return name.rpartition("/")[2] in _LITTER


def _contents(folder: str | None) -> list[tuple[str, str]]:
    # A file's name need not be UTF-8.
    return [(ascii(name), _hash(Path(folder or "", name))) for name in names_in(folder)]


def _hash(file: Path) -> str:
    if file.is_symlink():
        return ascii(str(file.readlink()))
    if not file.is_file():
        raise InputError("a repository holds files, folders and links only. Remove this", file)
    with file.open("rb") as data:
        return f"{file_digest(data, 'blake2b').hexdigest()} {file.stat().st_mode & 0o100}"
