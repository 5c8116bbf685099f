"""A rollout file once it is read: its steps, whom each exposes, and the checks across keys."""

import os
from pathlib import Path

from msgspec import Struct

from shiphold.errors import InputError
from shiphold.formats.documents import Document, open_document
from shiphold.formats.text import read_text
from shiphold.online.rollout.schema import GRADES, Metric, RolloutFile, Secret, Step
from shiphold.suite.convert import convert

_NEVER_TEXT: dict[object, str] = {
    **dict.fromkeys(("percent", "holdout"), "must be a number. Write 10 for 10%"),
    **dict.fromkeys(("gateway", "eval", "password", "key"), "takes a mapping, as in {env: NAME}"),
    "margin": "must be a number in the metric's own unit, such as 200 for 200 ms",
}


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
        return self.path.parent / os.path.expanduser(path)  # noqa: PTH111 (Path's raises on ~typo)

    def secret(self, kept: Secret, key: str) -> str:
        """The error names only the `key`, since the secret may have been pasted as its place."""
        try:
            text = read_text(self.beside(kept.file)) if kept.file else os.getenv(kept.env or "", "")
        except InputError:
            text = ""
        if not text.strip():
            place = "file that is missing, unreadable" if kept.file else "variable that is unset"
            raise InputError(f"`{key}` names a {place} or empty. Put the secret there", self.path)
        return text.strip()


def load_rollout(path: Path) -> Rollout:
    document = open_document(path)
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
    rings, steps = [each.name for each in written.rings], [each.name for each in written.steps]
    metrics = [each.metric for each in (*written.guardrails, written.primary)]
    document.require_distinct("rings", rings, "rings")
    document.require_distinct("steps", steps, "steps")
    document.require_distinct("metrics", metrics, "guardrails")
    document.require_known("step", written.step or (), steps, "step")
    for place, step in enumerate(written.steps):
        document.require_known("ring", step.ring or (), rings, "steps", place, "ring")


def _problem(rollout: Rollout, step: Step, earlier: list[Step]) -> str | None:
    sources = {metric.origin for metric in rollout.metrics}
    percent = rollout.exposure(step).percent
    if step.kind == "shadow" and "eval" not in sources:
        return f"a shadow step is judged on grades. Add the metric `{GRADES}judge_score`"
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
