"""The logs of other tools. A tool is one module with a `FORMAT`, and its entry in `_FORMATS`."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from shiphold.errors import InputError
from shiphold.formats.json_stream import read_parts
from shiphold.formats.json_text import JSON_LINES
from shiphold.importers.imported import Imported
from shiphold.importers.logs import inspect_ai, lm_eval, promptfoo, pydantic_evals
from shiphold.importers.logs.attempts import pooled
from shiphold.importers.logs.log import Format, Log
from shiphold.importers.logs.rules import Rule

_FORMATS = (inspect_ai.FORMAT, promptfoo.FORMAT, pydantic_evals.FORMAT, lm_eval.FORMAT)
_OPENED = frozenset[str]().union(*(each.opened for each in _FORMATS))
_TOOLS = "Inspect, promptfoo, pydantic-evals or lm-eval"


def read_logs(path: Path, scores: Sequence[str], passing: Sequence[str]) -> Imported | None:
    """The results in a log or a folder of logs. None for a file that is not meant as a log."""
    rules = [Rule.parse(text) for text in passing]
    logs: dict[Path, Log] = {}
    for file in sorted(path.iterdir()) if path.is_dir() else [path]:
        if file not in logs and file.is_file() and (found := _format_of(file)):
            logs |= {log.path: log for log in found.read(file)}
    if logs:
        return pooled(list(logs.values()), scores, rules)
    if path.is_dir():
        raise InputError(f"this folder holds no run, and no log of {_TOOLS}", path)
    if rules:
        raise InputError(f"--score is for a log of {_TOOLS}, and this is none", path)
    return None


def refuse_log(path: Path) -> None:
    """For a file that could not be read as traces: say so if it is a log instead."""
    found = None
    with suppress(InputError):
        found = _format_of(path)
    if found:
        step = f"shiphold report {shlex.quote(str(path))}"
        raise InputError(f"this holds results of {found.tool}, and no traces. Try: {step}", path)


def _format_of(path: Path) -> Format | None:
    if path.suffix.lower() == inspect_ai.ARCHIVE:
        return inspect_ai.FORMAT
    for key in _keys(path):
        for each in _FORMATS:
            if key in each.signs:
                return each
    return None


def _keys(path: Path) -> Iterator[str]:
    """Those of a JSON mapping, or of a first line that is not already a row of results."""
    if path.suffix.lower() in JSON_LINES:
        with suppress(InputError, StopIteration):  # the reader of rows words these better
            row = next(read_parts(path))[1].value
            if isinstance(row, dict) and not {"case", "passed"} <= row.keys():
                yield from (f"$.{key}" for key in row)
    elif path.suffix.lower() == ".json":
        for place, part in read_parts(path, _OPENED):
            if not place.startswith("$."):
                return
            yield place
            yield from (
                (f"{place}.{key}" for key in part.value) if isinstance(part.value, dict) else ()
            )
