"""Limits, budgets, metric rules, and the options that change what is compared."""

import numpy as np
import pytest

import shiphold
from shiphold.scorecard.metrics import BUILT_IN
from shiphold.suite.policy import HIGHER_IS_BETTER
from tests.in_process import project as project

AGENT = """
    import shiphold

    async def answer(text):
        t = shiphold.current_trial()
        p = t.params | t.params.get(t.case, {})
        script = p.get("script", "p")
        output = "yes" if script[t.trial % len(script)] == "p" else "no"
        usage = {"cost_usd": 0.01, "tokens_input": 60, "tokens_cached": 20, "tokens_output": 20}
        usage = p.get("usage", usage) and usage | p.get("usage", {})
        calls = [{"name": "look"}] * p.get("calls", 0)
        return shiphold.Reply(output, usage=usage, tool_calls=calls, scores=p.get("scores"))
"""


@pytest.fixture
def gate(project):
    project.write("agent.py", AGENT)

    def run(candidate, baseline=None, cases=40, command=shiphold.gate, options=None, **settings):
        suite = {
            "agent": {"python": "agent:answer"},
            "variants": [
                {"name": "old", "params": baseline or {}},
                {"name": "new", "params": candidate},
            ],
            "checks": [{"exact": "yes", "name": "says-yes"}],
            "cases": [
                {"id": f"c{i}", "input": "hi", "category": "ab"[i % 2]} for i in range(cases)
            ],
        }
        path = project.write("suite.yaml", suite | settings)
        return command(path, out=project.folder / "run", **(options or {}))

    return run


def codes(card):
    return [reason.code for reason in card.reasons if reason.effect != "note"]


def drops(*names):
    return [{"name": name, "max_drop": 0.1, "higher_is_better": True} for name in names]


def test_every_built_in_metric_knows_its_direction():
    assert BUILT_IN.keys() == HIGHER_IS_BETTER.keys()


def test_the_built_in_metrics_have_their_plain_meanings(project):
    rng = np.random.default_rng(0)
    passed, cost, ms = rng.random(60) < 0.7, rng.random(60), rng.random(60) * 9000
    rows = [f"a,c{i % 12},{i},{passed[i]},{cost[i]},{ms[i]},30,10,{i}" for i in range(60)]
    head = "variant,case,trial,passed,cost_usd,latency_ms,tokens_input,tokens_cached,tokens_output"
    metrics = (
        shiphold.report(project.write("r.csv", "\n".join([head, *rows]))).variants["a"].metrics
    )
    expected = {
        "cost_usd": cost.sum(),
        "cost_per_answer": cost.mean(),
        "cost_per_success": cost.sum() / passed.sum(),
        "latency_p50": np.median(ms) / 1000,
        "latency_p95": np.quantile(ms, 0.95) / 1000,
        "tokens_total": 60 * 40 + 1770,
        "prompt_tokens_total": 60 * 40,
        "completion_tokens_total": 1770,
        "tokens_per_answer": 69.5,
        "cache_hit_rate": 0.25,
        "usage_reported_rate": 1,
        "error_rate": 0,
        "tool_calls_per_answer": None,
    }
    assert {name: metrics[name].value for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("limit", "candidate"),
    [
        ("max_cost_increase", {"usage": {"cost_usd": 0.02}}),
        ("max_tokens_increase", {"usage": {"tokens_output": 120}}),
        ("max_tool_calls_increase", {"calls": 2}),
    ],
)
def test_a_candidate_that_only_doubles_a_counter_is_blocked_by_its_limit(gate, limit, candidate):
    card = gate({"calls": 1} | candidate, {"calls": 1}, gate={limit: 0.2})
    [bound] = card.bounds
    assert (codes(card), card.comparisons[0].change) == (["limit_exceeded"], "worse")
    assert 0.2 < bound.change.low < bound.change.value == pytest.approx(1)
    assert bound.approximate


def test_an_unchanged_candidate_is_shown_to_be_within_its_limits(gate):
    limits = dict.fromkeys(
        ["max_cost_increase", "max_tokens_increase", "max_tool_calls_increase"], 0.2
    )
    card = gate({}, gate=limits | {"trial_caps": {"cost_per_answer": 0.02}})
    assert (card.verdict, {bound.standing for bound in card.bounds}) == ("ship", {"met"})
    assert [bound.approximate for bound in card.bounds] == [False, True, True]


def test_a_limit_that_is_not_settled_holds(gate):
    card = gate({"usage": {"cost_usd": 0.012}}, gate={"max_cost_increase": 0.2})
    assert (card.hold, codes(card)) == ("undecided", ["bound_open"])


@pytest.mark.parametrize("candidate", [{"usage": None}, {"c3": {"usage": None}}])
@pytest.mark.parametrize(
    "rules", [{"max_cost_increase": 0.2}, {"metrics": [{"name": "tokens_total", "max": 1e9}]}]
)
def test_a_metric_that_is_not_reported_is_never_0(gate, candidate, rules):
    card = gate(candidate, gate=rules)
    assert (card.hold, codes(card)) == ("unmeasured", ["metric_missing"])


