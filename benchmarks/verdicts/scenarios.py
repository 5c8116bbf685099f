"""What is simulated: the suites whose calls are tracked, and those that try the promise."""

from dataclasses import replace

import numpy as np

from benchmarks.verdicts import suites
from benchmarks.verdicts.agents import Agent, spiky_cost, varied_cost
from benchmarks.verdicts.judges import Judge
from benchmarks.verdicts.simulation import Scenario
from shiphold.records.manifest import Repeats
from shiphold.suite.schema.policy import Accepted, MetricRule, Rules

MARGIN = Rules().max_pass_drop

REFERENCE = {
    "noisy-50": suites.noisy(50),
    "golden-20": suites.golden(20),
    "golden-100": suites.golden(100),
    "golden-500": suites.golden(500),
}
FIXED_CALLS = {"noisy-50": 3600, "golden-20": 1320, "golden-100": 1200, "golden-500": 2000}
"""The cheapest fixed design whose paired 95% interval ships an unchanged agent 97% of the time."""


def versus(before: np.ndarray, after: np.ndarray, **options) -> Scenario:
    return Scenario(Agent(before), (Agent(after),), **options)


def reference(suite: str) -> dict[str, Scenario]:
    p = REFERENCE[suite]
    return {
        "unchanged": versus(p, p),
        "unchanged, 20 stored rounds": versus(p, p, stored_rounds=20),
        "5 points worse": versus(p, suites.spread_drop(p, MARGIN)),
        "15 points worse": versus(p, suites.spread_drop(p, 0.15)),
        "one case broken": versus(p, suites.broken(p)),
    }


def _pair(
    p: np.ndarray, worsen=suites.spread_drop, same=None, faults=None, candidates=1, **options
):
    """A candidate that must not be blocked, and one at the margin that must not ship."""
    base = Agent(p, **(faults or {}))
    sides = p if same is None else same, worsen(p, MARGIN)
    return tuple(Scenario(base, (replace(base, success=q),) * candidates, **options) for q in sides)


def promise() -> dict[str, tuple[Scenario, ...]]:
    golden, noisy, flat = suites.golden(100), suites.noisy(50), suites.flat
    short, long = Repeats(2, 20, exact=False), Repeats(2, 334, exact=False)
    many_regress = Rules(max_regressed_cases=100)
    tolerant = Rules(tolerated_drop=0.02)
    return {
        "3 cases, all pass": _pair(flat(3, 1), repeats=long),
        "3 cases at 0.5": _pair(flat(3, 0.5), repeats=long),
        "15 cases, all pass": _pair(flat(15, 1)),
        "200 cases at 0.97": _pair(flat(200, 0.97), repeats=short),
        "40 cases at 0.06": _pair(flat(40, 0.06)),
        "2,000 cases at 0.5": _pair(flat(2000, 0.5), repeats=short),
        "drop on a few cases": _pair(golden, suites.drop_on_few),
        "drop on the flaky cases": _pair(golden, suites.drop_on_flaky),
        "offsetting gains and losses": _pair(
            flat(40, 0.55),
            suites.offsetting,
            suites.offsetting(flat(40, 0.55), 0),
            rules=many_regress,
        ),
        "the same on 400 cases": _pair(
            flat(400, 0.55),
            suites.offsetting,
            suites.offsetting(flat(400, 0.55), 0),
            rules=Rules(max_regressed_cases=400),
            repeats=short,
        ),
        "80 cases, all pass": _pair(flat(80, 1)),
        "80 cases, 4 of them broken": _pair(
            flat(80, 1), lambda p, drop: p * (np.arange(80) >= 80 * drop), rules=many_regress
        ),
        "150 noisy cases": _pair(suites.noisy(150), repeats=short),
        "tolerated drop of 2 points": _pair(
            golden, same=suites.spread_drop(golden, 0.02), rules=tolerant
        ),
        "three candidates": _pair(golden, candidates=3, repeats=short),
        "failures are timeouts": _pair(golden, faults={"timeouts": 1.0}),
        "0.2% of trials unmeasured": _pair(golden, faults={"unmeasured": 0.002}),
        "checks err on 10% of failures": _pair(
            golden, faults={"check_errors": 0.1}, rules=Rules(max_check_errors=0.05), repeats=short
        ),
        "exactly 1 repeat, 500 cases": _pair(suites.golden(500), repeats=Repeats.exactly(1)),
        "exactly 5 repeats": _pair(golden, repeats=Repeats.exactly(5)),
        "exactly 20 repeats, noisy": _pair(noisy, repeats=Repeats.exactly(20)),
        "exactly 4 repeats, 20 all pass": _pair(flat(20, 1), repeats=Repeats.exactly(4)),
        "compare, 5 trials": _pair(golden, trials=(5, 5)),
        "compare, 1 to 10 trials": _pair(suites.golden(500), trials=(1, 10)),
        "compare, 3 to 30 trials, noisy": _pair(noisy, trials=(3, 30)),
        "compare, timeouts and 5% unmeasured": _pair(
            golden, faults={"timeouts": 0.5, "unmeasured": 0.05}, trials=(5, 12)
        ),
    }


