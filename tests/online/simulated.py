"""Simulated traffic, for the coverage of intervals and the false alarms of charts."""

import numpy as np

from shiphold.online.monitor.charts import charts_of
from shiphold.online.monitor.periods import Layout
from shiphold.online.monitor.series import Series
from shiphold.stats.sessions import chance_of_lead, session_mean

SHARE = (0, 1)
SESSIONS = {
    "rare steps": (lambda dice, n: dice.binomial(n, 0.005), SHARE),
    "rare sessions": (lambda dice, n: n * (dice.random(len(n)) < 0.05), SHARE),
    "half the sessions": (lambda dice, n: n * (dice.random(len(n)) < 0.5), SHARE),
    "worse when long": (lambda dice, n: dice.binomial(n, np.minimum(0.9, n / 100)), SHARE),
    "a difference": (
        lambda dice, n: dice.binomial(n, 0.05) - n * (dice.random(len(n)) < 0.03),
        (-1, 1),
    ),
    "latency": (lambda dice, n: n * dice.lognormal(6, 1, len(n)), None),
}
"""The totals of sessions of these sizes, and the ends of a step's value."""

DAYS = {
    "busy": lambda dice, days: dice.poisson(1000, days),
    "quiet": lambda dice, days: dice.poisson(20, days),
    "thin days": lambda dice, days: np.where(
        dice.random(days) < 0.25, dice.integers(1, 15, days), 400
    ),
    "growing": lambda dice, days: np.geomspace(30, 2000, days).astype(int),
}
"""The sessions of each day."""


def coverage(kind, sessions, spread, runs):
    """The sizes of sessions are lognormal, with this standard deviation of their logarithm."""
    dice, (totals_of, ends) = np.random.default_rng(1), SESSIONS[kind]

    def sample(sessions):
        sizes = np.ceil(dice.lognormal(1.5, spread, sessions)).astype(int)
        return totals_of(dice, sizes).astype(float), sizes

    truth = np.divide(*map(np.sum, sample(300_000)))
    means = (session_mean(*sample(sessions), ends) for _ in range(runs))
    return np.mean([mean.low is None or mean.low <= truth <= mean.high for mean in means])


def called_worse(sessions, spread, baseline, candidate, runs):
    """By one measure. Sessions differ in hardness, and each side has its rate of faults."""
    dice = np.random.default_rng(3)

    def is_worse():
        sizes = np.ceil(dice.lognormal(1.5, spread, sessions)).astype(int)
        hardness = dice.uniform(0, 2, sessions)
        old, new = (dice.binomial(sizes, rate * hardness) for rate in (baseline, candidate))
        return chance_of_lead(1.0 * (new - old)) <= 0.01

    return np.mean([is_worse() for _ in range(runs)])


def alarm_rate(days, wobble, runs, reference=14, watched=14, shift=None, lasts=1):
    """Days differ by `wobble` in the logarithm. `shift` multiplies a series on the last days."""
    dice, total = np.random.default_rng(2), reference + watched

    def alarms():
        day = np.repeat(np.arange(total), DAYS[days](dice, total))

        def level(name, usual):
            factors = dice.lognormal(0, wobble, total)
            factors[-lasts:] *= (shift or {}).get(name, 1)
            return usual * factors[day]

        def share(name, usual, way):
            return Series(name, "share", way, 1.0 * (dice.random(len(day)) < level(name, usual)))

        series = [
            *(share(f"{rate:.1%}", rate, "up") for rate in (0.001, 0.02, 0.05)),
            *(share(f"{rate:.1%}", rate, "both") for rate in (0.1, 0.3)),
            Series("time", "amount", "both", level("time", 900) * dice.lognormal(0, 1, len(day))),
            Series("cost", "amount", "both", level("cost", 1) * (1 + dice.pareto(1.5, len(day)))),
            Series(
                "calls",
                "count",
                "both",
                1.0 * dice.poisson(level("calls", 2) * dice.exponential(1, len(day))),
            ),
        ]
        layout = Layout(np.arange(len(day)), day, total, range(reference), range(reference, total))
        return any(chart.alarms() for chart in charts_of(series, layout))

    return np.mean([alarms() for _ in range(runs)])
