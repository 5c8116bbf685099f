"""JSON and JSON Lines, with repeated keys refused."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from shiphold import values
from shiphold.errors import InputError
from shiphold.formats.text import open_text, read_batch, refuse_nul
from shiphold.formats.tree import TOO_DEEP
from shiphold.wording import clip

JSON_LINES = (".jsonl", ".ndjson")
_BATCH_CHARACTERS = 2**17
_decode_lines = msgspec.json.Decoder().decode_lines


def parse_json(text: str, path: Path, first_line: int = 1) -> Any:
    try:
        value = values.decode(text)
        doubtful = _may_repeat_keys(text, value)
    except RecursionError:
        raise InputError(TOO_DEEP, path, first_line) from None
    except values.NOT_JSON as error:
        refuse_nul(text, path)
        raise _syntax_error(str(error), text, path, first_line) from None
    if doubtful:
        from shiphold.formats.events import audit

        audit(text.strip(" \t"), path, first_line)
    return value


def read_json_lines(path: Path) -> Iterator[tuple[Sequence[int], list[Any]]]:
    """The file's values in batches, each with its line numbers. Blank lines are skipped."""
    with open_text(path) as stream:
        start = 1
        while text := read_batch(stream, path, _BATCH_CHARACTERS):
            lines = range(start, start + text.count("\n", 0, -1) + 1)
            yield _parse_lines(text, lines, path)
            start = lines.stop


def _parse_lines(text: str, lines: range, path: Path) -> tuple[Sequence[int], list[Any]]:
    with suppress(*values.NOT_JSON):
        parsed = _decode_lines(text)
        if len(parsed) == len(lines) and not _may_repeat_keys(text, parsed):
            return lines, parsed
    filled = {
        number: line for number, line in enumerate(text.split("\n"), lines.start) if line.strip()
    }
    return list(filled), [parse_json(line, path, number) for number, line in filled.items()]


def _may_repeat_keys(text: str, value: Any) -> bool:
    """The decoder drops a repeated key, and with it a colon. Only an escape could add one."""
    colons = text.count(":")
    if type(value) is list and set(map(type, value)) == {dict} and colons == sum(map(len, value)):
        return False  # flat rows: every colon follows a key that was kept
    colons += text.count("\\u003a") + text.count("\\u003A")
    return colons != values.encode(value).count(b":")


def _syntax_error(problem: str, text: str, path: Path, first_line: int) -> InputError:
    offset = re.search(r" \(byte (\d+)\)", problem)
    data = text.rstrip().encode()
    at = int(offset[1]) if offset else len(data)
    cause = re.sub(r"JSON is malformed: | \(byte \d+\)| - at .*", "", problem)
    cause = cause.replace("Input data was truncated", "it ends too early").lower()
    if rest := data[at:].partition(b"\n")[0].decode(errors="ignore"):
        cause += f" at `{clip(rest, 20)}`"
    fix = "Check its quotes, commas and brackets"
    if rest.startswith(("NaN", "Infinity")):
        fix = "Write null for a missing number"
    elif not offset and path.suffix.lower() in JSON_LINES:
        fix = "Write one whole object on each line"
    line = first_line + data.count(b"\n", 0, at)
    return InputError(f"this is not valid JSON ({cause}). {fix}", path, line)
