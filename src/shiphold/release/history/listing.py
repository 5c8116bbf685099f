"""A suite's history, from its audit log."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from pathlib import Path

from shiphold.errors import InputError
from shiphold.records.audit import AuditLog
from shiphold.records.audit_entry import (
    DriftCheck,
    DriftPin,
    Entry,
    Event,
    Moved,
    Refusal,
    Scored,
)
from shiphold.records.registry.releases import Releases
from shiphold.release.history.model import Happening, History, Result, Spend, SuiteHistory, Version

_BY_TIME = attrgetter("at")


def history(suite_files: Iterable[Path]) -> History:
    return History(suites=[*map(_of_suite, suite_files)])


def log_of(suite_file: Path) -> AuditLog:
    if not suite_file.is_file():
        raise InputError("this is not a suite file. Name one, such as suite.yaml", suite_file)
    return AuditLog(suite_file)


def _of_suite(suite_file: Path) -> SuiteHistory:
    if (log := log_of(suite_file)).folder.is_dir():
        Releases(suite_file).pointers()  # which logs any move that a crash cut short
    entries = list({entry.id: entry for entry in log}.values())
    names = {e.version: e.detail.name for e in entries if isinstance(e.detail, Moved)}
    results = sorted(_results(entries, names), key=_BY_TIME)
    return SuiteHistory(
        suite=entries[-1].suite if entries else suite_file.stem,
        log=str(log.path),
        results=results,
        versions=_versions(results),
        spend=_spend_by_model(results),
        events=sorted(_happenings(entries), key=_BY_TIME),
    )


def _results(entries: Sequence[Entry], names: Mapping[str | None, str]) -> Iterator[Result]:
    for entry, run in _last_endings(entries):
        verdicts: dict[str, str | None] = {pair.baseline: "baseline" for pair in run.pairs}
        verdicts |= {pair.candidate: pair.verdict for pair in run.pairs}
        deltas = {pair.candidate: pair.delta for pair in run.pairs}
        for score in run.scores:
            costs = score.cost_usd.values()
            yield Result(
                at=run.started if run.started and run.command != "compare" else entry.at,
                command=run.command,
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
    verdicts: dict[str, int] = {}
    for verdict in (r.verdict for r in results if r.verdict and r.verdict != "baseline"):
        verdicts[verdict] = verdicts.get(verdict, 0) + 1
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