def _at_a_bound(rules: Rules, base: dict, at_the_line: dict):
    """An unchanged candidate, and one that is as good but for sitting exactly on a bound."""
    agent = Agent(suites.golden(50), **base)
    repeats = Repeats(2, 20, exact=False)
    return tuple(
        Scenario(agent, (c,), repeats, rules) for c in (agent, replace(agent, **at_the_line))
    )


def options() -> dict[str, tuple[Scenario, ...]]:
    golden, short = suites.golden(100), Repeats(2, 20, exact=False)
    drops = tuple(MetricRule(name, max_drop=0.05, higher_is_better=True) for name in "abc")
    scores = dict.fromkeys("abc", 0.8)
    last_broken = np.append(golden[:-1], 0.0)
    return {
        "20 stored baseline rounds": _pair(suites.noisy(50), stored_rounds=20),
        "matrix of six cells": _pair(
            suites.golden(50), candidates=5, repeats=Repeats(2, 40, exact=False)
        ),
        "cost limit of 20%": _at_a_bound(
            Rules(max_cost_increase=0.2), {"cost": varied_cost(1)}, {"cost": varied_cost(1.2)}
        ),
        "cost limit, rare dear trials, capped": _at_a_bound(
            Rules(max_cost_increase=0.2, trial_caps={"cost_per_answer": 21}),
            {"cost": spiky_cost(0)},
            {"cost": spiky_cost(0.01)},
        ),
        "cost limit, rare dear trials, no cap": _at_a_bound(
            Rules(max_cost_increase=0.2), {"cost": spiky_cost(0)}, {"cost": spiky_cost(0.01)}
        ),
        "three scores with max_drop": _at_a_bound(
            Rules(metrics=drops), {"scores": scores}, {"scores": scores | {"a": 0.75}}
        ),
        "the same, by majority": _at_a_bound(
            Rules(metrics=drops, aggregate="majority"),
            {"scores": scores},
            {"scores": scores | {"a": 0.75, "b": 0.75}},
        ),
        "claim: population, 200 cases": _pair(
            suites.golden(200), repeats=short, rules=Rules(claim="population")
        ),
        "claim: population, 1 case in 20 broken": _pair(
            suites.flat(100, 1),
            lambda p, drop: p * (np.arange(100) >= 100 * drop),
            repeats=Repeats(2, 5, exact=False),
            rules=Rules(claim="population", max_regressed_cases=100),
        ),
        "flaky: exclude": _pair(golden, lambda p, drop: p - drop, rules=Rules(flaky="exclude")),
        "flaky: exclude, in compare": _pair(
            golden, lambda p, drop: p - drop, rules=Rules(flaky="exclude"), trials=(8, 8)
        ),
        "an accepted regression": _pair(
            golden,
            lambda p, drop: np.maximum(0, last_broken - drop),
            same=last_broken,
            rules=Rules(accept=(Accepted("99", "intended"),)),
        ),
    }


def judged() -> dict[str, tuple[Scenario, ...]]:
    """The drop is a true one, and the gate sees it through the judge."""
    golden, large = suites.golden(100), suites.golden(1000)
    return {
        "90%/90%, 60 labels": _pair(golden, judge=Judge(0.9, 0.9, 60)),
        "90%/90%, 200 labels": _pair(golden, judge=Judge(0.9, 0.9, 200)),
        "90%/90%, 10,000 labels": _pair(golden, judge=Judge(0.9, 0.9, 10_000)),
        "90%/90%, 60 labels, 1,000 cases": _pair(large, judge=Judge(0.9, 0.9, 60)),
        "97%/80%, 200 labels": _pair(golden, judge=Judge(0.97, 0.8, 200)),
    }
