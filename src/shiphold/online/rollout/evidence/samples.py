"""What an analysis asks of the evidence, and what it gets."""

from collections.abc import Callable
from datetime import datetime

from msgspec import Struct

from shiphold.online.rollout.schema import CollectorTables, Metric


class Question(Struct, frozen=True):
    experiment: str
    metric: Metric
    since: datetime
    until: datetime
    left_out: tuple[str, ...] = ()
    collector: CollectorTables | None = None


class Sample(Struct, frozen=True):
    """One value for each unit. `variance` divides by `units`."""

    units: int
    mean: float
    variance: float
    measurements: int
    clipped: int = 0
    """Units whose value lay outside the metric's range."""
    crossed: int = 0
    """Units that were measured on both variants."""
    counters: int = 0
    """Units whose value is a total, where the others' is a mean."""


class Samples(Struct, frozen=True):
    baseline: Sample | None = None
    candidate: Sample | None = None
    difference: Sample | None = None
    """For grades, which come in pairs."""
    stale: Sample | None = None
    """Left out: their instrument repeats its value from before the step."""


Evidence = Callable[[Question], Samples]
