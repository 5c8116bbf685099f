"""Adds runs that were made elsewhere to a log, and checks that nothing in it was changed."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec import Struct

from shiphold.errors import InputError
from shiphold.gating.audit import record_run
from shiphold.gating.existing.parts import find_runs
from shiphold.records.audit import Flaw
from shiphold.records.registry.releases import Releases
from shiphold.release.history.listing import log_of
from shiphold.suite.load import read_suite_file


class Chain(Struct, frozen=True):
    log: str
    entries: int
    heads: tuple[str, ...]
    flaws: tuple[Flaw, ...]


class Verified(Struct, frozen=True, kw_only=True):
    schema: str = "shiphold/verified@1"
    chains: list[Chain]

    def exit_status(self) -> int:
        return 3 if any(chain.flaws for chain in self.chains) else 0


def verify(suite_files: Iterable[Path], heads: Sequence[str] = ()) -> Verified:
    """`heads` were noted at an earlier time, and must still be there."""
    return Verified(chains=[_chain(file, heads) for file in suite_files])


def _chain(suite_file: Path, heads: Sequence[str]) -> Chain:
    log, found = log_of(suite_file), Releases(suite_file).verify(tuple(heads))
    return Chain(str(log.path), found.entries, found.heads, found.flaws)


def record(suite_file: Path, names: Sequence[Path]) -> tuple[int, int]:
    """How many of these runs were new, and how many the log had."""
    suite, runs = read_suite_file(suite_file).suite or suite_file.stem, find_runs(names)
    for run in runs:
        if run.manifest.suite != suite:
            raise InputError(f"this is a run of {run.manifest.suite}, not {suite}", run.folder.path)
    new = sum(bool(record_run(suite_file, run.folder)) for run in runs)
    return new, len(runs) - new
