"""Puts verdicts in the audit log of their suite."""

from collections import defaultdict
from pathlib import Path

from msgspec.structs import replace

from shiphold import values
from shiphold.gating.existing.sources import subject_of
from shiphold.records.attempt import Attempt
from shiphold.records.audit import AuditLog
from shiphold.records.audit_entry import Entry, Figures, Pair, Score, Scored
from shiphold.records.folder import RunFolder
from shiphold.records.overhead import Meter
from shiphold.runner.conditions import version_id
from shiphold.runner.eval_files import hash_of, name_of
from shiphold.scorecard.build import score
from shiphold.scorecard.model import Reason, Scorecard
from shiphold.scorecard.subject import Subject
from shiphold.suite.load import read_suite_file

UNKNOWN_MODEL = "unknown"


def audited(subject: Subject, card: Scorecard, command: str) -> Scorecard:
    """A log that cannot be written must not cost the user a verdict that was paid for."""
    if (suite_file := subject.trust.suite_file) and suite_file.is_file():
        try:
            record(suite_file, subject, card, command)
        except OSError as error:
            note = Reason("note", "not_audited", f"the audit log could not be written: {error}")
            return replace(card, reasons=[*card.reasons, note])
    return card


def record_run(suite_file: Path, folder: RunFolder) -> list[Entry]:
    return record_once(suite_file, subject_of(folder, folder.manifest()))


def record_once(suite_file: Path, subject: Subject) -> list[Entry]:
    """For results that may have been made elsewhere. Returns nothing if the log has them."""
    log, source = AuditLog(suite_file), source_of(subject)
    with log.locked():
        if any(isinstance(e.detail, Scored) and e.detail.source == source for e in log):
            return []
        command = subject.manifests[0].command if subject.run else "compare"
        return record(suite_file, subject, score(subject), command)


def record(suite_file: Path, subject: Subject, card: Scorecard, command: str) -> list[Entry]:
    scores = {name: _score(subject, card, name, command != "compare") for name in card.variants}
    simulator = subject.manifests[-1].conditions.simulator if subject.manifests else None
    detail = Scored(
        command=command,
        purpose=subject.manifests[0].purpose if subject.manifests and command == "run" else None,
        run=None,
        source=source_of(subject),
        started=max((each.started for each in subject.manifests), default=None),
        stop=subject.stop.code,
        verdict=card.verdict,
        hold=card.hold,
        reasons=tuple(dict.fromkeys(reason.code for reason in card.reasons)),
        scores=tuple(scores.values()),
        pairs=tuple(
            Pair(c.baseline, c.candidate, c.verdict, c.delta.value) for c in card.comparisons
        ),
        simulator=simulator.name if simulator else None,
    )
    first, *others = subject.candidates or scores
    name = (
        subject.name if subject.manifests else read_suite_file(suite_file).suite or suite_file.stem
    )
    entry = Entry.of(name, None if others else scores[first].version, detail)
    place = name_of(Path(subject.origins[first][0].path).resolve(), suite_file.parent.resolve())
    # The place is no part of the id, so that a copy of a run is the same run.
    return AuditLog(suite_file).append(replace(entry, detail=replace(detail, run=place)))


def source_of(subject: Subject) -> str:
    """A hash of the results, whatever policy they are scored under."""
    files = {origin.path for origins in subject.origins.values() for origin in origins}
    return values.fingerprint(subject.manifests or sorted(hash_of(Path(file)) for file in files))


def _score(subject: Subject, card: Scorecard, name: str, has_spent: bool) -> Score:
    figures, build = card.variants[name], subject.builds.get(name)
    return Score(
        variant=name,
        version=version_id(build) if build else None,
        cases=figures.cases,
        trials=figures.trials,
        pass_rate=figures.pass_rate.value,
        low=figures.pass_rate.low,
        high=figures.pass_rate.high,
        metrics={
            metric: figures.metrics[metric].value
            for metric in ("latency_p95", *subject.policy.named_metrics)
        },
        cost_usd=_cost_by_model(subject, card, name) if has_spent else {},
        overhead_usd=_overhead_by_model(subject, name) if has_spent else {},
    )


def _overhead_by_model(subject: Subject, variant: str) -> Figures:
    """Which model answered for a simulated user is not recorded."""
    overhead = subject.table.variants[variant].overhead
    meters = defaultdict(Meter, {"simulated user": overhead.simulator})
    for meter in overhead.judges.values():
        meters[f"{' + '.join(sorted(meter.models)) or UNKNOWN_MODEL} (judge)"] += meter
    return {model: meter.cost_usd for model, meter in meters.items() if meter.calls}


def _cost_by_model(subject: Subject, card: Scorecard, variant: str) -> Figures:
    """Never by the model that was asked for, which is only a label."""
    figures = card.variants[variant]
    if len(figures.models) < 2:
        return {next(iter(figures.models), UNKNOWN_MODEL): figures.cost_usd}
    by_model: dict[str, list[Attempt]] = defaultdict(list)
    for a in RunFolder(Path(subject.run or "")).attempts(subject.manifests[0]):
        if a.variant == variant and not a.stored and (a.outcome == "ok" or a.cost_usd is not None):
            by_model[" + ".join(sorted(set(a.model_ids or ()))) or UNKNOWN_MODEL].append(a)
    costs = {model: [a.cost_usd for a in attempts] for model, attempts in sorted(by_model.items())}
    return {m: None if None in each else sum(filter(None, each), 0.0) for m, each in costs.items()}
