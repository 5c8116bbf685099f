"""Whether real gates end as `shiphold plan` says: 60 cases and 400 calls, on simulated agents.

Run it as `python -m benchmarks.planning [GATES]`.
"""

import json
import sys
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import shiphold
from benchmarks.verdicts.suites import flat, golden, noisy
from shiphold.planning.model import Plan

CASES, CALLS = 60, 400
SUITES = {
    "noisy": noisy(CASES),
    "golden": golden(CASES),
    "all pass": flat(CASES, 1),
    "all at 0.5": flat(CASES, 0.5),
}
GATES_A_PLAN = 10
"""Each earlier run is a sample of its own, so the plan is made afresh after this many gates."""

_AGENT = """
import random

import shiphold


async def answer(chance):
    trial = shiphold.current_trial()
    dice = random.Random(f"{trial.params['seed']}/{trial.variant}/{trial.case}/{trial.trial}")
    return dice.random() < chance
"""


@dataclass(frozen=True)
class Gated:
    margin: float
    predicted_ship: float
    predicted_calls: float
    shipped: bool
    calls: int


def measure(chances: np.ndarray, gates: int, *, earlier_run: bool, scale: float = 1) -> list[Gated]:
    """Gates of an unchanged agent, at `scale` times the margin that the plan recommends."""
    with TemporaryDirectory() as folder, chdir(folder):
        Path("dice_agent.py").write_text(_AGENT)
        return list(_gates(chances, gates, earlier_run, scale))


def _gates(chances: np.ndarray, gates: int, earlier_run: bool, scale: float) -> Iterator[Gated]:
    for gate in range(gates):
        if gate == 0 or (earlier_run and gate % GATES_A_PLAN == 0):
            plan = _plan(chances, f"earlier-{gate}", earlier_run)
        said = plan.at_recommended_margin
        suite = _write(chances, f"gate-{gate}", said.margin * scale)
        card = shiphold.gate(suite, out=f"gate-{gate}", max_agent_calls=CALLS)
        predicted = said.ship, said.agent_calls.typical
        yield Gated(said.margin, *predicted, card.verdict == "ship", card.agent_calls)


def _plan(chances: np.ndarray, seed: str, earlier_run: bool) -> Plan:
    suite = _write(chances, seed, 0.05)
    if earlier_run:
        shiphold.run(suite, out=seed, variant="baseline", repeats=2)
    return shiphold.plan(suite, sources=[seed] if earlier_run else [], max_agent_calls=CALLS)


def _write(chances: np.ndarray, seed: str, margin: float) -> Path:
    suite = {
        "agent": {"python": "dice_agent:answer"},
        "variants": [{"name": name, "params": {"seed": seed}} for name in ("baseline", "same")],
        "gate": {"max_pass_drop": margin},
        "cases": [{"id": i, "input": p, "expect": True} for i, p in enumerate(chances.tolist())],
    }
    path = Path("suite.yaml")
    path.write_text(json.dumps(suite))
    return path


def _row(name: str, chances: np.ndarray, gates: int, earlier_run: bool) -> list[str]:
    found = measure(chances, gates, earlier_run=earlier_run)
    narrower = measure(chances, gates // 4, earlier_run=earlier_run, scale=2 / 3)
    margins = sorted({each.margin for each in found})
    return [
        name,
        "2 repeats" if earlier_run else "none",
        "–".join(dict.fromkeys(f"{margin:.2f}" for margin in (margins[0], margins[-1]))),
        f"{np.mean([each.predicted_ship for each in found]):.0%}",
        f"{np.mean([each.shipped for each in found]):.0%}",
        f"{np.median([each.predicted_calls for each in found]):.0f}",
        f"{np.median([each.calls for each in found]):.0f}",
        f"{np.mean([each.shipped for each in narrower]):.0%}",
    ]


def main(gates: int = 150) -> None:
    header = ["Suite", "Earlier run", "Margin", "Ships, planned", "Ships, real"]
    header += ["Calls, planned", "Calls, real", "Ships at ⅔ of the margin"]
    print(f"| {' | '.join(header)} |\n|{' --- |' * len(header)}")
    for earlier_run in (False, True):
        for name, chances in SUITES.items():
            print(f"| {' | '.join(_row(name, chances, gates, earlier_run))} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
