"""What judges and simulated users consumed, which is kept apart from the agent's spend."""

from collections import defaultdict
from dataclasses import dataclass, field

from shiphold.records.attempt import Attempt


@dataclass
class Meter:
    calls: int = 0
    priced_usd: float = 0.0
    unpriced_calls: int = 0
    models: set[str] = field(default_factory=set)
    """Those that answered, from the cache too."""

    @property
    def cost_usd(self) -> float | None:
        return None if self.unpriced_calls else self.priced_usd

    def __iadd__(self, other: "Meter") -> "Meter":
        self.calls += other.calls
        self.priced_usd += other.priced_usd
        self.unpriced_calls += other.unpriced_calls
        self.models |= other.models
        return self


class Overhead:
    def __init__(self) -> None:
        self.judges: defaultdict[str, Meter] = defaultdict(Meter)
        self.simulator_usd: float | None = None

    def add(self, attempt: Attempt) -> None:
        for name, judged in (attempt.judged or {}).items():
            meter = self.judges[name]
            if judged.model and judged.score is not None:
                meter.models.add(judged.model)
            if not attempt.stored:
                meter.calls += judged.calls
                meter.priced_usd += judged.cost_usd or 0.0
                meter.unpriced_calls += judged.calls if judged.cost_usd is None else 0
        if not attempt.stored:
            self._add_simulator(attempt.simulator_cost_usd)

    def absorb(self, other: "Overhead") -> None:
        for name, meter in other.judges.items():
            self.judges[name] += meter
        self._add_simulator(other.simulator_usd)

    @property
    def priced_usd(self) -> float:
        return sum(meter.priced_usd for meter in self.judges.values()) + (self.simulator_usd or 0)

    def _add_simulator(self, cost: float | None) -> None:
        if cost is not None:
            self.simulator_usd = (self.simulator_usd or 0.0) + cost
