"""A threshold, a limit, a budget and a metric rule are one thing: a bound on a metric."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from shiphold.records.manifest import Policy
from shiphold.suite.policy import ALL, HIGHER_IS_BETTER

Kind = Literal["min", "max", "max_drop", "max_increase"]
Source = Literal["threshold", "limit", "budget", "metric"]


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
