"""Gates on a scripted agent, from the suite file to the verdict."""

import pytest

import shiphold
from tests.in_process import project as project

AGENT = """
    import shiphold

    async def answer(text):
        '''`params` give, for a case or for "*", the endings of its trials in turn.'''
        t = shiphold.current_trial()
        script = t.params.get(t.case, t.params.get("*", "p"))
        match script[t.trial % len(script)]:
            case "p": return shiphold.Reply("yes", usage={"cost_usd": 0.01})
            case "f": return shiphold.Reply("no", usage={"cost_usd": 0.01})
            case "e": return "yes, but the check breaks"
            case "c": raise RuntimeError("boom")
            case "r": return shiphold.Reply(outcome="rate_limited")

    def check(trial):
        assert "breaks" not in trial.output
        return trial.output == "yes"
"""


@pytest.fixture
def gate(project):
    project.write("agent.py", AGENT)

    def run(*candidates, baseline=None, cases=20, options=None, command=shiphold.gate, **settings):
        variants = [
            {"name": f"v{i}", "params": p} for i, p in enumerate([baseline or {}, *candidates])
        ]
        suite = {
            "agent": {"python": "agent:answer"},
            "variants": variants,
            "checks": [{"python": "agent:check"}],
            "cases": [{"id": f"c{i}", "input": "hi"} for i in range(cases)],
            "max_attempts": 1,
        }
        path = project.write("suite.yaml", suite | settings)
        return command(path, out=project.folder / "run", **(options or {}))

    return run


def codes(card):
    return [reason.code for reason in card.reasons if reason.effect != "note"]


def on(cases, script):
    return {f"c{i}": script for i in cases}


ONE_IN_FIVE = on(range(200), "fp") | on(range(200, 400), "pf")


def test_an_unchanged_agent_ships_as_soon_as_the_evidence_is_enough(gate):
    card = gate({})
    [comparison] = card.comparisons
    assert (card.verdict, comparison.change, card.exit_status()) == ("ship", "indistinguishable", 0)
    assert -0.05 < comparison.delta.low < 0 < comparison.delta.high
    assert card.agent_calls == 40 * comparison.rounds <= 280


def test_a_better_agent_ships_as_better(gate):
    card = gate({}, baseline=on(range(12), "f"))
    assert (card.verdict, card.comparisons[0].change) == ("ship", "better")
    assert len(card.comparisons[0].gains) == 12


def test_one_broken_case_is_rerun_until_confirmed_and_reruns_stay_out_of_the_rates(gate):
    card = gate({"c7": "f"}, cases=100)
    assert (card.verdict, card.comparisons[0].regressed_cases) == ("block", ["c7"])
    assert card.agent_calls == 400 + 2 * 6
    assert (card.variants["v1"].reruns, card.variants["v1"].pass_rate.value) == (6, 0.99)
    assert card.comparisons[0].delta.value == -0.01


def test_a_broken_case_blocks_although_other_cases_gain_more(gate):
    assert codes(gate({"c0": "f"}, baseline=on(range(1, 15), "f"))) == ["cases_regressed"]


def test_a_suspect_that_recovers_ships(gate):
    card = gate({"c7": "ffpppppp"}, cases=400)
    assert (card.verdict, card.comparisons[0].suspect_cases) == ("ship", [])
    assert card.variants["v1"].reruns > 0


def test_a_suspect_that_stays_open_holds(gate):
    card = gate({"c7": "fp"}, cases=400)
    assert (card.hold, codes(card)) == ("undecided", ["suspect_cases"])
    assert card.variants["v1"].reruns == 50


def test_an_allowed_regression_ships(gate):
    assert gate({"c7": "f"}, cases=400, gate={"max_regressed_cases": 1}).verdict == "ship"


def test_a_drop_that_is_established_blocks_even_inside_the_margin(gate):
    rules = {"max_pass_drop": 0.3, "case_regression": 1}
    assert codes(gate(ONE_IN_FIVE, cases=1000, gate=rules)) == ["worse"]


def test_a_tolerated_drop_ships(gate):
    rules = {"max_pass_drop": 0.3, "tolerated_drop": 0.25, "case_regression": 1}
    assert gate(ONE_IN_FIVE, cases=1000, gate=rules).verdict == "ship"


def test_a_candidate_cannot_gain_by_crashing_on_its_hard_cases(gate):
    card = gate(on(range(30), "c"), cases=200)
    assert (card.verdict, card.variants["v1"].pass_rate.value) == ("block", 1.0)
    assert "did not finish" in card.reasons[0].message


def test_a_candidate_that_always_crashes_is_blocked(gate):
    assert gate({"*": "c"}).verdict == "block"


def test_a_round_with_a_gap_does_not_count_and_is_no_wrong_answer(gate):
    card = gate({"c0": "rppppppppppp"})
    assert (card.verdict, card.variants["v1"].pass_rate.value) == ("ship", 1.0)
    assert card.comparisons[0].rounds == card.agent_calls / 40 - 1


