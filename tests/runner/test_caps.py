import pytest

import shiphold
from tests.runner.scratch import PAIR, codes, gate, notes, only, resume, run, write_suite

DIME = """
    async def answer(n):
        note(n)
        await asyncio.sleep(0.001)
        return Reply("yes", usage={"cost_usd": 0.1})
"""
CAPS = [("max_agent_calls", 1), ("max_cost_usd", 0.1)]


@pytest.mark.parametrize(("cap", "each"), CAPS)
def test_a_cap_holds_with_many_attempts_at_once(project, cap, each):
    write_suite(project, DIME, cases=40, **{cap: 7 * each})
    card = run(project)
    assert (len(notes(project)), card.agent_calls) == (7, 7)
    assert (codes(card), card.exit_status("block")) == ([cap], 4)


@pytest.mark.parametrize(("cap", "each"), CAPS)
def test_a_cap_is_used_up_under_a_rate_limit(project, cap, each):
    write_suite(project, DIME, cases=40, max_calls_per_minute=6000, **{cap: 7 * each})
    assert run(project).agent_calls == len(notes(project)) == 7


@pytest.mark.parametrize(("cap", "each"), CAPS)
def test_a_run_that_just_fits_its_cap_finishes(project, cap, each):
    write_suite(project, DIME, cases=10)
    assert run(project, **{cap: 10 * each}).reasons == []


@pytest.mark.parametrize(("cap", "each"), CAPS)
def test_a_cap_counts_over_resumes_and_can_be_raised(project, cap, each):
    write_suite(project, DIME, cases=10, **{cap: 3 * each})
    run(project)
    assert resume(project).agent_calls == 0
    assert resume(project, **{cap: 5 * each}).agent_calls == 2
    write_suite(project, cases=10, **{cap: 10 * each})
    assert resume(project).exit_status() == 0
    assert sorted(notes(project)) == list(range(10))


def test_retries_count_as_calls_and_follow_ups_do_not(project):
    agent = """
        async def answer(n):
            return "yes" if current_trial().attempt > 1 else Reply(outcome="provider_error")
    """
    cases = [{"id": n, "input": 0, "followups": [1, 2], "expect": "yes"} for n in "abc"]
    write_suite(project, agent, cases=cases, concurrency=1, max_agent_calls=3)
    assert only(run(project)).outcomes == {"ok": 1, "provider_error": 2}


def test_a_cheap_variant_does_not_hide_the_price_of_a_dear_one(project):
    agent = """
        async def answer(n):
            return Reply("yes", usage={"cost_usd": 1 if current_trial().variant == "new" else 0})
    """
    write_suite(project, agent, cases=20, variants=PAIR, max_cost_usd=3.9)
    assert run(project).variants["new"].cost_usd == 3


def test_a_cost_cap_on_an_agent_that_reports_no_cost_stops_after_one_call(project):
    write_suite(project, "def answer(n): return 'yes'", cases=20, max_cost_usd=5)
    card = run(project)
    assert (card.agent_calls, codes(card), card.exit_status()) == (1, ["cost_not_reported"], 4)
    assert only(card).cost_usd is None


def test_a_run_that_breaks_off_starts_no_attempt_that_was_waiting_its_turn(project):
    agent = "async def answer(n): return Reply(outcome='crashed', usage={'cost_usd': 0.1})"
    settings = {"max_calls_per_minute": 600, "max_cost_usd": 0.55, "stop_after": 2}
    write_suite(project, agent, cases=10, **settings)
    card = run(project)
    assert "failures_in_a_row" in codes(card)
    assert card.agent_calls < 5


def test_a_gate_starts_no_round_that_a_cap_would_cut_short(project):
    write_suite(project, DIME, cases=5, variants=PAIR, repeats={"min": 2}, max_agent_calls=35)
    card = gate(project)
    assert (card.agent_calls, card.hold) == (30, "undecided")
    assert resume(project, shiphold.gate, max_agent_calls=5000).verdict == "ship"


def test_a_small_cost_cap_is_shared_evenly_among_the_variants(project):
    write_suite(project, DIME, cases=40, variants=PAIR, max_cost_usd=1)
    assert [variant.trials for variant in run(project).variants.values()] == [5, 5]
