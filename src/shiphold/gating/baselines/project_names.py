"""The names under which a repository's own code would be found, once installed."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from configparser import ConfigParser, Error
from contextlib import suppress
from pathlib import Path

from shiphold.sandbox.startup.sitecustomize import canonical

_PROJECT_FILES = ("pyproject.toml", "setup.cfg", "setup.py")
_NAME_ARGUMENT = r"""\bname\s*=\s*["']([\w.-]+)["']"""


def distributions(root: Path, names: Iterable[str]) -> set[str]:
    found = {canonical(name) for file in _project_files(root, names) for name in _declared(file)}
    return found - {"shiphold"}


def packages(root: Path, names: Iterable[str]) -> set[str]:
    """Only those at the top of a project, since one further down may be named for a library."""
    projects = {root, *(file.parent for file in _project_files(root, names))}
    tops = [top for folder in projects for top in (folder, folder / "src")]
    return {init.parent.name for top in tops for init in top.glob("*/__init__.py")} - {"shiphold"}


def _project_files(root: Path, names: Iterable[str]) -> list[Path]:
    return [root / name for name in names if name.rpartition("/")[2] in _PROJECT_FILES]


def _declared(file: Path) -> Iterator[str]:
    with suppress(OSError, ValueError, KeyError, Error):  # nothing was built from such a file
        text = file.read_text(encoding="utf-8")
        if file.suffix == ".toml":
            tables = tomllib.loads(text)
            yield tables.get("project", {}).get("name") or tables["tool"]["poetry"]["name"]
        elif file.suffix == ".cfg":
            (sections := ConfigParser(interpolation=None)).read_string(text)
            yield sections["metadata"]["name"]
        else:
            yield from re.findall(_NAME_ARGUMENT, text)[:1]
