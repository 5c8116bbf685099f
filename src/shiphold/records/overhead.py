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

    def pay(self, calls: int, cost_usd: float | None) -> None:
        self.calls += calls
        self.priced_usd += cost_usd or 0.0
        self.unpriced_calls += calls if cost_usd is None else 0

    def __iadd__(self, other: "Meter") -> "Meter":
        self.calls += other.calls
        self.priced_usd += other.priced_usd
        self.unpriced_calls += other.unpriced_calls
        self.models |= other.models
        return self


class Overhead:
    def __init__(self) -> None:
        self.judges: defaultdict[str, Meter] = defaultdict(Meter)
        self.simulator = Meter()

    def add(self, attempt: Attempt) -> None:
        for name, judged in (attempt.judged or {}).items():
            meter = self.judges[name]
            if judged.model and judged.score is not None:
                meter.models.add(judged.model)
            if not attempt.stored:
                meter.pay(judged.calls, judged.cost_usd)
        if not attempt.stored:
            self.simulator.pay(attempt.simulator_calls, attempt.simulator_cost_usd)

    def absorb(self, other: "Overhead") -> None:
        for name, meter in other.judges.items():
            self.judges[name] += meter
        self.simulator += other.simulator

    @property
    def meters(self) -> list[Meter]:
        return [*self.judges.values(), self.simulator]

    @property
    def simulator_usd(self) -> float | None:
        return self.simulator.cost_usd if self.simulator.calls else None
