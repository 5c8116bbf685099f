"""Scores, spend and verdicts over time, read from the audit log."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from operator import attrgetter
from pathlib import Path

from msgspec import Struct

from shiphold.errors import InputError
from shiphold.gating.baselines.sides import UNNAMED, WORKING_TREE
from shiphold.records.audit import AuditLog, Verification
from shiphold.records.audit_entry import (
    DriftCheck,
    DriftPin,
    Entry,
    Event,
    Figures,
    Moved,
    Refusal,
    Scored,
)
from shiphold.records.registry.releases import Releases
from shiphold.suite.load import read_suite_file


class Result(Struct, frozen=True, kw_only=True, gc=False):
    """One variant in one run or comparison."""

    at: datetime
    command: str
    run: str | None
    variant: str
    version: str | None
    name: str
    """The name that the version was released under, or else its first variant's."""
    simulator: str | None
    """Results under different simulated users are never pooled."""
    verdict: str | None
    """`baseline` for the side that the others were compared with."""
    delta: float | None
    cases: int
    trials: int
    pass_rate: float | None
    low: float | None
    high: float | None
    cost_usd: float | None
    """The agent's own."""
    cost_by_model: Figures
    """With that of judges and simulated users."""
    metrics: Figures


class Spend(Struct, frozen=True, gc=False):
    cost_usd: float | None
    """Of the results that reported a cost. None if none did."""
    results: int
    unpriced: int


class Version(Struct, frozen=True, gc=False):
    latest: Result
    verdicts: dict[str, int]
    spend: Spend


class Happening(Struct, frozen=True, gc=False):
    """A promotion, a refusal, a drift alarm or any other entry that is no score."""

    at: datetime
    kind: str
    who: str
    version: str | None
    text: str


class SuiteHistory(Struct, frozen=True, kw_only=True):
    suite: str
    log: str
    results: list[Result]
    """Oldest first, as are the other lists."""
    versions: list[Version]
    spend: dict[str, Spend]
    """By the model that answered."""
    events: list[Happening]


class History(Struct, frozen=True, kw_only=True):
    schema: str = "shiphold/history@1"
    suites: list[SuiteHistory]


class Verified(Struct, frozen=True, kw_only=True):
    schema: str = "shiphold/verified@1"
    chains: list[Verification]

    def exit_status(self) -> int:
        return 3 if any(chain.flaws for chain in self.chains) else 0


def history(suite_files: Iterable[Path]) -> History:
    return History(suites=[*map(_of_suite, suite_files)])


def verify(suite_files: Iterable[Path], heads: Sequence[str] = ()) -> Verified:
    """`heads` were noted at an earlier time, and must still be there."""
    return Verified(chains=[Releases(_required(file)).verify(heads) for file in suite_files])


def record(suite_file: Path, names: Sequence[Path]) -> tuple[int, int]:
    """How many of these runs were new, and how many the log had."""
    from shiphold.gating.audit import record_run
    from shiphold.gating.existing.parts import find_runs

    suite, runs = read_suite_file(suite_file).suite or suite_file.stem, find_runs(names)
    for run in runs:
        if run.manifest.suite != suite:
            raise InputError(f"this is a run of {run.manifest.suite}, not {suite}", run.folder.path)
    new = sum(bool(record_run(suite_file, run.folder)) for run in runs)
    return new, len(runs) - new


def _required(suite_file: Path) -> Path:
    if not suite_file.is_file():
        raise InputError("this is not a suite file. Name one, such as suite.yaml", suite_file)
    return suite_file


def _of_suite(suite_file: Path) -> SuiteHistory:
    if (log := AuditLog(_required(suite_file))).folder.is_dir():
        Releases(suite_file).pointers()  # which logs any move that a crash cut short
    entries = list({entry.id: entry for entry in log}.values())
    results = sorted(_results(entries, _names(entries)), key=attrgetter("at"))
    return SuiteHistory(
        suite=entries[-1].suite if entries else suite_file.stem,
        log=str(log.path),
        results=results,
        versions=_versions(results),
        spend=_spend_by_model(results),
        events=sorted(_happenings(entries), key=attrgetter("at")),
    )


