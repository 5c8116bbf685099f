"""What earlier runs tell of today's cases."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from shiphold.errors import InputError
from shiphold.importers.results import read_results
from shiphold.planning.chances import Belief
from shiphold.records.attempt import Attempt
from shiphold.records.evidence.calibration import read_calibrations
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.records.folder import RUNS, RunFolder
from shiphold.records.manifest import Manifest
from shiphold.records.marks import Tally, in_rounds
from shiphold.records.results import CaseInfo
from shiphold.records.rows import total_cost
from shiphold.records.table import Column, Table
from shiphold.scorecard.trust.standing import shrinkage
from shiphold.stats.types import Counts, Floats

_ENOUGH_TRIALS, _MOST_RUNS = 10, 5


@dataclass(frozen=True)
class Today:
    """The suite that is to be planned."""

    suite: str
    cases: Mapping[str, CaseInfo]
    baseline: str


@dataclass(frozen=True)
class Source:
    """A run or a results file, reduced to the cases that are the same today."""

    name: str
    columns: dict[str, Column]
    baseline: str
    """The variant that stands for today's baseline."""
    tally: Tally
    """That variant's trials, in the order of today's cases."""


@dataclass(frozen=True)
class History:
    sources: Sequence[Source] = ()
    damaged: Sequence[str] = ()

    @property
    def wins(self) -> Counts:
        return np.asarray(sum(source.tally.passed for source in self.sources))

    @property
    def trials(self) -> Counts:
        return np.asarray(sum(source.tally.known for source in self.sources))

    @property
    def belief(self) -> Belief | None:
        return Belief.learnt(self.wins, self.trials) if self.sources else None

    def has(self, variant: str) -> bool:
        return any(variant in source.columns for source in self.sources)

    def price(self, variants: Sequence[str]) -> float | None:
        """The mean cost of a call with its judges and simulated user, over these variants."""
        prices = [_price(self._columns(variant)) for variant in variants]
        known = [price for price in prices if price is not None]
        return sum(known) / len(known) if len(known) == len(variants) else None

    def seconds(self, variants: Sequence[str]) -> list[Floats] | None:
        """How long each variant's calls took."""
        found = [_seconds(self._columns(variant)) for variant in variants]
        known = [seconds for seconds in found if seconds is not None]
        return known if len(known) == len(variants) else None

    def _columns(self, variant: str) -> list[Column]:
        """Newest first. A variant that has not run yet is taken to be like the baseline."""
        own = [source.columns[variant] for source in self.sources if variant in source.columns]
        return own or [source.columns[source.baseline] for source in self.sources]


def _price(runs: Iterable[Column]) -> float | None:
    for run in runs:
        costs = [total_cost(run.attempts), *(meter.cost_usd for meter in run.overhead.meters)]
        if None not in costs:
            return sum(filter(None, costs)) / len(run.attempts)
    return None


def _seconds(runs: Iterable[Column]) -> Floats | None:
    timed = (ms[~np.isnan(ms)] for ms in (run.attempts["latency_ms"] for run in runs))
    return next((latencies / 1000 for latencies in timed if len(latencies)), None)


def shrinkage_of(suite_file: Path, judges: Collection[str]) -> float:
    """By each judge's last calibration. Telling whether that still fits could load users' code."""
    last = {each.judge: each for each in read_calibrations(TrustFolder.of(suite_file))}
    return shrinkage(c for c in last.values() if c.judge in judges and not c.shortfalls)


def named_history(paths: Iterable[Path], today: Today) -> History:
    found = {str(path.resolve()): _named(path, today) for path in paths}
    return History(list(found.values()))


def recent_history(today: Today, *, folders: int = 200, attempts: int | None = None) -> History:
    """This suite's newest runs among so many `folders`, read up to so many `attempts` in all."""
    sources, damaged = list[Source](), list[str]()
    for folder in islice(_newest_first(), folders):
        try:
            manifest = folder.manifest()
            source = manifest.suite == today.suite and _of_run(folder, manifest, today, attempts)
        except (InputError, OSError, OverflowError):
            damaged.append(str(folder.path))
            continue
        if source:
            sources.append(source)
            if attempts is not None:
                attempts -= sum(len(column.attempts) for column in source.columns.values())
            enough = History(sources).trials.min() >= _ENOUGH_TRIALS
            if enough or attempts == 0 or len(sources) == _MOST_RUNS:
                break
    return History(sources, damaged)


def _newest_first() -> Iterator[RunFolder]:
    manifests = [file for file in RUNS.glob("*/manifest.json") if file.is_file()]
    manifests.sort(key=lambda file: (file.stat().st_mtime, file), reverse=True)
    return (RunFolder(file.parent) for file in manifests)


def _named(path: Path, today: Today) -> Source:
    if folder := RunFolder.find(path):
        source = _of_run(folder, folder.manifest(), today)
    elif path.is_file():
        table = Table(cases=today.cases)
        table.extend(each for each in read_results(path).attempts if each.case in today.cases)
        source = _source(str(path), table, [today.baseline])
    else:
        raise InputError("this is neither a run nor a results file", path)
    if source is None:
        message = "no case here has a result, and the id and content of one in the suite"
        raise InputError(f"{message}. Name a run of today's cases", path)
    return source


def _of_run(
    folder: RunFolder, manifest: Manifest, today: Today, most: int | None = None
) -> Source | None:
    then = manifest.conditions
    same = {case for case, info in then.cases.items() if _same(info, today.cases.get(case))}

    def counts(attempt: Attempt) -> bool:  # a stored trial belongs to the run that made it
        return attempt.case in same and not attempt.stored

    table = Table(then.variants, today.cases)
    attempts = islice(folder.attempts(manifest), most if same else 0)
    table.extend(filter(counts, in_rounds(attempts, manifest) if then.baseline else attempts))
    return _source(str(folder.path), table, [today.baseline, then.baseline])


def _same(then: CaseInfo, now: CaseInfo | None) -> bool:
    return now is not None and then.input == now.input and now.checks in (None, then.checks)


def _source(name: str, table: Table, baselines: Sequence[str | None]) -> Source | None:
    tallies = {variant: column.tally() for variant, column in table.variants.items()}
    measured = [variant for variant, tally in tallies.items() if tally.known.any()]
    if not measured:
        return None
    baseline = next((each for each in baselines if each and each in measured), measured[0])
    columns = {variant: table.variants[variant] for variant in measured}
    return Source(name, columns, baseline, tallies[baseline])
