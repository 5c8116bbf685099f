"""Each metric's interval against its margin, and the split against the plan."""

from shiphold.online.rollout.analysis.results import MetricResult, Split, Standing
from shiphold.online.rollout.evidence.samples import Sample, Samples
from shiphold.online.rollout.schema import Metric
from shiphold.stats.msprt import Arm, reach_below
from shiphold.stats.types import Estimate

FALSE_ADVANCES = 0.025
SPLIT_TOLERANCE = 0.02
"""As a part of the smaller arm. Enough traffic would otherwise flag a few slow clients."""
_MOST_CLIPPED = 0.05
_LEAST_COUNTED = 0.9
_STALE = "its instrument repeats values from before this step. Record it with a histogram"


def weigh(
    metric: Metric, samples: Samples, *, share: float, alpha: float, seen: int, needed: bool
) -> MetricResult:
    """`share` is the candidate's planned one, and `seen` the most units that any metric has."""
    sign = 1 if metric.better == "higher" else -1
    used = compared(metric, samples)
    gap = _gap(metric, used, seen)
    if gap and samples.stale:
        gap = _STALE
    change = _change(metric, [*filter(None, used)], share, alpha) if all(used) else Estimate()
    standing = _standing(change, sign, metric.margin)
    return MetricResult(
        metric=metric.metric,
        source=metric.origin,
        better=metric.better,
        limit=-sign * metric.margin,
        samples=samples,
        change=change,
        standing="unmeasured" if gap and standing != "breached" else standing,
        gap=gap,
        needed=needed,
    )


def compared(metric: Metric, samples: Samples) -> list[Sample | None]:
    paired = metric.origin == "eval"
    return [samples.difference] if paired else [samples.candidate, samples.baseline]


def _gap(metric: Metric, used: list[Sample | None], seen: int) -> str | None:
    found = [*filter(None, used)]
    if not found:
        return f"nothing has arrived from the source `{metric.origin}` in this step"
    if len(found) < len(used):
        return f"the {'baseline' if used[0] else 'candidate'} has no measurements in this step"
    if any(sample.clipped > _MOST_CLIPPED * sample.units for sample in found):
        return f"over {_MOST_CLIPPED:.0%} of the values lie outside `min` and `max`. Widen them"
    units, counters = sum(s.units for s in found), sum(s.counters for s in found)
    if 0 < counters < units:
        return "it arrives both as a counter and as another instrument. Give each its own name"
    if 0 < counters < _LEAST_COUNTED * seen:
        return (
            f"this counter has {units:,} of {seen:,} units. Add 0 where there is nothing to count"
        )
    return None


def _change(metric: Metric, used: list[Sample], share: float, alpha: float) -> Estimate:
    span, prior = metric.max - metric.min, metric.prior or metric.margin
    if len(used) == 1:
        value, span = used[0].mean, 2 * span
        arms = [_arm(used[0], -span / 2, span, prior)]
    else:
        value = used[0].mean - used[1].mean
        # The smaller arm holds most of the doubt, so it is given most of the prior's effect.
        candidate = _arm(used[0], metric.min, span, prior * (1 - share))
        arms = [candidate, _arm(used[1], metric.min, span, prior * share).mirrored()]
    # Ville's inequality covers new units. A value that changes is a further chance to be wrong.
    revisions = sum(s.measurements for s in used) / sum(s.units for s in used)
    below, above = (FALSE_ADVANCES, alpha) if metric.better == "higher" else (alpha, FALSE_ADVANCES)
    return _interval(value, span, arms, below / revisions, above / revisions)


def _arm(sample: Sample, least: float, span: float, prior: float) -> Arm:
    mean = min(max((sample.mean - least) / span, 0), 1)
    variance = min(max(sample.variance / span**2, 0), mean * (1 - mean))
    return Arm(sample.units, mean, variance, prior / span)


def _interval(value: float, span: float, arms: list[Arm], below: float, above: float) -> Estimate:
    down, up = reach_below(arms, below), reach_below([arm.mirrored() for arm in arms], above)
    return Estimate(value, value - span * down, value + span * up)


def _standing(change: Estimate, sign: int, margin: float) -> Standing:
    if change.value is None or change.low is None or change.high is None:
        return "unmeasured"
    worst, best = sorted((sign * change.low, sign * change.high))
    if best < 0 and sign * change.value < -margin:
        return "breached"
    return "within" if worst > -margin else "open"


def units_in(samples: Samples) -> int:
    return sum(arm.units for arm in (samples.baseline, samples.candidate) if arm)


def check_split(metric: str, samples: Samples, *, share: float, alpha: float) -> Split:
    if not (units := units_in(samples)):
        return Split(metric, share, Estimate(), False)
    seen = (samples.candidate.units if samples.candidate else 0) / units
    smaller = min(share, 1 - share)
    arm = Arm(units, seen, seen * (1 - seen), smaller / 4)
    found, slack = _interval(seen, 1, [arm], alpha / 2, alpha / 2), SPLIT_TOLERANCE * smaller
    fits = (found.low or 0) - slack <= share <= (found.high or 0) + slack
    return Split(metric, share, found, broken=not fits)
