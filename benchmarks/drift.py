"""How often drift raises its alarm on simulated agents, at the default numbers of trials.

Only the agent and the files are stood in for. Usage: python -m benchmarks.drift [SUITE]...
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.verdicts.suites import drop_on_few, flat, golden, noisy, spread_drop
from shiphold.records.audit_entry import DriftCheck, DriftPin, Entry, FrozenCase
from shiphold.records.manifest import Code, VariantInfo, now
from shiphold.release.drift.series import Series
from shiphold.stats.drift import CHECK_TRIALS, reference_rounds, rounds_for

SUITES = {
    "noisy-50": noisy(50),
    "noisy-500": noisy(500),
    "golden-20": golden(20),
    "golden-100": golden(100),
    "golden-500": golden(500),
    "3 cases at 0.9": flat(3, 0.9),
    "100 cases at 0.5": flat(100, 0.5),
    "100 cases at 0.998": flat(100, 0.998),
}
_AGENT = VariantInfo("python", None, "", "", Code(None, None, None, {}))


def pinned(chances, rng):
    rounds = reference_rounds(len(chances))
    wins = rng.binomial(rounds, chances).tolist()
    cases = {str(case): FrozenCase(None, None, won) for case, won in enumerate(wins)}
    build = {"agent": _AGENT, "timeout": 1, "hooks": "", "simulator": None}
    pin = DriftPin(
        name="", trials="", reason="", started=now(), rounds=rounds, cases=cases, **build
    )
    return Series(Entry(id="", suite="simulated", version=None, detail=pin), pin, Path())


def alarms(series, checks, rng):
    """Each check is its cases' chances, with NaN for a case that is left out."""
    for chances in checks:
        kept = ~np.isnan(chances)
        rounds = rounds_for(CHECK_TRIALS, int(kept.sum()))
        wins = tuple(np.where(kept, rng.binomial(rounds, np.nan_to_num(chances)), None).tolist())
        check = DriftCheck(name="", trials="", reference="", rounds=rounds, wins=wins)
        if series.add(series.entry, check).alarm:
            return True
    return False


def unchanged(chances, rng):
    return alarms(pinned(chances, rng), [chances] * 100, rng)


def losing_cases(chances, rng):
    """Unchanged, while every tenth check leaves out another twentieth of the cases."""
    leaves = rng.permutation(len(chances)) / len(chances)
    checks = (np.where(leaves < n // 10 / 20, np.nan, chances) for n in range(100))
    return alarms(pinned(chances, rng), checks, rng)


def ten_declines(chances, rng, lower=spread_drop, quiet=0):
    checks = [chances] * quiet + [lower(chances, step / 100) for step in range(1, 11)]
    return alarms(pinned(chances, rng), checks, rng)


def as_promised(chances, rng, checks):
    """The decline that the pin says so many checks will catch."""
    series, size = pinned(chances, rng), len(chances)
    decline = series.watch.detectable(np.ones(size, bool), checks * rounds_for(CHECK_TRIALS, size))
    return alarms(series, [spread_drop(chances, decline)] * checks, rng)


SCENARIOS = {
    "100 unchanged checks": (unchanged, 200),
    "The same, losing cases": (losing_cases, 200),
    "Ten 1-point declines": (ten_declines, 1000),
    "The same, on few cases": (partial(ten_declines, lower=drop_on_few), 200),
    "The same, after 100 quiet checks": (partial(ten_declines, quiet=100), 200),
    "Stated for 1 check": (partial(as_promised, checks=1), 200),
    "Stated for 10": (partial(as_promised, checks=10), 200),
}
"""With how often each is simulated."""


def alarm_rate(chances, scenario, simulations):
    rng = np.random.default_rng(0)
    return sum(scenario(chances, rng) for _ in range(simulations)) / simulations


if __name__ == "__main__":
    print(f"| Suite | {' | '.join(SCENARIOS)} |\n{'| --- ' * (len(SCENARIOS) + 1)}|")
    for name in sys.argv[1:] or SUITES:
        rates = (alarm_rate(SUITES[name], *each) for each in SCENARIOS.values())
        print(f"| {name} | {' | '.join(f'{rate:.1%}' for rate in rates)} |", flush=True)
