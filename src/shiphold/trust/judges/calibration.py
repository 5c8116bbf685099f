"""Measures a suite's judges on their labels, and stores what they are worth."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict, replace

from shiphold.judges.parts import Parts
from shiphold.records.evidence.calibration import Calibration, calibration_ledger
from shiphold.records.evidence.judge_labels import judge_label_ledger, label_hashes
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.records.folder import LATEST
from shiphold.records.manifest import JudgeInfo, now
from shiphold.stats.agreement import mean_absolute_error
from shiphold.suite.judges import Judge, judges_of
from shiphold.suite.loaded import Suite
from shiphold.trust.judges.asking import Replies, Task, ask, spend_of
from shiphold.trust.judges.consensus import People
from shiphold.trust.judges.label_file import Intake, import_labels
from shiphold.trust.judges.labels import Labels, labels_of
from shiphold.trust.judges.names import command, named_judges
from shiphold.trust.judges.rates import Marked
from shiphold.trust.judges.validity import (
    Floors,
    Validity,
    has_failed,
    is_split,
    lacks_labels,
    validity,
)
from shiphold.wording import count


class Mistake(Struct, frozen=True):
    people_passed: bool
    parts: Parts
    rationale: str | None


class Worth(Validity, frozen=True, kw_only=True):
    """What a judge of a suite is worth on one backend."""

    judge: JudgeInfo
    models: tuple[str, ...]
    """Those that answered."""
    people: People
    outdated_labels: int
    cost_per_judgement_usd: float | None
    calls: int
    spent_usd: float | None
    outages: int
    """The items that were not graded, since its backend was down or crashed."""
    first_error: str | None
    mistakes: dict[str, Mistake]
    """For each of the `disagreements`."""

    @property
    def is_measured(self) -> bool:
        return self.errors < self.labels and not self.outages


def labelled_task(judge: Judge, labels: Labels) -> Task:
    return Task(judge, {(key, 0): each.item.parts for key, each in labels.items.items()})


def worth_of(judge: Judge, labels: Labels, replies: Replies) -> Worth:
    said = {key: replies.judgements[key, 0] for key in labels.items}
    marks = [
        Marked(
            key,
            truth=each.passed,
            said=said[key].passed,
            score=said[key].score if replies.is_probabilistic else None,
            category=each.item.category,
            blind=not each.item.for_threshold,
        )
        for key, each in labels.items.items()
    ]
    scores = [(each.score, said[key].score) for key, each in labels.items.items()]
    mae = mean_absolute_error([(a, b) for a, b in scores if a is not None and b is not None])
    judgements = list(said.values())
    found = validity(marks, labels.people, Floors(judge.min_tpr, judge.min_tnr), mae=mae)
    if outages := sum(each.is_outage for each in judgements):
        gap = f"it did not grade {count(outages, 'item')}, as its backend was down or crashed"
        found = replace(found, counts=False, shortfalls=(gap,))
    wrong = {key: labels.items[key] for key in found.disagreements}
    return Worth(
        **asdict(found),
        **asdict(spend_of(list(replies.judgements.values()))),
        judge=replies.info,
        models=tuple(sorted({each.model for each in judgements if each.model and not each.error})),
        people=labels.people,
        outdated_labels=labels.outdated,
        outages=outages,
        first_error=next((each.error for each in judgements if each.error), None),
        mistakes={
            k: Mistake(it.passed, it.item.parts, said[k].rationale) for k, it in wrong.items()
        },
    )


class SuiteCalibration(Struct, frozen=True, kw_only=True):
    schema: str = "shiphold/judge-calibration@1"
    suite: str
    judges: dict[str, Worth]
    """By the names of their checks."""
    next: dict[str, str]
    """For each judge, the command that moves things on."""
    imported: Intake | None
    orphaned_labels: dict[str, int]
    """Labels under names that no check of the suite has."""

    def exit_status(self) -> int:
        return 0 if all(worth.is_measured for worth in self.judges.values()) else 4


def calibrate(
    suite: Suite, names: Sequence[str] = (), file: Path | None = None, labeller: str | None = None
) -> SuiteCalibration:
    """The labels in `file` are added to the suite's own first."""
    judges = named_judges(suite, names)
    only = next(iter(judges)) if len(judges) == 1 else None
    imported = import_labels(suite, file, only, labeller or "unnamed") if file else None
    folder = TrustFolder.of(suite.path)
    hashes = label_hashes(folder)  # first, so that a label added meanwhile makes the result stale
    labels = {name: labels_of(suite, name, judge) for name, judge in judges.items()}
    replies = ask(suite, {name: labelled_task(j, labels[name]) for name, j in judges.items()})
    worths = {name: worth_of(judge, labels[name], replies[name]) for name, judge in judges.items()}
    measured = {name: w for name, w in worths.items() if w.is_measured or not w.labels}
    _store(folder, [_calibration(worth, hashes.get(name)) for name, worth in measured.items()])
    named = Counter(label.judge for label in judge_label_ledger(folder))
    return SuiteCalibration(
        suite=suite.name,
        judges=worths,
        next={name: _next_step(suite, name, worth) for name, worth in worths.items()},
        imported=imported,
        orphaned_labels={name: named[name] for name in sorted(named.keys() - judges_of(suite))},
    )


def _store(folder: TrustFolder, calibrations: Sequence[Calibration]) -> None:
    """A judge that has lost all its labels loses its calibration too."""
    ledger = calibration_ledger(folder)
    standing = {each.fingerprint: each for each in ledger}
    for found in calibrations:
        was = standing.get(found.fingerprint)
        if replace(found, at=was.at) != was if was else found.labels:
            ledger.append(found)


def _calibration(worth: Worth, labels_hash: str | None) -> Calibration:
    assert worth.confusion is not None  # a suite's labels are passes and fails
    return Calibration(
        at=now(),
        judge=worth.judge.id,
        fingerprint=worth.judge.fingerprint,
        models=worth.models,
        labels=worth.labels,
        threshold=worth.threshold,
        confusion=worth.confusion,
        tpr=worth.tpr,
        tnr=worth.tnr,
        kappa=worth.kappa,
        cost_per_judgement_usd=worth.cost_per_judgement_usd,
        shortfalls=worth.shortfalls,
        has_failed=has_failed(worth, worth.floors),
        labels_hash=labels_hash,
    )


def _next_step(suite: Suite, name: str, worth: Worth) -> str:
    if worth.outages:
        return command("calibrate", suite, name)
    if worth.counts:
        return f"shiphold report {LATEST}"
    if lacks_labels(worth) or is_split(worth.people):
        return command("sample", suite, name, "--out", f"labels-from-{worth.labels + 1}.csv")
    if worth.errors:
        return command("calibrate", suite, name)
    return command("compare", suite, name, "--backend", "other.yaml")
