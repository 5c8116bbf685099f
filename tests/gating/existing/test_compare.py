"""Verdicts and reports on results that exist."""

import pytest

import shiphold


@pytest.fixture
def results(project):
    def write(name="results.csv", **variants):
        """Each variant is a list of cases, and each case a letter for each trial."""
        endings = {"p": "1,ok", "f": "0,ok", "t": ",timeout", "r": ",rate_limited", "e": ",ok"}
        rows = [
            f"{variant},c{case},{trial},{endings[letter]}\n"
            for variant, cases in variants.items()
            for case, letters in enumerate(cases)
            for trial, letter in enumerate(letters)
            if letter != "-"
        ]
        return project.write(name, "variant,case,trial,passed,outcome\n" + "".join(rows))

    return write


GOOD = ["ppppp"] * 200


@pytest.mark.parametrize(
    ("first_case", "verdict", "code"),
    [
        ("ppppp", "ship", "no_worse"),
        ("pprpp", "ship", "no_worse"),
        ("pffff", "ship", "no_worse"),
        ("fffff", "block", "cases_regressed"),
        ("ttttt", "block", "cases_regressed"),
        ("fff", "hold", "suspect_cases"),
        ("rrrrr", "hold", "case_unmeasured"),
        ("ppppe", "hold", "check_errors"),
        ("", "hold", "cases_missing"),
    ],
)
def test_what_one_case_does_to_the_verdict(results, first_case, verdict, code):
    card = shiphold.compare(results(a=GOOD, b=[first_case, *GOOD[1:]]))
    assert (card.verdict, card.reasons[0].code) == (verdict, code)


def test_an_all_pass_suite_has_an_interval_with_width(results):
    card = shiphold.compare(results(a=["ppp"] * 5, b=["ppp"] * 5))
    assert (card.hold, card.comparisons[0].delta.low) == (
        "undecided",
        pytest.approx(-3.8415 / 15, 1e-4),
    )


def test_one_trial_a_case_holds_unless_it_is_accepted(results, project):
    path = results(a=["p"] * 200, b=["p"] * 200)
    assert shiphold.compare(path).reasons[0].code == "single_trial"
    assert shiphold.compare(path, single_trial=True).verdict == "ship"
    assert shiphold.compare(path, suite=project.write("suite.yaml", "repeats: 1")).verdict == "ship"


def test_the_suite_gives_the_policy(results, project):
    path = results(a=["ppp"] * 10, b=["ppp"] * 10)
    suite = project.write("suite.yaml", {"gate": {"max_pass_drop": 0.2}})
    assert (shiphold.compare(path).verdict, shiphold.compare(path, suite=suite).verdict) == (
        "hold",
        "ship",
    )


def test_the_baseline_is_known_by_its_name_wherever_it_stands(results):
    card = shiphold.compare(results(candidate=["pf"] * 50, current=["pp"] * 50))
    assert (card.comparisons[0].baseline, card.verdict) == ("current", "block")


def test_two_files_are_baseline_and_candidate_even_under_one_variant_name(results):
    card = shiphold.compare(results("old.csv", a=["pp"] * 50), results("new.csv", a=["pf"] * 50))
    assert (card.verdict, card.comparisons[0].delta.value) == ("block", -0.5)


def test_results_are_not_compared_with_themselves(results):
    path = results(a=GOOD)
    for sources in [(path,), (path, path)]:
        with pytest.raises(shiphold.InputError):
            shiphold.compare(*sources)


def test_a_case_rewritten_under_its_id_is_not_paired_with_its_old_results(project):
    project.write("agent.py", "async def echo(text): return 'yes'")
    for run, text in [("old", "easy"), ("new", "hard")]:
        cases = [
            {"id": f"c{i}", "input": "same" if i else text, "expect": "yes"} for i in range(30)
        ]
        suite = project.write("suite.yaml", {"agent": {"python": "agent:echo"}, "cases": cases})
        shiphold.run(suite, out=project.folder / run)
    card = shiphold.compare(project.folder / "old", project.folder / "new")
    assert (card.hold, card.reasons[0].cases, card.comparisons[0].cases) == (
        "unmeasured",
        ["c0"],
        29,
    )


def test_a_report_in_which_every_trial_errored_does_not_exit_0(results):
    card = shiphold.report(results(a=["rrt"] * 4))
    assert (card.exit_status(), card.variants["a"].pass_rate.value) == (4, None)


def test_the_figures_beside_the_verdict(results):
    variant = shiphold.report(results(a=["ppp", "pff", "fff", "ppt"])).variants["a"]
    assert variant.pass_rate.value == pytest.approx((1 + 1 / 3 + 0 + 1) / 4)
    assert variant.success_rate.value == pytest.approx(0.5)
    assert (variant.flaky_cases, list(variant.missed_cases)) == (["c1"], ["c2", "c1", "c3"])
    assert (variant.outcomes, variant.cost_usd) == ({"ok": 11, "timeout": 1}, None)
    assert shiphold.report(results(a=["ppp", "pff"])).variants["a"].noise_band == 0.5


def test_a_cost_that_is_partly_unknown_has_no_total(project):
    path = project.write("r.csv", "variant,case,trial,passed,cost_usd\na,x,0,1,2\na,x,1,1,\n")
    variant = shiphold.report(path).variants["a"]
    assert (variant.cost_usd, variant.counters["cost_usd"].n) == (None, 1)


def test_a_variant_named_like_a_candidate_is_never_taken_as_the_baseline(results):
    card = shiphold.compare(results(candidate=["pf"] * 50, v1=["pp"] * 50))
    assert (card.comparisons[0].baseline, card.verdict) == ("v1", "block")


def test_a_baseline_that_is_a_guess_is_called_one(results):
    assert shiphold.compare(results(a=GOOD, b=GOOD)).reasons[-1].code == "baseline_guessed"


def test_a_later_attempt_cannot_hide_a_result(project):
    path = project.write("r.csv", "variant,case,trial,attempt,passed\na,x,0,1,0\na,x,0,2,1\n")
    with pytest.raises(shiphold.InputError, match="further attempt"):
        shiphold.report(path)


@pytest.mark.parametrize(
    ("before", "after", "code"),
    [
        (GOOD, ["ppppp", "pppp", "ppp", "pp"] * 50, "trials_missing"),
        (GOOD, ["ppppp"] * 5 + ["ppp"] * 195, "trials_missing"),
        (GOOD, ["p-ppp", "pp-pp", "-pppp", "pppp-"] * 50, "trials_missing"),
        (GOOD[:20], ["p"] * 5 + GOOD[:15], "trials_missing"),
        (GOOD, ["p" * 10] * 50 + GOOD[50:], "no_worse"),
        (["p" * 10] * 50 + GOOD[50:], GOOD, "no_worse"),
        (["p" * 10, "ppppp"] * 100, ["p" * 6, "ppp"] * 100, "no_worse"),
        (GOOD, ["ppp"] * 200, "no_worse"),
        (GOOD, ["pppp", *GOOD[1:]], "no_worse"),
        (GOOD, ["p" * 20, *GOOD[1:]], "no_worse"),
        (["ppppp", "pp"] * 100, ["pp", "ppppp"] * 100, "no_worse"),
    ],
)
def test_a_candidate_whose_failed_rows_may_be_absent_holds(results, before, after, code):
    assert shiphold.compare(results(a=before, b=after)).reasons[0].code == code
