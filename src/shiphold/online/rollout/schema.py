"""The keys of a rollout file."""

import re
from datetime import timedelta
from typing import Annotated, Literal

from msgspec import Meta, field

from shiphold.suite.schema.fields import Positive, Quantity, Strict, Text, Url, VariableName

Source = Literal["gateway", "eval"]
Number = Annotated[float, Meta(ge=-1e12, le=1e12)]
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
GRADES = "shiphold.eval."


def duration(text: str) -> timedelta:
    if not (match := re.fullmatch(r"(\d{1,5}(?:\.\d+)?) ?([smhd])", text)):
        raise ValueError(f"`{text}` is no duration. Write it as 90s, 30m, 12h or 7d")
    return timedelta(seconds=float(match[1]) * _SECONDS[match[2]])


class Ring(Strict, frozen=True):
    """Who gets the candidate, besides the named users of the rings before it."""

    name: Text
    users: list[Text] = []
    percent: Annotated[float, Meta(ge=0, le=100)] = 0

    def __post_init__(self) -> None:
        if not self.users and not self.percent:
            raise ValueError("needs `users` or a `percent`")


class Step(Strict, frozen=True, kw_only=True):
    name: Text
    kind: Literal["shadow", "canary", "holdout"]
    ring: Text | None = None
    holdout: Annotated[float, Meta(gt=0, lt=100)] | None = None
    """The percentage that stays on the baseline."""
    bake: Text
    min_samples: Positive = 100

    def __post_init__(self) -> None:
        duration(self.bake)
        if self.kind == "shadow" and self.ring:
            raise ValueError("a shadow step serves nobody. Remove its `ring`")
        if self.kind != "shadow" and not self.ring:
            raise ValueError("needs a `ring`")
        if (self.kind == "holdout") != bool(self.holdout):
            raise ValueError("`kind: holdout` and a percentage such as `holdout: 5` go together")


class Metric(Strict, frozen=True, kw_only=True):
    """All numbers are in the metric's own unit. A unit's value is held between `min` and `max`."""

    metric: Text
    better: Literal["higher", "lower"]
    margin: Quantity
    min: Number = 0
    max: Number
    prior: Quantity | None = None
    """The standard deviation of the test's prior on the change. By default, the margin."""
    source: Source | None = None

    def __post_init__(self) -> None:
        if self.margin >= self.max - self.min:
            raise ValueError("`margin` must be less than the distance from `min` to `max`")

    @property
    def origin(self) -> Source:
        return self.source or ("eval" if self.metric.startswith(GRADES) else "gateway")


class Secret(Strict, frozen=True):
    """Where a secret is kept. The rollout file never holds one."""

    env: VariableName | None = None
    file: Text | None = None

    def __post_init__(self) -> None:
        if bool(self.env) == bool(self.file):
            raise ValueError("needs exactly one of `env` and `file`")


class ClickHouse(Strict, frozen=True):
    url: Url
    database: Text = "default"
    user: Text = "default"
    password: Secret | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"https?://[^/@?#]+/?", self.url):
            raise ValueError("`url` is a host and a port. Use `database`, `user` and `password`")


class CollectorTables(Strict, frozen=True):
    """What the Collector's ClickHouse exporter writes: `PREFIX_gauge`, `PREFIX_sum` and so on."""

    database: Text = "otel"
    prefix: Text = "otel_metrics"


class EvidenceSettings(Strict, frozen=True):
    tokens: dict[Source, Secret] = {}
    folder: Text = ".shiphold"
    clickhouse: ClickHouse | None = None
    collector: dict[Source, CollectorTables] = {}

    def __post_init__(self) -> None:
        if len({*self.collector.values()}) < len(self.collector):
            raise ValueError("the tables decide the source, so each source needs its own")


class ForgeSettings(Strict, frozen=True, kw_only=True):
    """Where this file is reviewed and merged."""

    url: Url
    repository: Text
    branch: Text = "main"
    path: Text
    token_env: VariableName = "GITHUB_TOKEN"


class ControlSettings(Strict, frozen=True, kw_only=True):
    forge: ForgeSettings
    key: Secret
    suite: Text | None = None
    list: Text | None = None
    every: Text = "30s"
    lifetime: Text = "10m"
    settle: Text = "2m"
    """Longer than a poll plus an OpenTelemetry SDK's usual minute between exports. What was
    measured under the step before would otherwise read as a broken split, and kill."""

    def __post_init__(self) -> None:
        duration(self.settle)
        if not timedelta(0) < 2 * duration(self.every) <= duration(self.lifetime):
            raise ValueError("`every` must be above 0, and at most half of `lifetime`")


class RolloutFile(Strict, frozen=True, kw_only=True):
    version: Annotated[int, Meta(ge=1, le=1)]
    rollout: Annotated[str, Meta(min_length=1, max_length=64)]
    offline: Text
    """The scorecard, as `shiphold gate --json` prints it, that must say ship."""
    candidate: Text | None = None
    step: Text | None = None
    status: Literal["running", "paused", "rolled_back", "complete"] = "running"
    salt: Text | None = None
    rings: Annotated[list[Ring], Meta(min_length=1)]
    steps: Annotated[list[Step], Meta(min_length=1)]
    primary: Metric
    guardrails: list[Metric] = []
    evidence: EvidenceSettings = field(default_factory=EvidenceSettings)
    control: ControlSettings | None = None
