"""YAML 1.2, parsed fast and kept from what would crash the parser or fill memory."""

import os
import re
from pathlib import Path
from typing import Any

from shiphold.errors import InputError
from shiphold.formats.text import MAX_BYTES

# The parser's allocator reserves 1 GiB of address space as it loads, which `ulimit -v` counts.
_RESERVE = "MIMALLOC_ARENA_RESERVE"
_is_users = _RESERVE in os.environ
os.environ.setdefault(_RESERVE, "64MiB")
import yaml_rs  # noqa: E402

if not _is_users:  # agents inherit the environment
    del os.environ[_RESERVE]

# Each pattern starts with a fixed character, which makes the search many times faster.
_MAYBE_DEEP = re.compile(r"\n[-?: \t]{400}")
_MAYBE_TAG = re.compile(r"!(?<![^\s\[{,:]!)[!<\w]")
_MAYBE_ANCHOR = re.compile(r"&(?<![^\s\[{,:]&)\w")
_DOCUMENT_MARKER = re.compile(r"\n(?:---|\.\.\.)(?!\S)")
_SYNTAX_ERROR = re.compile(r"YAML parse error at line (\d+), column (\d+)")
_HINTS = {
    "mapping values are not allowed": "Check the indentation, and quote text that holds `: `",
    "tab": "Indent with spaces",
    "quoted scalar": "Check the quotes. Inside double quotes, write a backslash twice",
    "anchor": "Put text that starts with `*` or `&` in quotes",
}


def parse_yaml(text: str, path: Path) -> list[Any]:
    """The documents of the text. An empty one is None."""
    # The parser overflows its stack on deep nesting, drops the tags that it does not know, and
    # reads a pasted `key: value` with a no-break space as one piece of text.
    if _MAYBE_DEEP.search("\n" + text) or _MAYBE_TAG.search(text) or ":\xa0" in text:
        _audit(text, path)
    try:
        # No copied value is longer than the text, so this many copies are always safe.
        documents = _parse(text, path, copies=min(MAX_BYTES // (len(text) + 1), 100_000))
    except yaml_rs.YAMLDecodeError:
        _audit(text, path)
    else:
        if "*" in text and _MAYBE_ANCHOR.search(text):  # an alias inside its anchor is read as null
            _audit(text, path, is_parsed=True)
        return documents
    try:
        return _parse(text, path, copies=MAX_BYTES)
    except yaml_rs.YAMLDecodeError as error:
        raise InputError(f"this is not valid YAML: {error}", path) from None


def _parse(text: str, path: Path, copies: int) -> list[Any]:
    # Several documents come back as a list, and so does one list. One more document settles it.
    marked = _DOCUMENT_MARKER.search(text)
    if marked:
        text = text.removesuffix("\n") + "\n---"
    limits = yaml_rs.AliasLimits(max_total_replayed_events=copies)
    try:
        parsed: Any = yaml_rs.loads(text, parse_datetime=False, alias_limits=limits)
    except yaml_rs.YAMLDecodeError as error:
        if place := _SYNTAX_ERROR.match(str(error)):
            raise InputError(_explain(error, place[2]), path, int(place[1])) from None
        raise
    return parsed if marked and parsed else [parsed]


def _explain(error: Exception, column: str) -> str:
    problem = str(error).rpartition("\n")[2]
    hints = (hint for sign, hint in _HINTS.items() if sign in problem)
    hint = next(hints, "Check the indentation, brackets and quotes up to here")
    return f"this is not valid YAML at column {column} ({problem}). {hint}"


def _audit(text: str, path: Path, *, is_parsed: bool = False) -> None:
    from shiphold.formats.events import audit

    audit(text, path, is_parsed=is_parsed)
