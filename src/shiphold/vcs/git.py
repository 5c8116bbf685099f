"""What git knows about the code in a folder. Nothing here writes to the repository."""

import os
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from shiphold import values

Files = dict[str, str]
"""From each path in a repository to its mode and the id of its contents."""

FILE, PROGRAM, LINK, SUBMODULE = "100644", "100755", "120000", "160000"
_MAIN = (
    *("refs/heads/main", "refs/heads/master"),
    *("refs/remotes/origin/HEAD", "refs/remotes/origin/main", "refs/remotes/origin/master"),
)
"""A checkout in CI has neither a local main branch nor `origin/HEAD`."""
_SETTINGS = ("-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false")
_SET_FOR_HOOKS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")
"""In a git hook these are relative to a folder that shiphold may not be working in."""


class GitFailed(Exception):
    """The message is git's own."""


@dataclass(frozen=True)
class Repository:
    root: Path

    @classmethod
    def around(cls, folder: Path) -> Self | None:
        """None where there is no git or no repository."""
        try:
            return cls(Path(cls(folder).git("rev-parse", "--show-toplevel").rstrip("\n")))
        except (OSError, GitFailed):
            return None

    def commit_of(self, ref: str) -> str | None:
        try:
            found = self.git("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        except (GitFailed, ValueError):
            return None
        return found.strip()

    def is_on_main_branch(self, commit: str) -> bool:
        return bool(
            self.commit_of(commit) and self.git("for-each-ref", "--contains", commit, *_MAIN)
        )

    def files_at(self, commit: str) -> Files:
        rows = (row.split("\t", 1) for row in self._rows("ls-tree", "-r", commit))
        return {name: " ".join(about.split()[::2]) for about, name in rows}

    def tracked_files(self) -> Files:
        """As they are on disk, so that committing them changes nothing."""
        rows = (row.split("\t", 1) for row in self._rows("ls-files", "--stage"))
        files = {name: about.rpartition(" ")[0] for about, name in rows}
        # `git diff` would write the index, to refresh it.
        touched = self._rows("diff-files", "--raw")
        modes = {
            name: row.split()[1] for row, name in zip(touched[::2], touched[1::2], strict=True)
        }
        return {name: file for name, file in files.items() if name not in modes} | self._read(modes)

    def untracked(self) -> list[str]:
        """The files that git neither tracks nor ignores."""
        return self._rows("ls-files", "--others", "--exclude-standard")

    def ignored(self) -> list[str]:
        """The ignored files. A folder stands for all that is in it."""
        names = self._rows("ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
        return [name.rstrip("/") for name in names]

    def links_leading_out(self, files: Files) -> list[str]:
        """Those of the files that are links to somewhere outside the repository."""
        links = (name for name, file in files.items() if file.startswith(LINK))
        ends = {name: Path(os.path.realpath(self.root / name)) for name in links}
        return [name for name, end in ends.items() if not end.is_relative_to(self.root)]

    def as_if_added(self, names: Sequence[str]) -> Files:
        return self._read({name: _mode_of(self.root / name) for name in names})

    def mentions(self, commit: str, word: str) -> bool:
        """Whether the word is in a file of that commit, prose and git's own files aside."""
        aside = (":!*.md", ":!*.rst", ":!*ignore")
        try:
            self.git("grep", "--quiet", "-IFw", "-e", word, commit, "--", *aside)
        except GitFailed:
            return False
        return True

    def git(self, *args: str, stdin: str = "", env: Mapping[str, str] | None = None) -> str:
        inherited = {name: text for name, text in os.environ.items() if name not in _SET_FOR_HOOKS}
        done = subprocess.run(
            ["git", "--no-optional-locks", *_SETTINGS, "-C", str(self.root), *args],
            input=os.fsencode(stdin),
            capture_output=True,
            env={**inherited, **(env or {})},
        )
        if done.returncode:
            raise GitFailed(done.stderr.decode(errors="replace").strip())
        return os.fsdecode(done.stdout)

    def _rows(self, command: str, *args: str) -> list[str]:
        return self.git(command, "-z", *args).split("\0")[:-1]

    def _read(self, modes: Mapping[str, str]) -> Files:
        plain = [name for name, mode in modes.items() if mode in (FILE, PROGRAM)]
        lines = "".join(f"{_quoted(name)}\n" for name in plain)
        hashes = self.git("hash-object", "--stdin-paths", stdin=lines).split() if plain else []
        ids = dict(zip(plain, hashes, strict=True))
        for name, mode in modes.items():
            if mode == LINK:
                target = str((self.root / name).readlink())
                ids[name] = self.git("hash-object", "--stdin", stdin=target).strip()
            elif mode == SUBMODULE:
                ids[name] = values.fingerprint(Repository(self.root / name).tracked_files())
        return {name: f"{modes[name]} {contents}" for name, contents in ids.items()}


def differing(a: Files, b: Files) -> set[str]:
    return {name for name, _ in a.items() ^ b.items()}


def _mode_of(path: Path) -> str:
    if path.is_symlink():
        return LINK
    if path.is_dir():
        return SUBMODULE
    return PROGRAM if path.stat().st_mode & 0o100 else FILE


def _quoted(name: str) -> str:
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
