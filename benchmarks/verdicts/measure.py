"""Repeats a scenario and counts the verdicts."""

from dataclasses import dataclass

import numpy as np

from benchmarks.verdicts.simulation import Scenario, simulate


@dataclass(frozen=True)
class Rates:
    """Shares of the runs in which any candidate got the verdict, and the mean agent calls."""

    ship: float
    block: float
    calls: float
    covered: float
    """The share of intervals that hold the true change."""


def measure(scenario: Scenario, runs: int, seed: int = 0) -> Rates:
    rng = np.random.default_rng(seed)
    accepted = [int(each.case) for each in scenario.rules.accept]
    truth = np.delete(scenario.candidates[0].success - scenario.baseline.success, accepted).mean()
    rows = []
    for _ in range(runs):
        card = simulate(scenario, rng)
        verdicts, delta = {each.verdict for each in card.comparisons}, card.comparisons[0].delta
        covered = delta.low is None or delta.low - 1e-12 <= truth <= delta.high + 1e-12
        rows.append(("ship" in verdicts, "block" in verdicts, card.agent_calls, covered))
    return Rates(*np.mean(rows, axis=0).tolist())
