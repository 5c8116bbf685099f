"""The errors that shiphold raises on purpose."""

from collections.abc import Iterator
from contextlib import contextmanager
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
        message = f"`{error.name}` is missing. Install it with: pip install 'shiphold[{extra}]'"
        raise InputError(message) from None
