"""Repeats a scenario and counts the verdicts."""

from dataclasses import dataclass

import numpy as np

from benchmarks.verdicts.simulation import Scenario, simulate
from shiphold.stats.types import Estimate


@dataclass(frozen=True)
class Rates:
    """Shares of the runs in which any candidate got the verdict, and the mean agent calls."""

    ship: float
    block: float
    calls: float
    covered: float
    """The share of intervals that hold the true change, or under a judge the true pass rate."""


def measure(scenario: Scenario, runs: int, seed: int = 0) -> Rates:
    rng = np.random.default_rng(seed)
    accepted = [int(each.case) for each in scenario.rules.accept]
    truth = np.delete(scenario.candidates[0].success - scenario.baseline.success, accepted).mean()
    rows = []
    for _ in range(runs):
        card = simulate(scenario, rng)
        verdicts, delta = {each.verdict for each in card.comparisons}, card.comparisons[0].delta
        covered = _holds(delta, truth)
        if scenario.judge:
            corrected = card.variants["c0"].corrected_pass_rate or Estimate()
            covered = _holds(corrected, scenario.candidates[0].success.mean())
        rows.append(("ship" in verdicts, "block" in verdicts, card.agent_calls, covered))
    return Rates(*np.mean(rows, axis=0).tolist())


def _holds(interval: Estimate, truth: float) -> bool:
    return interval.low is None or interval.low - 1e-12 <= truth <= interval.high + 1e-12
