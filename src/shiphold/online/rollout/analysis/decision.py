"""Wait, advance or breach."""

import math
from collections.abc import Iterator
from datetime import datetime, timedelta

from shiphold.online.rollout.analysis.intervals import check_split, compared, units_in, weigh
from shiphold.online.rollout.analysis.results import Analysis, Decision, MetricResult, Reason, Split
from shiphold.online.rollout.evidence.samples import Evidence, Question, Samples
from shiphold.online.rollout.offline import offline_problem
from shiphold.online.rollout.plan import Rollout
from shiphold.online.rollout.schema import Metric, Source, Step, duration
from shiphold.stats.types import Estimate
from shiphold.wording import count, percent

FALSE_ROLLBACKS = 0.05
_SPLITS_PART = 0.1
NAMED_SHARE = 0.01
"""Tunes the test for a ring of named users, whose share nobody plans. Any value is valid."""


def analyze(
    rollout: Rollout, step: Step, began: datetime, now: datetime, evidence: Evidence
) -> Analysis:
    """Only what was measured since `began` counts: pooling unlike splits would mislead."""
    exposure, tables = rollout.exposure(step), rollout.settings.evidence.collector
    # Named users were chosen and not drawn, so they would bias a random comparison.
    left_out = exposure.users if exposure.percent else ()
    samples = {
        metric: evidence(
            Question(rollout.name, metric, began, now, left_out, tables.get(metric.origin))
        )
        for metric in watched(rollout, step)
    }
    return decide(rollout, step, began, now, samples, offline_problem(rollout))


def watched(rollout: Rollout, step: Step) -> list[Metric]:
    return [each for each in rollout.metrics if step.kind != "shadow" or each.origin == "eval"]


def decide(
    rollout: Rollout,
    step: Step,
    began: datetime,
    now: datetime,
    samples: dict[Metric, Samples],
    offline: str | None,
) -> Analysis:
    share = rollout.exposure(step).percent / 100
    alpha = FALSE_ROLLBACKS / sum(len(watched(rollout, each)) for each in rollout.settings.steps)
    live = {metric.metric: found for metric, found in samples.items() if metric.origin == "gateway"}
    results = [
        weigh(
            metric,
            found,
            share=share or NAMED_SHARE,
            alpha=alpha * (1 - _SPLITS_PART),
            seen=max(map(units_in, live.values()), default=0),
            needed=_is_needed(rollout, step, metric),
        )
        for metric, found in samples.items()
    ]
    splits = [
        check_split(name, found, share=share, alpha=alpha * _SPLITS_PART)
        for name, found in live.items()
        if share
    ]
    named = 0 if share else len(rollout.exposure(step).users)
    waits = [*_unmet(step, now - began, offline), *_unsettled(step, named, [*samples], results)]
    return Analysis(
        rollout=rollout.name,
        step=step.name,
        began=began,
        at=now,
        metrics=results,
        splits=splits,
        decision=_breach(results, splits) or _progress(step, results, waits),
    )


def _is_needed(rollout: Rollout, step: Step, metric: Metric) -> bool:
    """Grades that a shadow step has settled may still object later, and need not keep coming."""
    was_shadowed = step.kind != "shadow" and rollout.settings.steps[0].kind == "shadow"
    return metric.origin == "gateway" or not was_shadowed


def _breach(results: list[MetricResult], splits: list[Split]) -> Decision | None:
    breached = [result for result in results if result.standing == "breached"]
    broken = [split for split in splits if split.broken]
    reasons = [Reason("metric", f"{each.metric} is worse: {_said(each)}") for each in breached]
    reasons += [Reason("split", _mismatch(split)) for split in broken]
    is_live = broken or any(result.source == "gateway" for result in breached)
    return Decision("breach", reasons, "gateway" if is_live else "eval") if reasons else None


def _progress(step: Step, results: list[MetricResult], waits: list[Reason]) -> Decision:
    if waits:
        return Decision("wait", waits)
    source: Source = "eval" if step.kind == "shadow" else "gateway"
    shown = (each for each in results if each.needed)
    return Decision("advance", [*map(_passed, shown)], source)


def _passed(result: MetricResult) -> Reason:
    if result.standing == "within":
        return Reason("within", f"{result.metric} is no worse: {_said(result)}")
    said = "did not breach for the named users, who cannot show that it is no worse"
    return Reason("open", f"{result.metric} {said}: {_said(result)}")


def _unmet(step: Step, age: timedelta, offline: str | None) -> Iterator[Reason]:
    if offline:
        yield Reason("offline", offline)
    if age < duration(step.bake):
        so_far = timedelta(seconds=max(0, int(age.total_seconds())))
        yield Reason("bake", f"the step has baked for {so_far} of {step.bake}")


def _unsettled(
    step: Step, named: int, metrics: list[Metric], results: list[MetricResult]
) -> Iterator[Reason]:
    """A ring of `named` users alone only tries the candidate out. A later step must settle it."""
    for metric, result in zip(metrics, results, strict=True):
        fewest = min(arm.units if arm else 0 for arm in compared(metric, result.samples))
        is_tryout = named and metric.origin == "gateway"
        least = min(step.min_samples, math.ceil(named / 2)) if is_tryout else step.min_samples
        if not result.needed:
            continue
        if result.gap:
            yield Reason("unmeasured", f"{result.metric} is unmeasured: {result.gap}")
        elif fewest < least:
            lack = f"{count(fewest, 'unit')} on a variant, and needs {least:,}"
            yield Reason("samples", f"{result.metric} has {lack}")
        elif result.standing != "within" and not is_tryout:
            yield Reason("open", f"{result.metric} may still be worse: {_said(result)}")


def _said(result: MetricResult) -> str:
    return f"{interval(result.change)} against a margin of {signed(result.limit)}"


def interval(change: Estimate) -> str:
    return f"{signed(change.value)} ({signed(change.low)} to {signed(change.high)})"


def signed(number: float | None) -> str:
    spec = "+,.0f" if abs(number or 0) >= 100 else "+.3g"
    return f"{number or 0:{spec}}".replace("-", "−")


def _mismatch(split: Split) -> str:
    return (
        f"the candidate has {percent(split.share.value or 0)} of the units that report "
        f"{split.metric}, where {percent(split.expected)} are assigned to it. "
        "Either the assignment is wrong, or one variant loses measurements"
    )
