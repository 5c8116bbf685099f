"""Drift and history of suites that have a judge or simulated users."""

import json

import pytest

from shiphold.release.drift.checks import check, pin
from shiphold.release.history import history
from tests.judges import bench

JUDGE = """
    def rate(asked):
        verdict = "yes" if asked["state"]["output"] == "right" else "no"
        return {"answers": {"q": verdict}, "rationale": "so", "model": "j-1", "cost_usd": 0.5}
"""


def spend(shop):
    return {model: each.cost_usd for model, each in history([shop.file]).suites[0].spend.items()}


def test_a_decline_that_only_a_judge_sees_raises_the_alarm_and_the_judge_is_paid(shop):
    shop.project.write("judge.py", JUDGE)
    cases = [{"id": case["id"], "input": case["input"]} for case in shop.cases[:2]]
    shop.suite(cases=cases, judge={"python": "judge:rate"}, checks=[{"judge": {"question": "Ok?"}}])
    assert pin(shop.file, "a release", repeats=20).reference.models[-1].startswith("j-1 for")
    shop.provide(drop=0.8)
    assert check(shop.file, repeats=10).status == "alarm"
    # The cache answers all but the two outputs of each case.
    assert spend(shop) == pytest.approx({"small-1": 0.06, "j-1 (judge)": 2})


def test_drift_keeps_to_the_simulated_user_of_its_reference(shop):
    user = {"persona": "In a hurry", "goal": "An answer"}
    cases = [case | {"user": user} for case in shop.cases[:2]]
    with bench.serving() as server:
        server.respond = lambda _: [bench.chat(json.dumps({"done": True, "message": ""}))]
        both = [server.backend(name=name, price={"input": 10, "output": 10}) for name in "ab"]
        shop.suite(cases=cases, simulators=both)
        pin(shop.file, "a release", repeats=3)
        shop.suite(cases=cases, simulators=both[::-1])
        drift = check(shop.file, repeats=2)
    assert (drift.status, drift.check.changes) == ("quiet", ())
    assert spend(shop)["simulated user"] == pytest.approx(0.1)
