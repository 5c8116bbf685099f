"""Files near an agent's code that would give it answers or keys, though its suite names none."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from shiphold.errors import InputError
from shiphold.runner.eval_files import eval_files, label_files, named_by_checks
from shiphold.suite.load import load_as_written
from shiphold.suite.loaded import Suite
from shiphold.suite.starter_workflows import looks_like_a_suite

_SUITES = (".yaml", ".yml", ".json")
_REPORTS = (".html", ".json", ".md", ".xml")
_OUR_MARK = re.compile(
    rb'shiphold</title>|"schema": ?"shiphold/|<testsuites name="shiphold"'
    rb"|\A## .*: (SHIP|HOLD|BLOCK|DONE|ERROR)\b"
)
_HEAD_BYTES, _MOST_SUITE_BYTES = 2**11, 2**24


def answers_of(suite: Suite) -> set[Path]:
    return eval_files(suite, named_by_checks(suite)) | label_files(suite)


def giveaways(files: Iterable[Path]) -> Iterator[Path]:
    """Those that hold variables or are shiphold's reports, and the eval files of any suite."""
    for file in filter(Path.is_file, files):
        if file.suffix == ".env" or _is_report(file):
            yield file
        elif _is_suite(file):
            yield file
            with suppress(InputError):  # another suite's mistake must not stop this one
                yield from answers_of(load_as_written(file, may_be_empty=True))


def _is_report(file: Path) -> bool:
    if file.suffix not in _REPORTS:
        return False
    with file.open("rb") as data:
        return bool(_OUR_MARK.search(data.read(_HEAD_BYTES)))


def _is_suite(file: Path) -> bool:
    is_likely = file.suffix in _SUITES and file.stat().st_size <= _MOST_SUITE_BYTES
    return is_likely and looks_like_a_suite(file)
