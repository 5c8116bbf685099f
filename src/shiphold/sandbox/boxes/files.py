"""Writing into folders that a sandbox can change. No link in them is ever followed."""

import os
import shutil
import stat
from collections.abc import Iterable
from pathlib import Path

NOBODY = 65534


def owner() -> tuple[int, int]:
    """The user and group of the host that a sandbox runs as."""
    return (os.getuid(), os.getgid()) if os.getuid() else (NOBODY, NOBODY)


def make_folder(path: Path) -> Path:
    path.mkdir()
    os.chown(path, *owner())
    return path


def write(root: Path, name: str, data: bytes) -> None:
    file = _make_way(root, name)
    file.write_bytes(data)
    os.chown(file, *owner())


def carry(names: Iterable[str], source: Path, root: Path) -> None:
    """Copy files, and links as links. Nothing else is opened."""
    for name in names:
        original, copy = source / name, _make_way(root, name)
        mode = original.lstat().st_mode
        if stat.S_ISLNK(mode):
            copy.symlink_to(original.readlink())
        elif stat.S_ISREG(mode):
            shutil.copyfile(original, copy).chmod(0o755 if mode & 0o100 else 0o644)
            os.chown(copy, *owner())


def _make_way(root: Path, name: str) -> Path:
    """A place that holds nothing, with real folders all the way to it."""
    *folders, last = name.split("/")
    for folder in folders:
        root /= folder
        if not _is_folder(root):
            root.unlink(missing_ok=True)
            make_folder(root)
    if _is_folder(place := root / last):
        shutil.rmtree(place)
    place.unlink(missing_ok=True)
    return place


def _is_folder(path: Path) -> bool:
    return not path.is_symlink() and path.is_dir()
