"""Temporary copies of a project."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from shiphold.errors import InputError
from shiphold.sandbox.startup.sitecustomize import is_environment, moved

_JANITOR = "import shutil, sys; sys.stdin.read(); shutil.rmtree(sys.argv[1], ignore_errors=True)"
_LARGE = 16 * 2**20


@contextmanager
def place_for_copy(of: Path) -> Iterator[Path]:
    """An empty folder of the same name. A process removes it if this one is killed."""
    if Path(tempfile.gettempdir()).resolve().is_relative_to(of):
        raise InputError(f"the temporary folder is inside {of}. Set TMPDIR to one outside it")
    with (
        tempfile.TemporaryDirectory(prefix="shiphold-", ignore_cleanup_errors=True) as folder,
        subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _JANITOR, folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ),
    ):
        (place := Path(folder).resolve() / of.name).mkdir()
        yield place


class Copier:
    """Puts what is under `origin` at the same place under `target`, unless that is taken."""

    def __init__(self, origin: Path, target: Path, leave_out: Callable[[Path], bool]) -> None:
        self._origin = origin
        self._target = target
        self._leave_out = leave_out

    def bring(self, path: Path) -> None:
        """Installed packages and large files are linked, and all else is copied."""
        there = self._target / path.relative_to(self._origin)
        is_taken = there.is_symlink() or there.is_file()
        if is_taken or self._leave_out(path) or self._leave_out(path.resolve()):
            return
        there.parent.mkdir(parents=True, exist_ok=True)
        if path.is_symlink():
            there.symlink_to(moved(str(path.resolve()), str(self._origin), str(self._target)))
        elif _is_linked(path):
            if not there.exists():
                there.symlink_to(path)
        elif path.is_dir():
            there.mkdir(exist_ok=True)
            for child in path.iterdir():
                self.bring(child)
        elif path.is_file():
            shutil.copy2(path, there)


def _is_linked(path: Path) -> bool:
    if path.is_file():
        return path.stat().st_size > _LARGE
    # npm links a workspace's own packages from these folders, and each link has to be moved.
    if path.name == "node_modules" or path.name.startswith("@") or path.name == ".bin":
        return False
    return path.is_dir() and ("node_modules" in path.parts[-3:] or is_environment(str(path)))
