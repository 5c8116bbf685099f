"""A repository's files, read without trusting them: no link is followed, and nothing is run."""

import stat
from pathlib import Path

from shiphold.suite.repo_files import walk

MAX_ENTRIES = 500_000
MAX_TEXT_BYTES = 2**20


class Unreadable(Exception):
    """The agent left a repository that is beyond a limit, or that cannot be read."""


class Tree:
    """Nothing may be writing to the folder."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._seen = 0
        self.names = set(walk(root, self._leave_out))

    def mode(self, name: str) -> str | None:
        """As git writes it. None where there is nothing."""
        if name not in self.names:
            return None
        mode = (self.root / name).lstat().st_mode
        if stat.S_ISREG(mode):
            return "100755" if mode & 0o100 else "100644"
        return f"{stat.S_IFMT(mode):06o}"

    def size(self, name: str) -> int:
        return (self.root / name).lstat().st_size

    def is_file(self, name: str) -> bool:
        return self.mode(name) in ("100644", "100755")

    def link(self, name: str) -> bytes | None:
        return bytes((self.root / name).readlink()) if self.mode(name) == "120000" else None

    def text(self, name: str) -> bytes | None:
        """None for all but a small file of UTF-8 text."""
        if not self.is_file(name) or self.size(name) > MAX_TEXT_BYTES:
            return None
        data = (self.root / name).read_bytes()
        is_text = b"\0" not in data and data.decode(errors="replace").encode() == data
        return data if is_text else None

    def holds(self, name: str) -> bool:
        """Whether there is anything at this path, or at a folder of that name."""
        return name in self.names or any(each.startswith(f"{name}/") for each in self.names)

    def agrees_with(self, other: "Tree", name: str) -> bool:
        if self.mode(name) != other.mode(name) or self.size(name) != other.size(name):
            return False
        if not self.is_file(name):
            return self.link(name) == other.link(name)
        with (self.root / name).open("rb") as ours, (other.root / name).open("rb") as theirs:
            return all(part == theirs.read(2**16) for part in iter(lambda: ours.read(2**16), b""))

    def _leave_out(self, name: str) -> bool:
        self._seen += 1
        if self._seen > MAX_ENTRIES:
            raise Unreadable(f"it has over {MAX_ENTRIES:,} files and folders")
        return name == ".git"
