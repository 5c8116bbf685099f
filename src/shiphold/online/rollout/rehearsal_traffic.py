"""Simulated measurements. Units are drawn as counts of a few values, so any volume is quick."""

from collections.abc import Mapping

import numpy as np
from msgspec import Struct

from shiphold.errors import InputError
from shiphold.online.rollout.evidence.model import Sample, Samples
from shiphold.online.rollout.schema import Metric, Rollout
from shiphold.stats.types import Counts, Floats
from shiphold.wording import suggest

_GRADED_APART = 0.2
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
