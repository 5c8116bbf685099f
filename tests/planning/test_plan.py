import json

import pytest

import shiphold
from shiphold.planning.margin import recommend_margin
from shiphold.suite.load import load_suite


def codes(plan):
    return [note.code for note in plan.notes]


def results(project, latencies, *, cases=20, cost=""):
    rows = [
        f"old,c{case},{trial},true,{latency},{cost}"
        for case in range(cases)
        for trial, latency in enumerate(latencies)
    ]
    header = "variant,case,trial,passed,latency_ms,cost_usd"
    return project.write("results.csv", "\n".join([header, *rows]))


def test_it_loads_none_of_the_users_code_and_ends_with_the_line_for_the_suite(project, write):
    write(variants=["only"], checks=[{"python": "priced_agent:check"}])
    project.write("priced_agent.py", "raise SystemExit('imported')")
    ran = project.installed("plan", "suite.yaml", "--max-agent-calls", 400)
    assert (ran.status, ran.stderr) == (0, "")
    margin = recommend_margin(load_suite(project.folder / "suite.yaml"), 400)
    assert ran.stdout.split("\n")[-2].strip() == f"gate: {{max_pass_drop: {margin}}}"
    assert not (project.folder / ".shiphold").exists()


def test_json_is_versioned_repeatable_and_null_where_unknown(project, write):
    suite = write(max_agent_calls=400, max_cost_usd=1)
    plan = project.shiphold("plan", "suite.yaml", "--json", "--sample", 30).card
    assert plan == json.loads(shiphold.plan(suite, sample=30).to_json())
    assert (plan["schema"], plan["cases"], plan["basis"]) == ("shiphold/plan@1", 30, None)
    assert plan["unchanged"]["cost_usd"] is plan["unchanged"]["minutes"] is None
    assert plan["steady_margin"] < plan["recommended_margin"]
    assert [note["code"] for note in plan["notes"]] == ["no_price"]


def test_a_budget_in_dollars_needs_a_price(write):
    suite = write()
    with pytest.raises(shiphold.InputError, match="--max-agent-calls"):
        shiphold.plan(suite, max_cost_usd=4)
    shiphold.run(suite, repeats=2)
    plan = shiphold.plan(suite, max_cost_usd=4)
    assert plan.ceiling_calls == 400
    assert plan.unchanged.cost_usd.typical == pytest.approx(
        plan.unchanged.agent_calls.typical / 100
    )


def test_two_passes_are_not_certainty(write):
    suite = write(max_agent_calls=400)
    shiphold.run(suite, out="short", repeats=2, variant="old")
    shiphold.run(suite, out="long", repeats=30, variant="old")
    short, long = (
        shiphold.plan(suite, sources=run).recommended_margin for run in ("short", "long")
    )
    assert long < short <= 0.1


def test_rewritten_cases_and_other_suites_are_left_out(project, write):
    suite = write([1] * 4, max_agent_calls=40)
    shiphold.run(suite, repeats=2)
    written = json.loads(suite.read_text())
    written["cases"][0]["input"], written["cases"][1]["expect"] = 0.9, False
    assert shiphold.plan(project.write("suite.yaml", written)).basis.cases == 2
    assert shiphold.plan(project.write("other.yaml", written)).basis is None


def test_a_damaged_run_is_skipped_unless_it_was_named(project, write):
    suite = write([1] * 4, max_agent_calls=40)
    run = shiphold.run(suite, repeats=2).run
    project.write(f"{run}/outcomes.jsonl", "{]\n")
    assert codes(shiphold.plan(suite)) == ["damaged_runs"]
    for source, message in ((run, "damaged"), ("nowhere", "neither a run")):
        with pytest.raises(shiphold.InputError, match=message):
            shiphold.plan(suite, sources=source)


@pytest.mark.parametrize(
    ("keys", "minutes"),
    [
        ({"concurrency": 8}, 10),
        ({"concurrency": 50}, 2),
        ({"shared_world": True}, 80),
        ({"concurrency": 80, "max_calls_per_minute": 10}, 8.9),
    ],
)
def test_minutes_follow_concurrency_and_the_rate_limit(project, write, keys, minutes):
    suite = write([1] * 20, repeats=2, **keys)
    plan = shiphold.plan(suite, sources=results(project, [60_000] * 50))
    assert plan.unchanged.minutes.typical == pytest.approx(minutes)
    assert plan.unchanged.cost_usd is None


def test_each_round_waits_for_its_slowest_call(project, write):
    suite = write([1] * 20, concurrency=1000, max_agent_calls=400)
    plan = shiphold.plan(suite, sources=results(project, [1000] * 45 + [60_000] * 5))
    assert plan.unchanged.minutes.typical == pytest.approx(plan.unchanged.rounds.typical - 1)


def test_candidates_share_the_baseline_and_the_error_rate(write):
    suite = write(variants="abcd", repeats=5)
    one, three = shiphold.plan(suite, candidate="b"), shiphold.plan(suite)
    assert (one.ceiling_calls, three.ceiling_calls) == (600, 1200)
    assert one.recommended_margin < three.recommended_margin


def test_one_variant_has_two_sides_and_stored_rounds_are_free(write):
    suite = write(variants=["only"], max_agent_calls=400)
    shiphold.run(suite, repeats=10)
    fresh, stored = shiphold.plan(suite), shiphold.plan(suite, baseline_run="latest")
    assert (fresh.baseline, fresh.candidates) == (None, ["only"])
    assert stored.unchanged.agent_calls.typical == fresh.unchanged.agent_calls.typical / 2


def test_a_matrix_is_planned_cell_by_cell(write):
    suite = write(variants=(), repeats=2, matrix={"models": ["a", "b", "c"]})
    assert len(shiphold.plan(suite, matrix=True).candidates) == 2


def test_a_claim_on_the_population_needs_cases(write):
    suite = write(max_agent_calls=400, gate={"claim": "population", "max_cost_increase": 0.1})
    plan = shiphold.plan(suite)
    assert codes(plan) == ["too_few_cases", "limits"]
    assert "72 cases" in plan.notes[0].message
    assert (plan.unchanged.ship, plan.needed) == (0, None)


def test_a_cap_below_the_first_look_settles_nothing(project, write):
    write()
    ran = project.shiphold("plan", "suite.yaml", "--max-agent-calls", 100)
    assert "first look needs 240" in ran.stdout
    assert "max_pass_drop" not in ran.stdout


def test_the_search_for_flaky_cases_is_paid_from_the_cap(write):
    plan = shiphold.plan(write(max_agent_calls=260, gate={"flaky": "exclude"}))
    assert codes(plan) == ["cap_too_low", "not_simulated"]


@pytest.mark.parametrize("cap", [600, 1000])
def test_gates_that_hold_are_planned_to_use_their_cap(write, cap):
    suite = write([0.5] * 12, max_agent_calls=cap, gate={"max_pass_drop": 0.05})
    forecast = shiphold.plan(suite).unchanged
    assert forecast.hold > 0.5
    assert cap - 2 * 12 < forecast.agent_calls.p90 <= cap
