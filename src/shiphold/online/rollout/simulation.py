"""A rollout on simulated traffic, through the code that decides a real one.

Units are drawn as counts of a few values, so any volume is quick.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from statistics import median

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from shiphold.errors import InputError
from shiphold.online.rollout.analysis.decision import NAMED_SHARE, decide, watched
from shiphold.online.rollout.analysis.results import Analysis
from shiphold.online.rollout.evidence.samples import Sample, Samples
from shiphold.online.rollout.plan import Rollout
from shiphold.online.rollout.report import Report, report
from shiphold.online.rollout.schema import Metric, Step, duration
from shiphold.stats.types import Counts, Floats
from shiphold.wording import suggest

START = datetime(2000, 1, 1, tzinfo=UTC)
PATIENCE = timedelta(days=14)
"""How long a step is followed beyond its bake time."""
_FIRST_LOOK, _LOOK_GROWTH = timedelta(minutes=5), 1.15
_GRADED_APART = 0.2
"""The share of sessions in which a judge scores the two sides differently."""
_NORMAL = np.linspace(-3, 3, 25)
_CHANCES = np.exp(-(_NORMAL**2) / 2) / np.exp(-(_NORMAL**2) / 2).sum()
_LOG_NORMAL = np.exp(0.8 * _NORMAL) / (np.exp(0.8 * _NORMAL) @ _CHANCES)


class Traffic(Struct, frozen=True):
    """Each metric's true mean on the baseline, and the candidate's change to it."""

    units_per_hour: int
    means: dict[str, float]
    changes: dict[str, float]

    def added(
        self, old: Samples, metric: Metric, rest: int, exposed: int, random: np.random.Generator
    ) -> Samples:
        """The samples after so many more units on the baseline and on the candidate."""
        mean, change = self.means[metric.metric], self.changes[metric.metric]
        if metric.origin == "eval":
            drawn = _differences(metric, change, rest + exposed, random)
            return Samples(difference=_joined(old.difference, *drawn))
        return Samples(
            _joined(old.baseline, *_values(metric, mean, rest, random)),
            _joined(old.candidate, *_values(metric, mean + change, exposed, random)),
        )


def traffic_for(
    rollout: Rollout, units_per_hour: int, means: Mapping[str, float], changes: Mapping[str, float]
) -> Traffic:
    known = {metric.metric: metric for metric in rollout.metrics}
    if unknown := [name for name in (*means, *changes) if name not in known]:
        raise InputError(f"there is no metric `{unknown[0]}`. {suggest(unknown[0], known)}")
    means = {name: means.get(name, _usual_mean(metric)) for name, metric in known.items()}
    changes = {name: changes.get(name, 0.0) for name in known}
    for name, metric in known.items():
        if not all(metric.min <= means[name] + add <= metric.max for add in (0, changes[name])):
            bounds = f"{metric.min:g} to {metric.max:g}"
            raise InputError(f"`{name}` would leave its range, {bounds}. Set --mean or --change")
    return Traffic(units_per_hour, means, changes)


def _usual_mean(metric: Metric) -> float:
    return metric.min + (metric.max - metric.min) * (0.8 if metric.better == "higher" else 0.05)


def _values(
    metric: Metric, mean: float, units: int, random: np.random.Generator
) -> tuple[Floats, Counts]:
    """A range of 1 is taken for a rate. Any other has a long tail, toward its further end."""
    above, below = mean - metric.min, metric.max - mean
    if metric.max - metric.min == 1:
        return np.array([metric.min, metric.max]), random.multinomial(units, [below, above])
    spread = min(above, below, max(above, below) / _LOG_NORMAL[-1]) * (1 if above < below else -1)
    return mean + spread * (_LOG_NORMAL - 1), random.multinomial(units, _CHANCES)


def _differences(
    metric: Metric, change: float, units: int, random: np.random.Generator
) -> tuple[Floats, Counts]:
    span = metric.max - metric.min
    lead = change / span
    apart = max(_GRADED_APART, abs(lead))
    chances = [(apart + lead) / 2, (apart - lead) / 2, 1 - apart]
    return np.array([span, -span, 0]), random.multinomial(units, chances)


def _joined(old: Sample | None, values: Floats, counts: Counts) -> Sample | None:
    old = old or Sample(0, 0, 0, 0)
    if not (units := old.units + int(counts.sum())):
        return None
    mean = (old.units * old.mean + float(values @ counts)) / units
    squares = old.units * (old.variance + (old.mean - mean) ** 2) + (values - mean) ** 2 @ counts
    return Sample(units, mean, float(squares) / units, units)


class Ending(Struct, frozen=True):
    outcome: str
    step: str
    runs: int
    median_hours: float


class Rehearsal(Struct, frozen=True, kw_only=True):
    schema: str = "shiphold/rehearsal@1"
    traffic: Traffic
    runs: int
    endings: list[Ending]
    if_worse: list[Ending]
    """With the primary metric two margins worse. Empty if any change was asked for."""
    first_run: Report


def rehearse(rollout: Rollout, traffic: Traffic, runs: int, seed: int) -> Rehearsal:
    random = np.random.default_rng(seed)
    first = [*play(rollout, traffic, random)]

    def lasts(given: Traffic, count: int) -> list[Analysis]:
        return [[*play(rollout, given, random)][-1] for _ in range(count)]

    worse = _worse(rollout.settings.primary, traffic)
    return Rehearsal(
        traffic=traffic,
        runs=runs,
        endings=_endings([first[-1], *lasts(traffic, runs - 1)]),
        if_worse=_endings(lasts(worse, runs)) if worse else [],
        first_run=report(rollout, first[-1], first, "running"),
    )


def _worse(primary: Metric, traffic: Traffic) -> Traffic | None:
    change = 2 * primary.margin * (-1 if primary.better == "higher" else 1)
    is_possible = primary.min <= traffic.means[primary.metric] + change <= primary.max
    if any(traffic.changes.values()) or not is_possible:
        return None
    return replace(traffic, changes=traffic.changes | {primary.metric: change})


def _endings(lasts: list[Analysis]) -> list[Ending]:
    return [
        Ending(
            *kind, n, median((a.at - START) / timedelta(hours=1) for a in lasts if _kind(a) == kind)
        )
        for kind, n in Counter(map(_kind, lasts)).most_common()
    ]


def _kind(last: Analysis) -> tuple[str, str]:
    outcomes = {"advance": "complete", "breach": "rolled back", "wait": "undecided"}
    return outcomes[last.decision.action], last.step


def play(rollout: Rollout, traffic: Traffic, random: np.random.Generator) -> Iterator[Analysis]:
    """Every pull request is merged at once, and the offline verdict is ship."""
    began = START
    for step in rollout.settings.steps:
        for analysis in _play_step(rollout, step, began, traffic, random):
            yield analysis
            if analysis.decision.action != "wait":
                break
        if analysis.decision.action != "advance":
            return
        began = analysis.at


def _play_step(
    rollout: Rollout, step: Step, began: datetime, traffic: Traffic, random: np.random.Generator
) -> Iterator[Analysis]:
    exposure, before = rollout.exposure(step), timedelta(0)
    samples = dict.fromkeys(watched(rollout, step), Samples())
    room = math.inf if exposure.percent else len(exposure.users)
    for age in _ages(duration(step.bake)):
        units = random.poisson(traffic.units_per_hour * ((age - before) / timedelta(hours=1)))
        exposed = int(min(random.binomial(units, exposure.percent / 100 or NAMED_SHARE), room))
        room, before = room - exposed, age
        for metric, old in samples.items():
            samples[metric] = traffic.added(old, metric, units - exposed, exposed, random)
        yield decide(rollout, step, began, began + age, samples, None)


def _ages(bake: timedelta) -> list[timedelta]:
    looks = math.ceil(math.log((bake + PATIENCE) / _FIRST_LOOK, _LOOK_GROWTH))
    return sorted({bake, bake + PATIENCE, *(_FIRST_LOOK * _LOOK_GROWTH**n for n in range(looks))})
