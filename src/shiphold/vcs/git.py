"""What git knows about the code in a folder."""

import os
import subprocess
from collections.abc import Callable
from hashlib import blake2b
from pathlib import Path

from msgspec import Struct


class Checkout(Struct, frozen=True):
    commit: str | None
    dirty: bool
    tracked: str
    """A hash of the tracked files as they are on disk. Committing them does not change it."""


def read_checkout(folder: Path, leave_out: Callable[[str], bool]) -> Checkout | None:
    """The state of the repository around `folder`, less the absolute paths in `leave_out`."""
    if not (top := _git(folder, "rev-parse", "--show-toplevel").rstrip("\n")):
        return None
    root = Path(top)
    staged = (row.split("\t", 1) for row in _listing(root, "ls-files", "--stage"))
    blobs = {name: info.split()[1] for info, name in staged if not leave_out(f"{top}/{name}")}
    edited = [name for name in _listing(root, "diff", "--name-only") if name in blobs]
    on_disk = [name for name in edited if (root / name).is_file()]
    hashes = _git(root, "hash-object", "--stdin-paths", stdin="\n".join(on_disk)).split()
    blobs |= dict.fromkeys(edited, "") | dict(zip(on_disk, hashes, strict=False))
    listing = "\0".join(f"{name}\0{blob}" for name, blob in sorted(blobs.items()) if blob)
    changed = _listing(root, "diff", "--name-only", "--cached") + edited
    return Checkout(
        commit=_git(root, "rev-parse", "--verify", "--quiet", "HEAD").strip() or None,
        dirty=any(not leave_out(f"{top}/{name}") for name in changed),
        tracked=blake2b(os.fsencode(listing), digest_size=8).hexdigest(),
    )


def _listing(root: Path, *args: str) -> list[str]:
    return _git(root, *args, "-z").split("\0")[:-1]


def _git(folder: Path, *args: str, stdin: str = "") -> str:
    """What git prints, or nothing where there is no git or no repository."""
    command = ["git", "--no-optional-locks", "-C", str(folder), *args]
    try:
        done = subprocess.run(command, input=os.fsencode(stdin), capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return ""
    return os.fsdecode(done.stdout)
