"""Puts each command in the activity log."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import click

from shiphold.errors import InputError, ShipholdError
from shiphold.wording import clip

_STARTERS = ("run", "gate", "grade", "import", "review", "agreement", "cases screen", "cases draft")
"""They leave records in any case. Other commands make no folder for the log's sake."""
_HELP = frozenset({"-h", "--help"})


@contextmanager
def logged(args: Sequence[str]) -> Iterator[None]:
    at, start, folder = datetime.now(UTC), time.monotonic(), Path()
    with suppress(OSError):
        folder = Path.cwd()  # an agent may leave it
    ending: BaseException = SystemExit(0)
    try:
        yield
    except BaseException as error:
        ending = error
        raise
    finally:
        if _HELP.isdisjoint(args) and not isinstance(ending, click.exceptions.NoArgsIsHelpError):
            with suppress(Exception):  # whatever befalls the log, the command's result stands
                _log(folder, args, ending, at, round(time.monotonic() - start, 3))


def _log(
    folder: Path, args: Sequence[str], ending: BaseException, at: datetime, seconds: float
) -> None:
    from shiphold.records.activity import LOG, MAX_TEXT, Entry, append, scrubbed

    status, refusal = _outcome(ending)
    is_starter = args[0] in _STARTERS or " ".join(args[:2]) in _STARTERS
    if (is_starter and status != InputError.exit_status) or (folder / LOG.parts[0]).is_dir():
        # A note has an entry of its own, and words that were not understood could be anything.
        kept = args[:1] if args[0] == "note" or isinstance(ending, click.UsageError) else args
        text, *words = (clip(each, MAX_TEXT) for each in scrubbed([refusal, *kept], _suspects()))
        entry = Entry(
            at=at, kind="command", text=text, args=tuple(words), status=status, seconds=seconds
        )
        append(entry, folder / LOG)


def _outcome(ending: BaseException) -> tuple[int, str]:
    """The exit status, and the message of a refusal."""
    match ending:
        case SystemExit(code=int(status)) | click.exceptions.Exit(exit_code=status):
            return status, ""
        case ShipholdError():
            return ending.exit_status, str(ending)
        case click.ClickException():
            return ending.exit_code, ending.format_message()
        case _:
            return 1, str(ending) or type(ending).__name__


def _suspects() -> list[str]:
    """A suite may call any variable a secret, so all count that are no plain word and no path."""
    return [
        name
        for name, value in os.environ.items()
        if len(value) >= 8 and not value.isalpha() and not os.path.lexists(value)
    ]