def test_a_case_that_is_never_measured_ends_the_gate_with_an_unmeasured_hold(gate):
    card = gate({"c0": "r"})
    assert (card.hold, card.agent_calls, card.exit_status("block")) == ("unmeasured", 120, 4)
    assert "--retry-errors" in card.reasons[0].next


@pytest.mark.parametrize("repeats", [None, 8])
def test_a_check_error_forbids_ship(gate, repeats):
    card = gate({"c0": "eppppppp"}, cases=200, repeats=repeats)
    assert (card.hold, codes(card)) == ("unmeasured", ["check_errors"])


def test_a_check_error_does_not_soften_a_block(gate):
    assert gate({"c0": "e", "c1": "f"}).verdict == "block"


def test_allowed_check_errors_count_against_shipping_and_never_block(gate):
    card = gate(on(range(4), "e"), gate={"max_check_errors": 0.5}, repeats={"max": 10})
    assert card.hold == "undecided"
    assert card.comparisons[0].delta.low < -0.2


@pytest.mark.parametrize(
    ("setup", "code"),
    [
        ({"baseline": {"*": "f"}, "candidate": {"*": "f"}}, "passes_nothing"),
        ({"cases": 1}, "too_few_cases"),
        (
            {"baseline": on(range(6), "c"), "candidate": on(range(6), "c"), "stop_after": 99},
            "too_few_finished",
        ),
    ],
)
def test_what_was_not_really_measured_never_ships(gate, setup, code):
    setup = dict(setup)
    card = gate(setup.pop("candidate", {}), **setup)
    assert (card.hold, set(codes(card))) == ("unmeasured", {code})


def test_a_candidate_that_passes_nothing_is_shown_with_why(gate, project):
    card = gate({"*": "f"}, baseline={"*": "f"})
    assert "expected" in project.shiphold("report", card.run).stdout


def test_an_undecided_hold_says_what_would_settle_it_and_its_next_step_does(gate, project):
    card = gate({}, repeats={"max": 2})
    lack = card.comparisons[0].shortfall
    assert (card.hold, card.exit_status(), card.exit_status("block")) == ("undecided", 4, 0)
    assert lack.cost_usd == pytest.approx(lack.trials * 0.01)
    assert card.comparisons[0].supported_margin == -card.comparisons[0].delta.low
    resumed = project.shiphold(*card.reasons[0].next.split()[1:], "--json").card
    assert resumed["verdict"] == "ship"
    assert resumed["agent_calls"] == pytest.approx(lack.trials, rel=0.5)


def test_a_threshold_blocks_early_only_when_its_whole_interval_is_below(gate):
    bad = on(range(10), "f")
    card = gate(bad, baseline=bad, threshold=0.9)
    assert (codes(card), card.agent_calls) == (["below_threshold"], 80)


def test_a_threshold_that_is_narrowly_missed_blocks_at_the_last_round(gate):
    card = gate({"c0": "f"}, baseline={"c0": "f"}, threshold=0.96, repeats={"max": 12})
    assert (card.verdict, card.comparisons[0].rounds) == ("block", 12)


def test_a_threshold_that_is_met_exactly_is_met(gate):
    assert gate({"c0": "f"}, baseline={"c0": "f"}, threshold=0.95).verdict == "ship"


def test_a_threshold_is_not_met_by_leaving_out_crashes(gate):
    card = gate(baseline=on(range(3), "c"), threshold=0.95, command=shiphold.run)
    assert (codes(card), card.exit_status()) == (["threshold_unproven"], 4)


@pytest.mark.parametrize(
    ("script", "threshold", "status"),
    [("f", None, 0), ("f", 0.5, 3), ("c", None, 4), ("e", None, 4)],
)
def test_run_fails_on_a_bound_or_on_not_measuring_and_never_on_low_scores(
    gate, script, threshold, status
):
    card = gate(baseline={"*": script}, threshold=threshold, command=shiphold.run)
    assert card.exit_status() == status


def test_an_exact_number_of_repeats_looks_once_and_still_reruns_suspects(gate):
    card = gate({"c3": "f"}, cases=100, repeats=3)
    assert (card.comparisons[0].method, card.comparisons[0].regressed_cases) == ("one_look", ["c3"])


def test_one_trial_a_case_makes_no_claim_about_single_cases(gate):
    card = gate({"c3": "f"}, cases=300, repeats=1)
    assert (card.verdict, card.agent_calls, card.comparisons[0].suspect_cases) == ("ship", 600, [])


def test_each_candidate_stops_at_its_own_verdict_and_the_gravest_stands(gate, project):
    card = gate({}, {"*": "f"})
    assert [each.verdict for each in card.comparisons] == ["ship", "block"]
    assert card.verdict == "block"
    assert card.variants["v2"].trials == 40 < card.variants["v1"].trials
    assert shiphold.report(project.folder / "run").comparisons == card.comparisons
    assert shiphold.compare(project.folder / "run").comparisons == card.comparisons


def test_a_gate_with_one_variant_shows_the_ways_to_give_a_baseline(gate):
    with pytest.raises(shiphold.InputError, match=r"(?s)variants:.*shiphold compare"):
        gate()