def test_partial_usage_is_accepted_where_the_suite_bounds_it(gate):
    metrics = [
        {"name": "tokens_per_answer", "max": 200},
        {"name": "usage_reported_rate", "min": 0.9},
    ]
    assert gate({"c3": {"usage": None}}, gate={"metrics": metrics}).verdict == "ship"


def test_a_gain_that_breaks_a_budget_is_a_trade_with_both_numbers(gate):
    weak = {f"c{i}": {"script": "f"} for i in range(20)}
    card = gate({"usage": {"cost_usd": 0.03}}, weak, budgets={"a": {"cost_per_answer": 0.02}})
    assert (card.verdict, card.comparisons[0].change) == ("block", "trade")
    said = " ".join(reason.message for reason in card.reasons)
    assert "cost_per_answer in a of new is $0.03, above its budget of $0.02" in said
    assert "success rose by 50 points" in said


def test_a_budget_covers_its_own_category_only(gate):
    dear = {f"c{i}": {"usage": {"cost_usd": 1}} for i in range(1, 40, 2)}
    budget = {"cost_per_success": 0.01, "cache_hit_rate": 0.25, "error_rate": 0}
    assert gate(dear, budgets={"a": budget}).verdict == "ship"


def test_the_budget_of_a_category_that_was_not_chosen_does_not_apply(gate):
    assert (
        gate({}, budgets={"a": {"cost_per_answer": 0}}, options={"category": "b"}).verdict == "ship"
    )


def test_run_applies_floors_and_ceilings_to_scores_and_checks(gate):
    metrics = [{"name": "rmse", "max": 5}, {"name": "says-yes", "min": 1}]
    card = gate(
        {"scores": {"rmse": 6}},
        {"scores": {"rmse": 2}},
        command=shiphold.run,
        gate={"metrics": metrics},
    )
    assert [(b.variant, b.metric) for b in card.bounds if b.standing != "met"] == [("new", "rmse")]
    assert card.exit_status() == 3


@pytest.mark.parametrize(("rmse", "verdict"), [(1, "ship"), (2, "ship"), (4, "block")])
def test_a_score_is_read_in_its_own_direction(gate, rmse, verdict):
    rule = {"name": "rmse", "max": 5, "max_drop": 0.5, "higher_is_better": False}
    card = gate({"scores": {"rmse": rmse}}, {"scores": {"rmse": 2}}, gate={"metrics": [rule]})
    assert card.verdict == verdict
    assert card.bounds[1].change.low < rmse - 2 < card.bounds[1].change.high


@pytest.mark.parametrize(
    ("scores", "extra", "verdict"),
    [
        ({"a": 0.1, "b": 0.9, "c": 0.9}, [], "ship"),
        ({"a": 0.1, "b": 0.1, "c": 0.9}, [], "block"),
        ({"a": 0.1, "b": 0.9, "c": 0.9}, [{"name": "a", "min": 0.5}], "block"),
        ({"b": 0.9, "c": 0.9}, [], "hold"),
    ],
)
def test_a_majority_outvotes_a_drop_but_no_floor_and_nothing_missing(gate, scores, extra, verdict):
    rules = {"metrics": drops(*"abc") + extra, "aggregate": "majority"}
    card = gate({"scores": scores}, {"scores": dict.fromkeys("abc", 0.9)}, gate=rules)
    assert card.verdict == verdict
    if verdict == "ship":
        assert "not blocking" in card.reasons[-1].message


def test_warn_mode_keeps_the_verdict_and_labels_it(gate, project):
    card = gate({"c0": {"script": "f"}}, gate={"mode": "warn"})
    shown = project.shiphold("report", "run")
    assert (card.verdict, card.blocking, shown.status) == ("block", False, 0)
    assert "not blocking" in shown.stdout


def test_warn_mode_does_not_excuse_what_was_not_measured(gate):
    assert gate({"usage": None}, gate={"mode": "warn", "max_cost_increase": 0.2}).exit_status() == 4


def test_an_accepted_regression_ships_and_stays_visible(gate):
    card = gate(
        {"c0": {"script": "f"}}, cases=10, gate={"accept": [{"case": "c0", "reason": "policy"}]}
    )
    assert (card.verdict, card.comparisons[0].excluded_cases) == ("ship", ["c0"])
    assert "c0 (policy)" in card.reasons[-1].message


def test_accepting_every_case_leaves_nothing_to_ship_on(gate):
    accept = [{"case": f"c{i}", "reason": "why not"} for i in range(3)]
    assert "too_few_cases" in codes(gate({}, cases=3, gate={"accept": accept}))


def test_flaky_cases_are_chosen_on_trials_that_the_comparison_does_not_use(gate):
    card = gate({"c0": {"script": "f"}}, {"c0": {"script": "pppf"}}, gate={"flaky": "exclude"})
    assert (card.verdict, card.comparisons[0].excluded_cases) == ("ship", ["c0"])
    assert card.variants["old"].trials - card.variants["new"].trials == 4 * 40