def _names(entries: Sequence[Entry]) -> dict[str | None, str]:
    """One for each version, whatever it was called in each run."""
    runs = (e.detail for e in reversed(entries) if isinstance(e.detail, Scored))
    scores = (score for run in runs for score in run.scores if score.version)
    first = {s.version: UNNAMED if s.variant == WORKING_TREE else s.variant for s in scores}
    return first | {e.version: e.detail.name for e in entries if isinstance(e.detail, Moved)}


def _results(entries: Sequence[Entry], names: Mapping[str | None, str]) -> Iterator[Result]:
    for entry, run in _last_endings(entries):
        verdicts: dict[str, str | None] = {pair.baseline: "baseline" for pair in run.pairs}
        verdicts |= {pair.candidate: pair.verdict for pair in run.pairs}
        deltas = {pair.candidate: pair.delta for pair in run.pairs}
        for score in run.scores:
            costs = score.cost_usd.values()
            yield Result(
                at=run.started if run.started and run.command != "compare" else entry.at,
                command=run.purpose or run.command,
                run=run.run,
                variant=score.variant,
                version=score.version,
                name=names.get(score.version, score.variant),
                simulator=run.simulator,
                verdict=verdicts.get(score.variant, run.verdict),
                delta=deltas.get(score.variant),
                cases=score.cases,
                trials=score.trials,
                pass_rate=score.pass_rate,
                low=score.low,
                high=score.high,
                cost_usd=sum(filter(None, costs), 0.0) if costs and None not in costs else None,
                cost_by_model=score.cost_usd | score.overhead_usd,
                metrics=score.metrics,
            )


def _last_endings(entries: Sequence[Entry]) -> Iterable[tuple[Entry, Scored]]:
    """A run that was resumed or regraded has several entries, each with its totals so far."""
    last: dict[object, tuple[Entry, Scored]] = {}
    for entry in entries:
        if isinstance(run := entry.detail, Scored):
            last[entry.id if run.command == "compare" else (run.run, run.started)] = entry, run
    return last.values()


def _versions(results: Sequence[Result]) -> list[Version]:
    groups: dict[tuple[str, str | None], list[Result]] = defaultdict(list)
    for result in results:
        groups[result.version or result.name, result.simulator].append(result)
    return sorted(map(_version, groups.values()), key=attrgetter("latest.at"))


def _version(results: Sequence[Result]) -> Version:
    verdicts = Counter(r.verdict for r in results if r.verdict and r.verdict != "baseline")
    return Version(results[-1], verdicts, _spend([r.cost_usd for r in results if r.cost_by_model]))


def _spend_by_model(results: Sequence[Result]) -> dict[str, Spend]:
    costs: dict[str, list[float | None]] = defaultdict(list)
    for result in results:
        for model, cost in result.cost_by_model.items():
            costs[model].append(cost)
    return {model: _spend(costs[model]) for model in sorted(costs)}


def _spend(costs: Sequence[float | None]) -> Spend:
    known = [cost for cost in costs if cost is not None]
    return Spend(sum(known) if known else None, len(costs), len(costs) - len(known))


def _happenings(entries: Sequence[Entry]) -> Iterator[Happening]:
    alarmed: set[str] = set()
    for entry in entries:
        if isinstance(detail := entry.detail, DriftCheck):
            if detail.alarm and detail.reference not in alarmed:
                alarmed.add(detail.reference)
                text = f"{detail.name} has declined from the drift reference"
                yield Happening(entry.at, "alarm", entry.who, entry.version, text)
        elif not isinstance(detail, Scored):
            yield Happening(entry.at, entry.kind, entry.who, entry.version, _told(detail))


def _told(detail: Moved | Refusal | DriftPin | Event) -> str:
    match detail:
        case Moved():
            was = f" from {detail.previous}" if detail.previous else ""
            what = f"{detail.alias} moved{was} to {detail.name}"
            objections = (each.message for each in detail.objections)
            whys = [detail.reason, *objections, *detail.signed_off]
        case Refusal():
            what = f"{detail.alias} was refused to {detail.name or 'a version'}"
            whys = [each.message for each in detail.objections]
        case DriftPin():
            what, whys = f"{detail.name} became the drift reference", [detail.reason]
        case Event():
            what, whys = detail.what, [detail.reason]
    return ": ".join(filter(None, [what, "; ".join(filter(None, whys))]))
