"""What a judge made of one trial."""

from msgspec import Struct

from shiphold.records.attempt import Judged


class Judgement(Struct, frozen=True, kw_only=True):
    score: float | None = None
    """From 0 to 1, where higher is nearer a pass. None on an error."""
    passed: bool | None = None
    """At the judge's own threshold. None on an error."""
    rationale: str | None = None
    error: str | None = None
    """Why there is no score, with the judge's reply if it gave one."""
    is_outage: bool = False
    """Whether the backend was down or crashed, which says nothing of how well the judge grades."""
    model: str | None = None
    """The model that answered."""
    cost_usd: float | None = None
    """What it cost when it was made, retries included, even if it now comes from the cache."""
    calls: int = 0
    """The calls that were made for it just now."""
    cached: bool = False

    @property
    def spent_usd(self) -> float | None:
        """What was paid for it just now."""
        return self.cost_usd if self.calls else 0.0

    @property
    def record(self) -> Judged:
        return Judged(self.score, self.model, self.calls, self.spent_usd)
