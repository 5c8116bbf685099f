"""Brings together the steps of each trace, wherever in an export they are, by way of the disk."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from importlib.resources import files
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import msgspec

from shiphold import values
from shiphold.errors import InputError, ShipholdError
from shiphold.importers.traces.rows import Row, blaming
from shiphold.importers.traces.steps import Step

MAX_TRACE = 64 * 2**20
_STEP_OVERHEAD = 500
_decode = msgspec.json.Decoder(Step).decode


def by_trace(steps: Iterable[tuple[Row, Step]]) -> Iterator[tuple[Path, int | None, list[Step]]]:
    """The steps of each trace in the order of the export, and where the first of them is."""
    create, insert, index, select, _ = (files(__package__) / "spool.sql").read_text().split(";")
    numbers: dict[Path, int] = {}
    rows = (
        (step.trace, numbers.setdefault(row.path, len(numbers)), row.line, values.encode(step))
        for row, step in steps
    )
    try:
        with closing(sqlite3.connect("")) as spool:  # A nameless file, gone when it is closed.
            spool.execute(create)
            spool.executemany(insert, rows)
            spool.execute(index)
            paths = list(numbers)
            for _, group in groupby(spool.execute(select), key=itemgetter(0)):
                yield _load(group, paths)
    except sqlite3.OperationalError as error:
        advice = "Set SQLITE_TMPDIR to a folder with as much room as the export takes"
        raise ShipholdError(f"the spans cannot be sorted on disk ({error}). {advice}") from None


def _load(
    group: Iterator[tuple[str, int, int | None, bytes]], paths: list[Path]
) -> tuple[Path, int | None, list[Step]]:
    trace, file, line, data = next(group)
    with blaming(paths[file], line, "a trace"):
        steps, size = [_decode(data)], len(data)
        for *_, data in group:
            steps.append(_decode(data))
            if (size := size + len(data) + _STEP_OVERHEAD) > MAX_TRACE:
                message = f"trace {trace} is over {MAX_TRACE >> 20} MiB. Export the rest without it"
                raise InputError(message, paths[file], line)
    return paths[file], line, steps
