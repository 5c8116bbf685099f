"""What git knows about the code in a folder. Nothing here writes to the repository."""

import os
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from shiphold import values
from shiphold.errors import InputError

Files = dict[str, str]
"""From each path in a repository to its mode and the id of its contents."""

FILE, PROGRAM, LINK, SUBMODULE = "100644", "100755", "120000", "160000"
_SETTINGS = (
    *("-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false"),
    *("-c", "submodule.recurse=false"),
)
_SET_FOR_HOOKS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")
"""In a git hook these are relative to a folder that shiphold may not be working in."""


class GitFailed(InputError):
    """The message ends in git's own."""


@dataclass(frozen=True)
class Repository:
    root: Path

    @classmethod
    def require(cls, folder: Path) -> Self:
        """The one in which this folder is, or will be."""
        nearest = next(path for path in (folder / "_").resolve().parents if path.is_dir())
        return cls(Path(cls(nearest).git("rev-parse", "--show-toplevel").rstrip("\n")))

    @classmethod
    def around(cls, folder: Path) -> Self | None:
        """None where there is no git or no repository."""
        try:
            return cls.require(folder)
        except GitFailed:
            return None

    def commit_of(self, ref: str) -> str | None:
        try:
            found = self.git("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        except (GitFailed, ValueError):
            return None
        return found.strip()

    def is_shallow(self) -> bool:
        return self.git("rev-parse", "--is-shallow-repository").strip() == "true"

    def main_branches(self) -> list[str]:
        """The default branch of `origin`, or the usual names where the clone does not know it."""
        named = self.git("for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/origin/HEAD")
        return named.split() or ["main", "master"]

    def is_on_main_branch(self, commit: str) -> bool:
        places = "refs/heads", "refs/remotes/origin"  # a checkout in CI has no local main branch
        refs = [f"{place}/{name}" for place in places for name in self.main_branches()]
        return bool(
            self.commit_of(commit) and self.git("for-each-ref", "--contains", commit, *refs)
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

    def matching(self, *patterns: str) -> list[str]:
        """The files that match these pathspecs, and are tracked or could be."""
        names = self._rows("ls-files", "-co", "--exclude-standard", "--", *patterns)
        return sorted({name for name in names if (self.root / name).is_file()})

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

    def files_with(self, word: str, commit: str, *patterns: str) -> list[str]:
        """The text files of that commit that match these pathspecs and have the word in them."""
        try:
            found = self._rows("grep", "--no-color", "-lIFw", "-e", word, commit, "--", *patterns)
        except GitFailed:  # it is how git says that it found none
            return []
        return [row.removeprefix(f"{commit}:") for row in found]

    def git(self, *args: str, stdin: str = "", env: Mapping[str, str] | None = None) -> str:
        inherited = {name: text for name, text in os.environ.items() if name not in _SET_FOR_HOOKS}
        try:
            done = subprocess.run(
                ["git", "--no-optional-locks", *_SETTINGS, "-C", str(self.root), *args],
                input=os.fsencode(stdin),
                capture_output=True,
                env={**inherited, **(env or {})},
            )
        except OSError as error:
            raise GitFailed(f"git cannot be started: {error.strerror}") from None
        if done.returncode:
            raise GitFailed(f"git {args[0]} failed: {done.stderr.decode(errors='replace').strip()}")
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


def configured(settings: Iterable[tuple[str, str]]) -> dict[str, str]:
    """The environment that gives git these settings too. Unlike `-c`, others cannot see it."""
    first, env = int(os.environ.get("GIT_CONFIG_COUNT") or 0), dict[str, str]()
    for number, (key, value) in enumerate(settings, first):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        env["GIT_CONFIG_COUNT"] = str(number + 1)
    return env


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
