"""A threshold, a limit, a budget and a metric rule are one thing: a bound on a metric."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from shiphold.records.manifest import Policy
from shiphold.suite.policy import ALL, HIGHER_IS_BETTER

Kind = Literal["min", "max", "max_drop", "max_increase"]
Source = Literal["threshold", "limit", "budget", "metric"]

_ROUNDING = 1e-9


class Bound(Struct, frozen=True):
    source: Source
    metric: str
    kind: Kind
    line: float
    category: str | None = None
    higher_is_better: bool | None = None

    @property
    def is_absolute(self) -> bool:
        """Whether it is about the candidate alone."""
        return self.kind in ("min", "max")

    def room(self, value: float, before: float = 0.0) -> float:
        """How far a figure is inside the bound, with rounding errors taken as none."""
        limit = {
            "max_drop": before - self.line if self.higher_is_better else before + self.line,
            "max_increase": before * (1 + self.line),
        }.get(self.kind, self.line)
        is_floor = self.kind == "min" or (self.kind == "max_drop" and self.higher_is_better)
        room = value - limit if is_floor else limit - value
        return 0.0 if abs(room) <= _ROUNDING * max(1e-3, abs(limit)) else room


def bounds_of(policy: Policy) -> Iterator[Bound]:
    rules = policy.gate
    if policy.threshold is not None:
        yield Bound("threshold", "pass_rate", "min", policy.threshold)
    limits = {
        "cost_per_answer": rules.max_cost_increase,
        "tokens_per_answer": rules.max_tokens_increase,
        "latency_mean": rules.max_latency_increase,
        "tool_calls_per_answer": rules.max_tool_calls_increase,
    }
    yield from (
        Bound("limit", name, "max_increase", x) for name, x in limits.items() if x is not None
    )
    for category, budget in policy.budgets.items():
        for name, line in budget.items():
            kind: Kind = "min" if HIGHER_IS_BETTER[name] else "max"
            yield Bound("budget", name, kind, line, None if category == ALL else category)
    for rule in rules.metrics:
        higher = HIGHER_IS_BETTER.get(rule.name, rule.higher_is_better)
        lines: dict[Kind, float | None] = {
            "min": rule.min,
            "max": rule.max,
            "max_drop": rule.max_drop,
        }
        for kind, x in lines.items():
            if x is not None:
                yield Bound("metric", rule.name, kind, x, higher_is_better=higher)
