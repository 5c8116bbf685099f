"""Makes an interpreter import from one copy of a project whatever it would take from another.

Python runs this after the `.pth` files, so it sees every kind of editable install. It has to work
in any Python that an agent may start, and to add little to its start-up time. It also
reports what cannot be redirected.
"""
# Importing pathlib would take longer than all of this.
# ruff: noqa: PTH110, PTH112, PTH113, PTH117, PTH119, PTH120, PTH123, PTH208

from __future__ import annotations

import os
import sys
from importlib import machinery, util

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ORIGIN, TARGET = "SHIPHOLD_REDIRECT_FROM", "SHIPHOLD_REDIRECT_TO"
REPORT = "SHIPHOLD_WATCH_REPORT"
DISTRIBUTIONS, PACKAGES = "SHIPHOLD_WATCH_DISTRIBUTIONS", "SHIPHOLD_WATCH_PACKAGES"
ALLOWED, KEPT = "SHIPHOLD_WATCH_ALLOWED", "SHIPHOLD_WATCH_KEPT"
STRAYED, INSTALLED, ALTERED = "strayed", "installed", "altered"
HERE = os.path.dirname(os.path.realpath(__file__))
SHIPHOLD = os.path.dirname(os.path.dirname(HERE))

_REPORT_FILE = os.environ.get(REPORT, os.devnull)  # an agent may clear its environment
_WRITING = os.O_WRONLY | os.O_RDWR
_PATHS_CHANGED = {"open": 1, "os.mkdir": 1, "os.remove": 1, "os.rmdir": 1, "os.rename": 2}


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


def canonical(distribution: str) -> str:
    return distribution.lower().replace("-", "_").replace(".", "_")


def _is_under(path: str, folder: str) -> bool:
    return (os.path.realpath(path) + os.sep).startswith(os.path.realpath(folder) + os.sep)


def _contents(file: str) -> bytes:
    if not os.path.isfile(file):
        return b""
    with open(file, "rb") as stream:
        return stream.read()


def _report(kind: str, file: str) -> None:
    with open(_REPORT_FILE, "ab") as stream:
        stream.write(os.fsencode(f"{kind} {file}\n"))


class _Strays:
    """Watches this process from now on, for code run and files read in the other copy."""

    def __init__(self) -> None:
        self._origin, self._target = os.environ[ORIGIN], os.environ[TARGET]
        self._seen: set[str] = set()
        for module in list(sys.modules.values()):
            self._note_code(getattr(module, "__file__", None) or "")
        sys.addaudithook(self._hear)

    def _hear(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "exec":
            self._note_code(getattr(args[0], "co_filename", ""))
        elif event == "open" and not args[2] & _WRITING:
            self._note_read(str(args[0]))

    def _note_code(self, file: str) -> None:
        if os.path.isabs(file) and is_project_file(file, self._origin):
            _report(STRAYED, file)

    def _note_read(self, file: str) -> None:
        """Reading a file that is the same in both copies does no harm."""
        if file.startswith(self._origin) and file not in self._seen:
            self._seen.add(file)  # comparing opens it again
            own = moved(file, self._origin, self._target)
            are_two = own != file and os.path.isfile(own) and os.path.isfile(file)
            if are_two and _contents(file) != _contents(own):
                _report(STRAYED, file)


class _InstalledCopies:
    """Reports the project's code when it is run from an installation that is not allowed."""

    def __init__(self) -> None:
        self._allowed = os.environ[ALLOWED]
        self._distributions = os.environ[DISTRIBUTIONS].split("/")
        self._packages = os.environ[PACKAGES].split("/")
        self._records: dict[str, str] = {}

    def hear(self, event: str, args: tuple[Any, ...]) -> None:
        if event != "exec":
            return
        file = getattr(args[0], "co_filename", "")
        folder, mark, name = file.replace(os.sep, "/").rpartition("-packages/")
        is_copy = mark and self._is_the_projects(folder + mark, name)
        if is_copy and not _is_under(file, self._allowed):
            _report(INSTALLED, file)

    def _is_the_projects(self, folder: str, name: str) -> bool:
        if folder not in self._records:
            self._records[folder] = self._read_records(folder)
        return name.partition("/")[0] in self._packages or f"\n{name}," in self._records[folder]

    def _read_records(self, folder: str) -> str:
        """The lists of the files that the project's distributions have put there."""
        entries = os.listdir(folder) if os.path.isdir(folder) else []
        ours = (folder + e for e in entries if canonical(e.split("-")[0]) in self._distributions)
        copies = (e for e in ours if b'"editable":true' not in _installed_from(e))
        return "".join("\n" + os.fsdecode(_contents(f"{entry}/RECORD")) for entry in copies)


def _installed_from(dist_info: str) -> bytes:
    return _contents(f"{dist_info}/direct_url.json").replace(b" ", b"")


def _keep_environments() -> None:
    """End this process ahead of its first change to an environment that is not the target's."""
    import site

    target = os.environ[TARGET]
    kept = os.environ[KEPT], sys.prefix, site.getusersitepackages(), f"{site.getuserbase()}/bin"

    def hear(event: str, args: tuple[Any, ...]) -> None:
        for path in _paths_changed(event, args):
            if any(_is_under(path, folder) for folder in kept) and not _is_under(path, target):
                _report(ALTERED, path)
                os._exit(1)  # an installer would answer an exception by trying something else

    sys.addaudithook(hear)


def _paths_changed(event: str, args: tuple[Any, ...]) -> list[str]:
    if event == "open" and not args[2] & _WRITING:
        return []
    given = args[: _PATHS_CHANGED.get(event, 0)]
    paths = [os.fsdecode(path) for path in given if not isinstance(path, int)]
    is_idle = event == "os.mkdir" and all(map(os.path.isdir, paths))
    return [] if is_idle else [path for path in paths if "__pycache__" not in path]


def _watch() -> None:
    if KEPT in os.environ:
        _keep_environments()
        return
    _Strays()
    if ALLOWED in os.environ:
        sys.addaudithook(_InstalledCopies().hear)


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
    _watch()
