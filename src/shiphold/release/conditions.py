"""Absolute conditions such as `rmse < 5`, as bounds, and bounds on figures that have no trials."""

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

from msgspec import Struct

from shiphold.errors import InputError
from shiphold.gating.existing.sources import open_source
from shiphold.records.audit_entry import Figures, Objection
from shiphold.records.manifest import Policy
from shiphold.scorecard.bounds import Bound, Kind, bounds_of
from shiphold.scorecard.views import views_of
from shiphold.scorecard.weighing.rulings import rule_on
from shiphold.suite.policy import HIGHER_IS_BETTER
from shiphold.suite.schema.fields import CONDITION, PATTERN_HINTS
from shiphold.suite.schema.policy import MetricRule, Rules
from shiphold.wording import quantity

_ASKS = {
    "min": "its floor of {}",
    "max": "its ceiling of {}",
    "max_drop": "its allowed drop of {}",
    "max_increase": "its allowed relative increase of {}",
}


class Condition(Struct, frozen=True):
    text: str
    bound: Bound
    is_strict: bool

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (parts := re.match(CONDITION, text)) or not math.isfinite(float(parts[3])):
            raise InputError(f"`{text}` must be {PATTERN_HINTS[CONDITION]}")
        metric, sign, line = parts.groups()
        kind: Kind = "max" if sign[0] == "<" else "min"
        return cls(
            f"{metric} {sign} {line}", Bound("metric", metric, kind, float(line)), "=" not in sign
        )

    def implies(self, other: Self) -> bool:
        mine, theirs = self.bound, other.bound
        is_alike = (mine.metric, mine.kind) == (theirs.metric, theirs.kind)
        return is_alike and (theirs.room(mine.line), self.is_strict) >= (0, other.is_strict)

    def objections(self, now: Figures) -> Iterator[Objection]:
        return _against(self.bound, f"`{self.text}`", now, {}, self.is_strict)


def figures_of(
    source: Path, variant: str, conditions: Sequence[Condition], policy: Policy
) -> Figures:
    """The metrics that the conditions name. None where the scorecard would call one unmeasured."""
    if not (bounds := [each.bound for each in conditions]):
        return {}
    rules = (
        MetricRule(b.metric, *((b.line, None) if b.kind == "min" else (None, b.line)))
        for b in bounds
    )
    gate = Rules(metrics=tuple(rules), uncalibrated_judges=policy.gate.uncalibrated_judges)
    subject = views_of(open_source([source], Policy(gate)).subject).headline
    column = subject.table.variants[variant]
    rulings = rule_on(subject, subject.headline_rows(column.without_reruns(column.trials)))
    unknown = {each.bound.metric for each in rulings if each.standing == "unmeasured"}
    return {r.bound.metric: None if r.bound.metric in unknown else r.value.value for r in rulings}


def no_worse(conditions: Sequence[Condition], policy: Policy) -> list[Bound]:
    """A score that is worth a condition may not get worse, unless the policy says by how much."""
    ruled = {*HIGHER_IS_BETTER, *(b.metric for b in bounds_of(policy) if not b.is_absolute)}
    sides = {(c.bound.metric, c.bound.kind == "min") for c in conditions}
    return [
        Bound("metric", metric, "max_drop", 0.0, higher_is_better=higher)
        for metric, higher in sorted(sides)
        if metric not in ruled and (metric, not higher) not in sides
    ]


def objections_to(bound: Bound, now: Figures, was: Figures) -> Iterator[Objection]:
    return _against(bound, _ASKS[bound.kind].format(f"{bound.line:g}"), now, was, False)


def _against(
    bound: Bound, asks: str, now: Figures, was: Figures, is_strict: bool
) -> Iterator[Objection]:
    metric = bound.metric
    value, before = now.get(metric), 0.0 if bound.is_absolute else was.get(metric)
    if value is None or before is None or bound.category:
        whose = "this version" if value is None or bound.category else "the incumbent"
        message = f"{metric} is not known for {whose}, so {asks} cannot be checked"
        yield Objection("unmeasured", "metric_missing", message, "have it reported", metric)
    elif (room := bound.room(value, before)) < 0 or (is_strict and room == 0):
        moved = "is" if bound.is_absolute else f"went from {quantity(metric, before)} to"
        message = f"{metric} {moved} {quantity(metric, value)}, which fails {asks}"
        step = f"if that is meant, give {metric} a `max_drop` in `gate.metrics`"
        is_implied = bound.kind == "max_drop" and not bound.line
        yield Objection(
            "block", "metric_failed", message, step if is_implied else None, metric, value
        )
