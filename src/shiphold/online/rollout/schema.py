"""The rollout file."""

import re
from collections import Counter
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from shiphold.formats.documents import Document, open_document
from shiphold.suite.convert import convert
from shiphold.suite.schema.fields import Positive, Quantity, Strict, Text, Url, VariableName
from shiphold.wording import suggest

Source = Literal["gateway", "eval"]
Number = Annotated[float, Meta(ge=-1e12, le=1e12)]
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_GRADES = "shiphold.eval."
_NEVER_TEXT: dict[object, str] = {
    **dict.fromkeys(("percent", "holdout"), "must be a number. Write 10 for 10%"),
    **dict.fromkeys(("gateway", "eval", "password", "key"), "takes a mapping, as in {env: NAME}"),
    "margin": "must be a number in the metric's own unit, such as 200 for 200 ms",
}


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
        return self.source or ("eval" if self.metric.startswith(_GRADES) else "gateway")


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
    settle: Text = "30s"

    def __post_init__(self) -> None:
        duration(self.settle)
        if not timedelta(0) < 2 * duration(self.every) <= duration(self.lifetime):
            raise ValueError("`every` must be above 0, and at most half of `lifetime`")


class RolloutFile(Strict, frozen=True, kw_only=True):
    version: Annotated[int, Meta(ge=1, le=1)]
    rollout: Text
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


class Exposure(Struct, frozen=True):
    """Who gets the candidate: these users, and this percentage of all others."""

    users: tuple[str, ...] = ()
    percent: float = 0


class Rollout(Struct, frozen=True):
    path: Path
    settings: RolloutFile

    @property
    def name(self) -> str:
        return self.settings.rollout

    @property
    def metrics(self) -> list[Metric]:
        return [self.settings.primary, *self.settings.guardrails]

    @property
    def step(self) -> Step:
        """The step that the file is at."""
        steps = self.settings.steps
        return next((step for step in steps if step.name == self.settings.step), steps[0])

    def after(self, step: Step) -> Step | None:
        steps = self.settings.steps
        return next(iter(steps[steps.index(step) + 1 :]), None)

    def exposure(self, step: Step) -> Exposure:
        users: list[str] = []
        for ring in self.settings.rings:
            users += ring.users
            if ring.name == step.ring:
                return Exposure(tuple(users), min(ring.percent, 100 - (step.holdout or 0)))
        return Exposure()

    def beside(self, path: str) -> Path:
        """Paths in the file start at its folder."""
        return self.path.parent / Path(path).expanduser()


def load_rollout(path: Path) -> Rollout:
    return rollout_of(open_document(path))


def rollout_of(document: Document) -> Rollout:
    _vet_text(document, document.value)
    rollout = Rollout(document.path, convert(document, RolloutFile))
    _vet_names(document, rollout)
    for place, step in enumerate(rollout.settings.steps):
        if problem := _problem(rollout, step, rollout.settings.steps[:place]):
            raise document.refuse(problem, "steps", place)
    return rollout


def _vet_text(document: Document, value: object, *steps: str | int) -> None:
    """The usual message would ask for 0.1 in place of 10%, and would repeat a pasted secret."""
    if isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(part, str) and key in _NEVER_TEXT:
                raise document.refuse(f"`{key}` {_NEVER_TEXT[key]}", *steps, key)
            _vet_text(document, part, *steps, key)


def _vet_names(document: Document, rollout: Rollout) -> None:
    written = rollout.settings
    names = {
        "rings": [ring.name for ring in written.rings],
        "steps": [step.name for step in written.steps],
        "guardrails": [metric.metric for metric in rollout.metrics],
    }
    for key, given in names.items():
        if twice := [name for name, uses in Counter(given).items() if uses > 1]:
            raise document.refuse(f"`{twice[0]}` is there twice. Rename or remove one", key)
    if written.step and written.step not in names["steps"]:
        advice = suggest(written.step, names["steps"])
        raise document.refuse(f"there is no step `{written.step}`. {advice}", "step")


def _problem(rollout: Rollout, step: Step, earlier: list[Step]) -> str | None:
    sources = {metric.origin for metric in rollout.metrics}
    rings = [ring.name for ring in rollout.settings.rings]
    percent = rollout.exposure(step).percent
    if step.ring and step.ring not in rings:
        return f"there is no ring `{step.ring}`. {suggest(step.ring, rings)}"
    if step.kind == "shadow" and "eval" not in sources:
        return f"a shadow step is judged on grades. Add the metric `{_GRADES}judge_score`"
    if step.kind == "shadow" and not rollout.after(step):
        return "grades cannot promote a candidate. Add a canary step after this one"
    if step.kind != "shadow" and "gateway" not in sources:
        return "grades cannot promote a candidate. Add a metric that the gateway measures"
    if not percent and not rollout.after(step):
        return "named users cannot promote a candidate. Add a step whose ring has a `percent`"
    if percent == 100:
        return "nobody is left on the baseline to compare with. Use `kind: holdout`, `holdout: 5`"
    if any(rollout.exposure(before).percent > percent for before in earlier):
        return "this step reaches fewer users than one before it. Put the steps in rising order"
    return None
