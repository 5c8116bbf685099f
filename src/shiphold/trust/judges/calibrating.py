"""Measures a suite's judges on their labels, and stores what they are worth."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from shiphold.records.evidence.calibration import Calibration, calibration_ledger
from shiphold.records.evidence.judge_labels import judge_label_ledger, label_hashes
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.records.manifest import now
from shiphold.suite.judges import judges_of
from shiphold.suite.loaded import Suite
from shiphold.trust.judges.asking import ask
from shiphold.trust.judges.label_files import Intake, read_opinions
from shiphold.trust.judges.labels import add_labels, labels_of
from shiphold.trust.judges.naming import command, named_judges
from shiphold.trust.judges.standing import has_failed, is_split, lacks_labels
from shiphold.trust.judges.worth import Worth, labelled_task, worth_of

_UNNAMED = "unnamed"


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
    imported = _import(suite, file, list(judges), labeller or _UNNAMED) if file else None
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


def _import(suite: Suite, file: Path, names: Sequence[str], labeller: str) -> Intake:
    default = names[0] if len(names) == 1 else None
    opinions, intake = read_opinions(file, judges_of(suite), default, labeller)
    return replace(intake, new=add_labels(suite, opinions))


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
    if worth.counts:
        return "shiphold report RUN"
    if lacks_labels(worth) or is_split(worth.people):
        return command("sample", suite, name, "--out", f"labels-from-{worth.labels + 1}.csv")
    if worth.errors:
        return command("calibrate", suite, name)
    return command("compare", suite, name, "--backend", "other.yaml")
