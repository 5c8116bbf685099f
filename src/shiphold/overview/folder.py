"""The suites in this folder, and the runs of each."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from shiphold.errors import InputError
from shiphold.gating.existing.parts import Run, newest_runs
from shiphold.records.activity import Entry
from shiphold.records.evidence.trust_folder import SUFFIX
from shiphold.records.folder import RunFolder, folders_in
from shiphold.scorecard.model import Verdict
from shiphold.suite.load import looks_like_a_suite

_PLACES = ("", "[!.]*/", "[!.]*/[!.]*/")
_VERDICTS: dict[int | None, Verdict] = {0: "ship", 3: "block", 4: "hold"}


def runs_by_suite(log: Iterable[Entry]) -> dict[Path, list[Run]]:
    """Newest first. The log knows of those that were put elsewhere with `--out`."""
    places = {Path(out) for entry in log if (out := entry.option("--out"))}
    elsewhere = (run for place in places for run in (RunFolder(place), *folders_in(place)))
    found: dict[Path, list[Run]] = {}
    for run in newest_runs(run for run in elsewhere if run.manifest_file.is_file()):
        is_users = run.manifest.has_agent and not run.manifest.purpose
        if is_users and (suite := run.folder.suite_file(run.manifest)):
            found.setdefault(suite, []).append(run)
    return found


def compared_runs(log: Iterable[Entry]) -> dict[Path, Verdict]:
    """What `compare` last made of each run that it was given after another."""
    found: dict[Path, Verdict] = {}
    for entry in log:
        if entry.args[:1] == ("compare",) and (verdict := _VERDICTS.get(entry.status)):
            runs = [Path(word) for word in entry.args[1:] if os.path.lexists(word)]
            found |= dict.fromkeys(map(from_here, runs[1:]), verdict)
    return found


def suites_here(that_ran: Sequence[Path]) -> list[Path]:
    """Down to two folders deep, the last that ran first. Or else those that have only imports."""
    written = [*filter(Path.is_file, that_ran), *filter(_is_suite, _named("*.yaml", "*.yml"))]
    imported = (trust.with_suffix(".yaml") for trust in _named(f"*{SUFFIX}"))
    return list(dict.fromkeys(map(from_here, written or imported)))


def from_here(path: Path) -> Path:
    return Path(os.path.relpath(os.path.realpath(path)))


def _named(*patterns: str) -> Iterator[Path]:
    for place in _PLACES:
        yield from sorted(path for name in patterns for path in Path().glob(place + name))


def _is_suite(path: Path) -> bool:
    with suppress(OSError, InputError):
        return looks_like_a_suite(path)
    return False
