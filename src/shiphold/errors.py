"""The errors that shiphold raises on purpose."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path


class ShipholdError(Exception):
    """shiphold could not do its job. The message is for the user."""

    exit_status = 1


class InputError(ShipholdError):
    """A file, option or comparison was refused. The message names the cause and the fix."""

    exit_status = 2

    def __init__(self, message: str, file: Path | None = None, line: int | None = None) -> None:
        place = "" if file is None else f"{file}: " if line is None else f"{file}:{line}: "
        super().__init__(place + message)
        self.file = file
        self.line = line


class NotRecorded(ShipholdError):
    """An agent asked for the result of a tool call that its case has no recording of."""


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    """Around the import of what an extra installs."""
    try:
        yield
    except ModuleNotFoundError as error:
        command = install_command(f"shiphold[{extra}]")
        raise InputError(f"`{error.name}` is missing. Install it with: {command}") from None


def install_command(requirement: str) -> str:
    """For this very environment. One that pipx or uv made is not on PATH, and may have no pip."""
    if find_spec("pip"):
        return shlex.join([sys.executable, "-m", "pip", "install", requirement])
    return shlex.join(["uv", "pip", "install", "--python", sys.executable, requirement])
