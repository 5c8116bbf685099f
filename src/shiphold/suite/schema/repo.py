"""How a suite writes a repository case, and the checks on what an agent did to it."""

import re
from pathlib import PurePosixPath

from shiphold.suite.schema.fields import Natural, Quantity, Strict, Text, Texts, listed

_COMMIT = re.compile(r"[0-9a-f]{40}")
_PASSWORD = re.compile(r"https?://[^/]*@")


def inner_path(path: str) -> str:
    """The path as a diff spells it. Raises ValueError for one that leaves the repository."""
    plain = PurePosixPath(path)
    if plain.is_absolute() or ".." in plain.parts or not plain.parts:
        raise ValueError(f"`{path}` must be a path inside the repository, such as src/app.py")
    return str(plain)


class Repo(Strict, frozen=True, kw_only=True):
    """What the agent works on. Once loaded, `path`, `hidden` and `solution` are absolute."""

    path: Text | None = None
    url: Text | None = None
    commit: Text | None = None
    setup: Texts | None = None
    setup_network: bool = False
    setup_timeout: Quantity = 600.0
    check: Text | None = None
    check_timeout: Quantity = 300.0
    hidden: Text | None = None
    solution: Text | None = None

    def __post_init__(self) -> None:
        if self.path and (self.url or self.commit):
            raise ValueError("give either `path`, or `url` and `commit`. A `url` may be a path")
        if (self.url or self.commit) and not (self.url and _COMMIT.fullmatch(self.commit or "")):
            raise ValueError("give `url` with a `commit` of all 40 digits, since a name can move")
        if _PASSWORD.match(self.url or ""):
            raise ValueError("`url` holds credentials. Leave them to a git credential helper")


class FileCheck(Strict, frozen=True):
    """A file as the agent left it."""

    path: Text
    exists: bool = True
    contains: Texts | None = None
    regex: Text | None = None
    exact: str | None = None

    def __post_init__(self) -> None:
        inner_path(self.path)
        if not self.exists and (self.contains or self.regex or self.exact is not None):
            raise ValueError("a file that must not exist has no contents to check")


class DiffLimits(Strict, frozen=True):
    """How much the agent may change, and where."""

    max_files: Natural | None = None
    max_lines: Natural | None = None
    must_change: Texts | None = None
    must_not_change: Texts | None = None

    def __post_init__(self) -> None:
        patterns = [*listed(self.must_change), *listed(self.must_not_change)]
        if self.max_files is None and self.max_lines is None and not patterns:
            raise ValueError("give `max_files`, `max_lines`, `must_change` or `must_not_change`")
        for pattern in patterns:
            inner_path(pattern)
