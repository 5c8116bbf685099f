"""How a suite says what a candidate must show, and how a baseline from git is built."""

from typing import Annotated, Literal

from msgspec import Meta

from shiphold.suite.schema.fields import Argv, Natural, Positive, Quantity, Share, Strict, Text

Increase = Annotated[float, Meta(gt=-1, le=1e6)]
Budgets = dict[str, Annotated[dict[str, Annotated[float, Meta(ge=0)]], Meta(min_length=1)]]
"""For each category, or for `all`: the worst value that each metric may have."""


class MetricRule(Strict, frozen=True):
    """Bounds on a built-in metric, the rate of a check, or a score."""

    name: Text
    min: float | None = None
    max: float | None = None
    max_drop: Annotated[float, Meta(ge=0)] | None = None
    higher_is_better: bool | None = None

    def __post_init__(self) -> None:
        if self.min is None and self.max is None and self.max_drop is None:
            raise ValueError("give `min`, `max` or `max_drop`; without them any value passes")
        if self.min is not None and self.max is not None and self.max < self.min:
            raise ValueError("`max` is below `min`")


class Accepted(Strict, frozen=True):
    """A regression that is intended."""

    case: Text | int
    reason: Text


class Rules(Strict, frozen=True, omit_defaults=False):
    """What a candidate must show to ship."""

    max_pass_drop: Annotated[float, Meta(gt=0, lt=1)] = 0.05
    tolerated_drop: Share = 0.0
    case_regression: Annotated[float, Meta(gt=0, le=1)] = 0.5
    max_regressed_cases: Natural = 0
    min_cases: Positive = 2
    min_finished: Share = 0.8
    max_check_errors: Share = 0.0
    claim: Literal["suite", "population"] = "suite"
    flaky: Literal["keep", "exclude"] = "keep"
    accept: tuple[Accepted, ...] = ()
    max_cost_increase: Increase | None = None
    max_tokens_increase: Increase | None = None
    max_latency_increase: Increase | None = None
    max_tool_calls_increase: Increase | None = None
    trial_caps: dict[Text, Quantity] = {}
    metrics: tuple[MetricRule, ...] = ()
    aggregate: Literal["all", "majority"] = "all"
    mode: Literal["block", "warn"] = "block"
    uncalibrated_judges: Literal["exclude", "count"] = "exclude"

    def __post_init__(self) -> None:
        if self.tolerated_drop >= self.max_pass_drop:
            raise ValueError("`tolerated_drop` must be below `max_pass_drop`")


class Against(Strict, frozen=True):
    """`share` names files to take from the working tree, and `python` what `setup` has made.

    Paths start at the baseline's copy of the suite's folder, where `setup` runs.
    """

    share: tuple[Text, ...] = ()
    setup: Argv | None = None
    python: Text | None = None
