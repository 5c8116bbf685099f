"""What a judge was measured to be worth. A positive is a pass."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from shiphold.records.evidence.judge_labels import label_hashes
from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.records.ledger import Ledger, Stored
from shiphold.stats.types import Estimate

STALE = "its labels have changed since it was calibrated"


class Confusion(Struct, frozen=True):
    """Labelled items, by what the person said and then by what the judge said."""

    pass_pass: int
    pass_fail: int
    fail_pass: int
    fail_fail: int


class Calibration(Stored, frozen=True, kw_only=True, tag="shiphold/calibration@1"):
    at: datetime
    judge: str
    fingerprint: str
    """Of the judge and the backend that were measured."""
    models: tuple[str, ...]
    """The models that answered. Another one is not calibrated."""
    labels: int
    threshold: float | None
    """The least score that passes, where it was chosen on the labels."""
    confusion: Confusion
    """Behind `tpr` and `tnr`."""
    tpr: Estimate
    tnr: Estimate
    kappa: Estimate
    cost_per_judgement_usd: float | None
    shortfalls: tuple[str, ...]
    """Why the judge does not count, as sentences. Empty when it does."""
    has_failed: bool = False
    """Whether it is shown to be bad, and not merely short of labels."""
    labels_hash: str | None = None
    """Of the labels that it was measured on."""


def calibration_ledger(folder: TrustFolder) -> Ledger[Calibration]:
    return Ledger(folder.path / "calibrations.jsonl", Calibration)


def read_calibrations(folder: TrustFolder) -> tuple[Calibration, ...]:
    """Oldest first. One that cleared its floors on other labels than today's is `STALE`."""
    if not (stored := list(calibration_ledger(folder))):
        return ()
    today = {None, *label_hashes(folder).values()}
    last = {each.fingerprint: each.labels_hash for each in stored}
    return tuple(
        each if each.shortfalls or each.labels_hash in today else replace(each, shortfalls=(STALE,))
        for each in stored
        if each.labels_hash == last[each.fingerprint]
    )


def calibration_of(
    calibrations: Sequence[Calibration], fingerprint: str, models: Iterable[str] = ()
) -> Calibration | None:
    """The judge's latest on the models that answered, or else its latest on any."""
    own, answered = [c for c in reversed(calibrations) if c.fingerprint == fingerprint], {*models}
    return next((c for c in own if answered <= {*c.models}), own[0] if own else None)
