"""Other tools' traces and transcripts, read as `Trace`."""

import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from shiphold.errors import InputError
from shiphold.formats.table import column_name
from shiphold.importers.traces import langfuse, langsmith, messages, otlp, table
from shiphold.importers.traces.assembly import LABELS, assemble
from shiphold.importers.traces.columns import COLUMNS, FIELDS
from shiphold.importers.traces.rows import Row, blaming, read_rows
from shiphold.importers.traces.scalars import Json
from shiphold.importers.traces.spool import by_trace
from shiphold.importers.traces.steps import Step
from shiphold.records.traffic.trace import Origin, Trace
from shiphold.wording import suggest

FORMATS: dict[str, Callable[[Json], bool]] = {
    "otlp": otlp.recognises,
    "langsmith": langsmith.recognises,
    "langfuse": langfuse.recognises,
    "tools": messages.is_definition,
    "chat": table.is_chat,
    "table": lambda record: True,
}
"""A file is in the first format that recognises its first record."""
_STEPS = {"otlp": otlp.steps_in, "langsmith": langsmith.steps_in, "langfuse": langfuse.steps_in}
"""The formats in which a record is a part of a trace. In the others it is the whole."""


def read_traces(
    *paths: Path, format: str | None = None, map: Mapping[str, str] = {}
) -> Iterator[Trace]:
    """The traces in these files. The parts of one trace may be in several."""
    return iter(Export(paths, format, map))


def refuse_export(path: Path) -> None:
    """For a file that could not be read as results: say so if it holds traces instead."""
    found = None
    with suppress(InputError, StopIteration):
        if "passed" not in next(read_rows(path, ())).value:
            found = Export([path]).formats[path]
    if found in (*_STEPS, "chat"):
        step = f"shiphold import {shlex.quote(str(path))}"
        raise InputError(f"this holds traces ({found}), and no results. Try: {step}", path)


class Export:
    """Files that are read together."""

    def __init__(
        self, paths: Sequence[Path], format: str | None = None, map: Mapping[str, str] = {}
    ) -> None:
        if format is not None and format not in FORMATS:
            raise InputError(f"there is no format `{format}`. {suggest(format, FORMATS)}")
        self._map = map
        self._columns = {*COLUMNS, *langfuse.COLUMNS, *langsmith.COLUMNS}
        self._columns |= {column_name(name).partition(".")[0] for name in map.values()}
        self.formats = {path: self._format_of(path, format) for path in paths}
        self.left_out = 0
        """The traces so far in which no agent, model or tool took part."""
        self._refuse_unknown_fields()

    def __iter__(self) -> Iterator[Trace]:
        rows = (row.value for path in self._files("tools") for row in self._rows(path))
        defined = messages.definitions_in(list(rows))
        for trace in self._traces():
            yield replace(trace, tools=defined) if defined and not trace.tools else trace

    def _traces(self) -> Iterator[Trace]:
        for name in filter(self._files, _STEPS):
            yield from self._assembled(name)
        for path, name in self.formats.items():
            if name in ("chat", "table"):
                yield from table.traces_in(partial(self._rows, path), name, self._map)

    def _assembled(self, name: str) -> Iterator[Trace]:
        unseen, keys = dict(self._map), {"name"}
        for path, line, steps in by_trace(self._steps(name)):
            with blaming(path, line, "a trace"):
                trace = assemble(steps, Origin(name, path.name, line), self._map)
            if trace is None:
                self.left_out += 1
                continue
            if unseen := {f: key for f, key in unseen.items() if getattr(trace, f) is None}:
                keys.update(islice(trace.metadata, max(0, 1000 - len(keys))))
            yield trace
        for field, key in unseen.items():
            raise InputError(
                f"no trace has `{key}` for --map {field}. {suggest(key, sorted(keys))}"
            )

    def _steps(self, name: str) -> Iterator[tuple[Row, Step]]:
        for path in self._files(name):
            for row in self._rows(path):
                with blaming(row.path, row.line, name):
                    steps = list(_STEPS[name](row.value))
                yield from ((row, step) for step in steps)

    def _files(self, format: str) -> list[Path]:
        return [path for path, own in self.formats.items() if own == format]

    def _rows(self, path: Path) -> Iterator[Row]:
        return read_rows(path, self._columns)

    def _format_of(self, path: Path, stated: str | None) -> str:
        """A scheduled export leaves empty files, which fit any format."""
        if path.is_file() and not path.stat().st_size:
            return "empty"
        if (row := next(self._rows(path), None)) is None:
            return "empty"
        with blaming(row.path, row.line, "a trace"):
            found = next(name for name, fits in FORMATS.items() if fits(row.value))
        return found if stated is None or found == "tools" else stated

    def _refuse_unknown_fields(self) -> None:
        known = LABELS if _STEPS.keys() & self.formats.values() else FIELDS
        for field in self._map.keys() - known.keys():
            advice = "Or read the file by its columns, with --format table" * (field in FIELDS)
            message = f"--map cannot set `{field}` here. {suggest(field, known)} {advice}"
            raise InputError(message.strip())
