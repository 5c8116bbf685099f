"""A gate that settles on less than whole rounds."""

import pytest

import shiphold

AGENT = """
    from shiphold import current_trial

    def flaky(n):
        trial = current_trial()
        shift = trial.trial // 2 + 1 if trial.variant == "new" else 0
        return n >= 12 or (n + trial.trial + shift) % 2 == 0

    def broken(n):
        return current_trial().variant == "old" or n % 2 == 0
"""


def suite(project, agent, cases, **settings):
    project.write("parts_agent.py", AGENT)
    written = {
        "agent": {"python": f"parts_agent:{agent}"},
        "variants": [{"name": "old"}, {"name": "new"}],
        "cases": [{"id": f"c{n}", "input": n, "expect": True} for n in range(cases)],
    }
    return project.write("suite.yaml", written | settings)


def test_only_the_cases_that_split_are_run_again_and_they_stay_out_of_the_rates(project):
    out = project.folder / "run"
    card = shiphold.gate(suite(project, "flaky", 100), out=out)
    [comparison], new = card.comparisons, card.variants["new"]
    later = {line["case"] for line in project.lines("run/outcomes.jsonl") if line["trial"] > 1}
    assert (card.verdict, comparison.rounds) == ("ship", 2)
    assert later == {f"c{n}" for n in range(12)}
    assert card.agent_calls == 400 + 2 * new.reruns < 600
    assert new.pass_rate.value == pytest.approx(0.94)
    assert -0.05 < comparison.delta.low == comparison.trail[-1].delta.low
    assert shiphold.compare(out).comparisons == card.comparisons


def test_a_hold_among_the_reruns_resumes_to_the_same_verdict_for_the_same_calls(project):
    path, out = suite(project, "flaky", 100), project.folder / "run"
    straight = shiphold.gate(path, out=project.folder / "straight")
    assert shiphold.gate(path, out=out, max_agent_calls=430).hold == "undecided"
    resumed = shiphold.gate(resume=out, max_agent_calls=5000)
    assert (resumed.verdict, resumed.run_calls) == ("ship", straight.run_calls)


def test_a_large_suite_blocks_a_large_drop_on_a_sample(project):
    suite(project, "broken", 600)
    ran = project.shiphold("gate", "suite.yaml", "--json", "--html", "report.html")
    [comparison] = ran.card["comparisons"]
    assert (ran.status, ran.card["agent_calls"], ran.codes) == (3, 256, ["worse", "sampled"])
    assert comparison["delta"]["low"] < -0.5 < comparison["delta"]["high"] < 0


def test_an_exact_number_of_repeats_runs_every_case(project):
    card = shiphold.gate(suite(project, "broken", 300, repeats=1), out=project.folder / "run")
    assert (card.verdict, card.agent_calls) == ("block", 600)
