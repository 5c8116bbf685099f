"""How steady a judge was measured to be. It is shown in reports, and decides nothing."""

from datetime import datetime

from shiphold.records.evidence.trust_folder import TrustFolder
from shiphold.records.ledger import Ledger, Stored
from shiphold.stats.types import Estimate


class Steadiness(Stored, frozen=True, kw_only=True, tag="shiphold/reliability@1"):
    """The last line for a fingerprint stands."""

    at: datetime
    fingerprint: str
    """Of the judge and the backend that were measured."""
    items: int
    repeats: int
    with_itself: Estimate
    """The share of items on which every repeat gave one verdict."""
    with_others: dict[str, Estimate]
    """For each other backend, the share on which its majority was the judge's."""


def reliability_ledger(folder: TrustFolder) -> Ledger[Steadiness]:
    return Ledger(folder.path / "reliability.jsonl", Steadiness)
