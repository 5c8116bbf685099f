from concurrent.futures import ThreadPoolExecutor
from time import monotonic

import pytest

import shiphold
from shiphold.llm import pace
from tests.llm.loopback import serving
from tests.runner.scratch import (
    PAIR,
    attempts,
    codes,
    eventually,
    gate,
    notes,
    only,
    run,
    write_suite,
)

NOTES_ITS_TRIAL = """
    async def answer(n):
        note([current_trial().trial, n, current_trial().variant])
        return "yes"
"""


def test_at_most_concurrency_attempts_fly_over_all_variants(project):
    agent = """
        flying, full = set(), asyncio.Event()
        async def answer(n):
            flying.add(current_trial().world)
            note(len(flying))
            if len(flying) == 3:
                full.set()
            await full.wait()
            await asyncio.sleep(0.002)
            flying.remove(current_trial().world)
            return "yes"
    """
    write_suite(project, agent, cases=10, variants=PAIR, concurrency=8)
    run(project, concurrency=3)
    assert max(notes(project)) == 3


def test_trials_start_round_by_round_with_the_variants_of_a_case_side_by_side(project):
    write_suite(project, NOTES_ITS_TRIAL, cases=6, variants=PAIR, repeats=2)
    run(project)
    started = notes(project)
    assert [trial for trial, _, _ in started] == [0] * 12 + [1] * 12
    assert [each[:2] for each in started[::2]] == [each[:2] for each in started[1::2]]
    assert {variant for _, _, variant in started[::2]} == {"old", "new"}


def test_the_seed_fixes_the_order_of_cases(project):
    for number, seed in enumerate([1, 1, 2]):
        suite = write_suite(project, NOTES_ITS_TRIAL, cases=10, seed=seed)
        shiphold.run(suite, out=project.folder / f"run{number}")
    started = notes(project)
    assert started[:10] == started[10:20] != started[20:]


def test_replies_are_never_cached(project):
    same = [{"id": name, "input": 1, "expect": "yes"} for name in "ab"]
    suite = write_suite(project, NOTES_ITS_TRIAL, cases=same, repeats=5)
    run(project)
    shiphold.run(suite, out=project.folder / "again")
    assert len(notes(project)) == 20


def test_only_unmeasured_outcomes_are_retried(project):
    cases = [{"id": outcome, "input": outcome, "expect": "yes"} for outcome in shiphold.Outcome]
    agent = "async def answer(outcome): return Reply('no', outcome=outcome)"
    write_suite(project, agent, cases=cases, max_attempts=2, stop_after=99)
    run(project)
    assert {a["case"] for a in attempts(project) if a["attempt"] > 1} == {
        *("rate_limited", "provider_error", "model_disabled"),
        *("auth_error", "cli_missing", "harness_error"),
    }
    assert len(attempts(project)) == len(cases) + 6


def test_retries_back_off_and_a_rate_limit_is_no_wrong_answer(project, monkeypatch):
    monkeypatch.setattr(pace, "FIRST_BACKOFF", 0.1)
    agent = """
        async def answer(n):
            note(time.monotonic())
            return "yes" if current_trial().attempt == 3 else Reply(outcome="rate_limited")
    """
    write_suite(project, agent, cases=1)
    score = only(run(project))
    first, second, third = notes(project)
    assert second - first > 0.049
    assert third - second > 0.099
    assert (score.pass_rate.value, score.outcomes) == (1, {"ok": 1, "rate_limited": 2})


def test_variants_share_a_rate_limit_and_waiting_is_no_latency(project):
    agent = """
        async def answer(n):
            note(time.monotonic())
            return "yes"
    """
    write_suite(project, agent, cases=3, variants=PAIR, max_calls_per_minute=1500)
    card = run(project)
    waited = notes(project)[-1] - notes(project)[0]
    assert card.seconds > 0.19
    assert sum(a["latency_ms"] for a in attempts(project)) < waited * 1000


def test_attempts_held_back_by_a_cost_cap_still_keep_the_rate_limit(project):
    agent = """
        async def answer(n):
            if not flag("notes.jsonl"):
                await asyncio.sleep(0.2)
            note(time.monotonic())
            return Reply("yes", usage={"cost_usd": 0.01})
    """
    write_suite(project, agent, cases=5, max_calls_per_minute=1500, max_cost_usd=1)
    run(project)
    assert notes(project)[-1] - notes(project)[0] > 0.11


def call_in_turn(project, *urls):
    variants = [{"name": f"v{n}", "agent": {"http": url}} for n, url in enumerate(urls)]
    write_suite(project, cases=1, variants=variants, concurrency=1, max_attempts=1)
    run(project)
    return [a["outcome"] for a in attempts(project)]


def test_retry_after_pauses_every_variant_on_its_host(project):
    with serving() as busy:
        arrivals = []
        busy.before_answering = lambda: arrivals.append(monotonic())
        busy.answer({}, 429, {"Retry-After": "0.3"})
        call_in_turn(project, f"{busy.url}/a", f"{busy.url}/b")
    assert arrivals[1] - arrivals[0] > 0.29


def test_retry_after_leaves_other_hosts_alone(project):
    with serving() as busy, serving() as calm:
        busy.answer({}, 429, {"Retry-After": "300"})
        calm.before_answering = lambda: project.write("called", "")
        with ThreadPoolExecutor() as pool:
            outcomes = pool.submit(call_in_turn, project, busy.url, calm.url)
            eventually((project.folder / "called").exists)
    assert outcomes.result() == ["rate_limited", "ok"]


def test_waiting_for_retry_after_is_no_part_of_the_timeout(project):
    agent = """
        async def answer(n):
            if current_trial().attempt == 1:
                return Reply(outcome="rate_limited", retry_after=0.6)
            return "yes"
    """
    write_suite(project, agent, cases=1, timeout=0.5)
    card = run(project)
    assert card.seconds > 0.59
    assert [a["outcome"] for a in attempts(project)] == ["rate_limited", "ok"]


@pytest.mark.parametrize(("settings", "calls"), [({}, 5), ({"stop_after": 2}, 2)])
def test_failures_in_a_row_stop_the_run(project, settings, calls):
    write_suite(project, "def answer(n): raise KeyError(n)", cases=30, concurrency=1, **settings)
    card = run(project)
    assert (card.agent_calls, card.exit_status("block")) == (calls, 4)
    assert "failures_in_a_row" in codes(card)


def test_fast_crashes_among_slow_successes_are_no_row(project):
    agent = """
        import itertools
        places = itertools.count()
        async def answer(n):
            if next(places) % 2:
                raise KeyError(n)
            await asyncio.sleep(0.1)
            return "yes"
    """
    write_suite(project, agent, cases=40)
    card = run(project)
    assert only(card).outcomes == {"ok": 20, "crashed": 20}
    assert "failures_in_a_row" not in codes(card)


def test_wrong_answers_are_no_row(project):
    write_suite(project, "async def answer(n): return 'no'", cases=20)
    card = run(project)
    assert (card.agent_calls, card.exit_status()) == (20, 0)


@pytest.mark.parametrize(("outcome", "verdict"), [("crashed", "block"), ("auth_error", "hold")])
def test_a_broken_candidate_stops_the_run_only_if_it_cannot_be_measured(project, outcome, verdict):
    agent = f"""
        async def answer(n):
            return "yes" if current_trial().variant == "old" else Reply(outcome="{outcome}")
    """
    write_suite(project, agent, cases=20, variants=PAIR, repeats=3, max_attempts=1, concurrency=1)
    card = gate(project)
    assert card.verdict == verdict
    assert ("failures_in_a_row" in codes(card)) == (verdict == "hold")
