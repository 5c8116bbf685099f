"""Makes an interpreter import from one copy of a project whatever it would take from another.

Python runs this after the `.pth` files, so it sees every kind of editable install. It has to work
in any Python that an agent may start, and to add little to its start-up time.
"""
# ruff: noqa: PTH110, PTH113, PTH119, PTH120 (importing pathlib takes longer than all of this)

from __future__ import annotations

import os
import sys
from importlib import machinery, util

ORIGIN, TARGET = "SHIPHOLD_REDIRECT_FROM", "SHIPHOLD_REDIRECT_TO"
HERE = os.path.dirname(os.path.realpath(__file__))
SHIPHOLD = os.path.dirname(os.path.dirname(HERE))


def is_environment(folder: str) -> bool:
    """Whether the folder holds installed packages, which are not the project's code."""
    named = os.path.basename(folder) in ("node_modules", "site-packages")
    return named or any(os.path.exists(f"{folder}/{m}") for m in ("pyvenv.cfg", "conda-meta"))


def is_project_file(path: str, root: str) -> bool:
    path = os.path.realpath(path)
    if not (path + os.sep).startswith(root + os.sep):
        return False
    while path != root and path != SHIPHOLD and not is_environment(path):
        path = os.path.dirname(path)
    return path == root


def moved(path: str, origin: str, target: str) -> str:
    if not is_project_file(path, origin):
        return path
    return target + os.path.realpath(path)[len(origin) :]


class _Finder:
    """Asks the other finders, and moves what they find."""

    def __init__(self, origin: str, target: str) -> None:
        self._from_to = origin, target

    def move(self, path: str) -> str:
        return moved(path, *self._from_to)

    def find_spec(
        self, name: str, path: list[str] | None = None, target: None = None
    ) -> machinery.ModuleSpec | None:
        path = None if path is None else [*map(self.move, path)]
        others = (
            f for f in sys.meta_path if not isinstance(f, _Finder) and hasattr(f, "find_spec")
        )
        spec = next(filter(None, (finder.find_spec(name, path) for finder in others)), None)
        if not (spec and spec.has_location and spec.origin):
            return spec
        if (file := self.move(spec.origin)) == spec.origin:
            return spec
        if not os.path.isfile(file):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        return util.spec_from_file_location(name, file)


def _install() -> None:
    finder = _Finder(os.environ[ORIGIN], os.environ[TARGET])
    sys.path[:] = [finder.move(entry) for entry in sys.path if entry != HERE]
    sys.meta_path.insert(0, finder)  # type: ignore[arg-type]
    if (hidden := machinery.PathFinder.find_spec("sitecustomize")) and hidden.loader:
        hidden.loader.exec_module(util.module_from_spec(hidden))


if __name__ == "sitecustomize":
    _install()
