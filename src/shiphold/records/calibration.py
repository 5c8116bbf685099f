"""What a judge was measured to be worth. A positive is a pass."""

from datetime import datetime

from msgspec import Struct

from shiphold.records.ledger import Ledger, Stored
from shiphold.records.trust_folder import TrustFolder
from shiphold.stats.types import Estimate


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


def calibration_ledger(folder: TrustFolder) -> Ledger[Calibration]:
    """The last line for a fingerprint stands."""
    return Ledger(folder.path / "calibrations.jsonl", Calibration)
