"""The files behind a user's function or command, whose contents decide what it answers."""

import os
import sys
from hashlib import blake2b
from pathlib import Path


def module_files(function: str) -> list[Path]:
    """The file of a `module:function` that has been loaded, if it has one."""
    source = getattr(sys.modules[function.partition(":")[0]], "__file__", None)
    return [Path(source)] if source else []


def scripts(argv: list[str], folder: Path) -> list[Path]:
    """The files that a command names, without interpreters, which differ between machines."""
    # Unlike Path.is_file, this takes an inline script that is too long to be a file's name.
    words = [word for word in argv if os.path.isfile(folder / word)]  # noqa: PTH113
    return [
        folder / word
        for word in words
        if word.startswith("..") or (folder / word).resolve().is_relative_to(folder.resolve())
    ]


def digest_of(file: Path) -> str:
    # Git may check the same file out with either line ending.
    return blake2b(file.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