def test_a_claim_about_a_population_ships_100_cases_that_all_pass(gate):
    assert gate({}, cases=100, gate={"claim": "population"}).verdict == "ship"


def test_a_claim_about_a_population_says_that_it_has_too_few_cases_before_spending(gate, project):
    with pytest.raises(shiphold.InputError, match="72"):
        gate({}, cases=71, gate={"claim": "population"})
    assert not (project.folder / "run").exists()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"gate": {"metrics": [{"name": "f1", "max_drop": 0.1}]}}, "higher_is_better"),
        ({"gate": {"metrics": [{"name": "tokens_per_anwser", "max": 1}]}}, "Did you mean"),
        (
            {"gate": {"metrics": [{"name": "cost_usd", "max": 1, "higher_is_better": True}]}},
            "less is",
        ),
        ({"gate": {"metrics": [{"name": "f1"}]}}, "any value passes"),
        ({"gate": {"aggregate": "majorty"}}, "majorty"),
        ({"gate": {"accept": [{"case": "c99", "reason": "x"}]}}, "no case `c99`"),
        ({"budgets": {"c": {"cost_per_answer": 1}}}, "no case has the category `c`"),
        ({"budgets": {"a": {"cost": 1}}}, "no built-in metric"),
    ],
)
def test_a_mistake_in_the_policy_is_refused_before_anything_runs(gate, settings, message):
    with pytest.raises(shiphold.InputError, match=rf"suite.yaml:1: .*{message}"):
        gate({}, **settings)


def test_extra_columns_of_a_results_file_are_metrics(project):
    rows = [
        f"{v},c{i},{t},1,{f1}"
        for v, f1 in [("a", 0.9), ("b", 0.5)]
        for i in range(50)
        for t in "01"
    ]
    results = project.write("r.csv", "\n".join(["variant,case,trial,passed,f1", *rows]))
    card = shiphold.compare(
        results, suite=project.write("s.yaml", {"gate": {"metrics": drops("f1")}})
    )
    assert codes(card) == ["metric_failed"]


def test_a_claim_about_a_population_stops_paying_when_only_more_cases_would_help(gate):
    card = gate({}, cases=80, gate={"claim": "population"})
    assert (card.hold, card.comparisons[0].rounds) == ("undecided", 5)
    assert 10 <= int(card.reasons[0].next.split()[2]) <= 20


@pytest.mark.parametrize(
    "bound",
    [
        {"gate": {"metrics": [{"name": "says-yes", "min": 0.95}]}},
        {"budgets": {"a": {"pass_rate": 0.95}}},
        {"gate": {"metrics": [{"name": "quality", "min": 0.78}]}},
        {"gate": {"metrics": [{"name": "leaked", "max": 0.01}]}},
    ],
)
def test_no_bound_on_answers_is_met_by_dropping_hard_cases(gate, bound):
    gives_up = {f"c{i}": {"calls": "a crash"} for i in (0, 2, 4)}
    scored = {"scores": {"quality": 0.8, "leaked": 0}}
    card = gate(scored | gives_up, scored, command=shiphold.run, **bound)
    assert (codes(card), card.exit_status()) == (["threshold_unproven"], 4)


@pytest.mark.parametrize(
    ("cost", "gate", "is_noted"),
    [(3, {}, True), (1.1, {}, False), (3, {"max_cost_increase": 9}, False)],
)
def test_a_dearer_candidate_is_named_unless_its_cost_has_a_bound(project, cost, gate, is_noted):
    sides = ("main", 1), ("new", cost)
    rows = [f"{v},c{n},{t},1,{usd}" for v, usd in sides for n in range(50) for t in range(4)]
    file = project.write("r.csv", "\n".join(["variant,case,trial,passed,cost_usd", *rows]))
    card = shiphold.compare(file, suite=project.write("policy.yaml", {"gate": gate}))
    notes = [reason.message for reason in card.reasons if reason.code == "costs_more"]
    assert (card.verdict, notes) == ("ship", ["a trial of new costs 200% more"] * is_noted)


@pytest.mark.parametrize(
    ("ms", "gate", "is_noted"),
    [(500, {}, True), (5, {}, False), (500, {"max_latency_increase": 9}, False)],
)
def test_a_slower_candidate_is_named_unless_it_is_bounded_or_still_fast(
    project, ms, gate, is_noted
):
    sides = ("main", ms), ("new", 2 * ms)
    rows = [f"{v},c{n},{t},1,{took}" for v, took in sides for n in range(50) for t in range(4)]
    file = project.write("r.csv", "\n".join(["variant,case,trial,passed,latency_ms", *rows]))
    card = shiphold.compare(file, suite=project.write("policy.yaml", {"gate": gate}))
    notes = [reason.message for reason in card.reasons if reason.code == "slower"]
    assert (card.verdict, notes) == ("ship", ["a trial of new takes 100% longer"] * is_noted)
