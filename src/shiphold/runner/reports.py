"""Tells shiphold's own reports by how they start, since users choose their names."""

import re
from contextlib import suppress
from pathlib import Path

from shiphold.vcs.git import FILE, Files, GitFailed, Repository, differing

MARKDOWN_MARK = "<!-- Written by shiphold -->"

_STARTS = {
    (".md", ".markdown"): MARKDOWN_MARK,
    (".html", ".htm"): r"<!doctype html>.*<title>[^<]* · shiphold</title>",
    (".xml",): r'<\?xml [^>]*>\s*<testsuites name="shiphold"',
    (".csv",): "\ufeffsuite,at,command,run,variant,version,",
    (".json",): r'\{\s*"schema": ?"shiphold/(scorecards?|plan|status|history|screening|promotion)@',
}
_PRINTED = r".*\d cases?, [^\n]*\n\r?\n {3,}pass rate {3,}[^\n]*trials"
_ANY_START = "|".join((*_STARTS.values(), _PRINTED))
_HEAD = 4096


def is_report(root: Path, name: str) -> bool:
    return bool(start := _start_of(name)) and _starts_with(root / name, start)


def shows_results(file: Path) -> bool:
    """A report under any name, or a printed scorecard. Either may quote the expected answers."""
    return _starts_with(file, _ANY_START)


def is_our_json(file: Path) -> bool:
    """Not always a report: an agent may read one, such as a rollout's assignments."""
    return file.suffix == ".json" and _starts_with(file, r'.*"schema": ?"shiphold/')


def edits(repository: Repository, committed: Files, on_disk: Files) -> list[str]:
    """The names that differ, less those that are a report on each side that has them."""
    return [
        name
        for name in sorted(differing(committed, on_disk))
        if (name in on_disk and not is_report(repository.root, name))
        or (name in committed and not _was_report(repository, name, committed[name]))
    ]


def _was_report(repository: Repository, name: str, file: str) -> bool:
    mode, contents = file.split()
    with suppress(GitFailed):  # a partial clone may lack it
        if (start := _start_of(name)) and mode == FILE:
            head = repository.git("cat-file", "blob", contents)[:_HEAD]
            return bool(re.match(start, head, re.DOTALL))
    return False


def _start_of(name: str) -> str:
    return next((start for ends, start in _STARTS.items() if name.lower().endswith(ends)), "")


def _starts_with(file: Path, start: str) -> bool:
    with suppress(OSError):
        if file.is_file():
            with file.open("rb") as data:
                return bool(re.match(start, data.read(_HEAD).decode(errors="replace"), re.DOTALL))
    return False
