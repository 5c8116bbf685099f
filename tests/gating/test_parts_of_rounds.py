"""A gate that settles on less than whole rounds."""

import json
import re

import numpy as np
import pytest

import shiphold
from shiphold.records.folder import RunFolder
from shiphold.scorecard.weighing.bets import Bets
from shiphold.trust.runs import Run, inputs_of, open_suite
from tests.in_process import project as project

AGENT = """
    from shiphold import Reply, current_trial

    def flaky(n):
        trial = current_trial()
        shift = trial.trial // 2 + 1 if trial.variant == "new" else 0
        return n >= 12 or (n + trial.trial + shift) % 2 == 0

    def stalling(n):
        stalls = n < 12 and current_trial().trial == 2
        return Reply(None, outcome="timeout") if stalls else flaky(n)

    def broken(n):
        return current_trial().variant == "old" or n % 2 == 0

    def one_broken(n):
        return n % 10 > 0 and (current_trial().variant != "new" or n % 2 == 0)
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
    to_label = Run.of(RunFolder(out)).answers(inputs_of(open_suite(project.folder / "suite.yaml")))
    assert len(list(to_label)) == 400


def test_timeouts_in_a_row_among_the_cases_that_split_do_not_stop_the_gate(project):
    card = shiphold.gate(suite(project, "stalling", 100), out=project.folder / "run")
    assert (card.verdict, card.variants["new"].outcomes["timeout"]) == ("ship", 12)


def test_one_of_several_candidates_keeps_its_result_when_compared_alone(project):
    variants, out = [{"name": name} for name in ("old", "new", "other")], project.folder / "run"
    card = shiphold.gate(suite(project, "flaky", 100, variants=variants), out=out)
    assert shiphold.compare(out, candidate="new").comparisons == card.comparisons[:1]


def test_whole_rounds_go_on_when_the_cases_that_split_have_no_stored_trials_left(project):
    path, stored = suite(project, "flaky", 100, variants=[{"name": "new"}]), project.folder / "old"
    shiphold.run(path, repeats=3, out=stored)
    outcomes = project.lines("old/outcomes.jsonl")
    for line in outcomes:  # as if the agent had had other luck, and split on each flaky case
        line["passed"] ^= int(line["case"][1:]) < 12
    (stored / "outcomes.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in outcomes))
    card = shiphold.gate(path, baseline_run=stored, out=project.folder / "run")
    assert card.comparisons[0].rounds == 3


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


def test_rates_over_a_sample_and_over_all_cases_say_what_they_cover(project):
    suite(project, "one_broken", 300, variants=[{"name": name} for name in ("old", "new", "fine")])
    text = " ".join(project.shiphold("gate", "suite.yaml").stdout.split())
    assert re.search(r"pass rate cases .* old 90.0% \S+ 300 .* new \S+ \S+ 128 ", text)
    old, new = map(float, re.search(r"on them, (\S+)% fell to (\S+)%", text).groups())
    assert old - new == pytest.approx(float(re.search(r"fell by (\S+)", text)[1]), abs=0.11)


def test_a_sample_does_not_pass_for_the_suite_in_another_comparison(project):
    path, first, second = suite(project, "broken", 300), project.folder / "a", project.folder / "b"
    for out in (first, second):
        assert shiphold.gate(path, out=out).comparisons[0].rounds == 1
    card = shiphold.compare(first, second, baseline="old", candidate="old", single_trial=True)
    assert [reason.code for reason in card.reasons] == ["cases_missing"]


def test_leaving_out_a_case_keeps_the_rest_of_its_sample():
    bets, kept = Bets(0.025, 0.025, sizes=(128,)), np.arange(600) % 3 > 0
    [of_all], [of_kept] = bets.samples(np.ones(600, bool), 0), bets.samples(kept, 0)
    assert of_kept.sum() == of_kept[kept].sum() == 128
    assert of_kept[of_all & kept].all()


def test_a_large_gate_killed_in_its_second_round_resumes_to_its_broken_bound(project):
    out = project.folder / "run"
    straight = shiphold.gate(suite(project, "flaky", 300, threshold=0.999), out=out)
    log = out / "outcomes.jsonl"
    log.write_text("".join(log.read_text().splitlines(keepends=True)[:900]))
    resumed = shiphold.gate(resume=out)
    assert (resumed.verdict, resumed.run_calls) == ("block", straight.run_calls)


def test_an_exact_number_of_repeats_runs_every_case(project):
    card = shiphold.gate(suite(project, "broken", 300, repeats=1), out=project.folder / "run")
    assert (card.verdict, card.agent_calls) == ("block", 600)
