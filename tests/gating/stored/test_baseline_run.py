"""Gates whose baseline trials come from earlier runs."""

import json
import shutil
import subprocess
from collections import Counter
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

import shiphold
from shiphold.gating.steering import Batch
from shiphold.gating.stored.trials import split_stored
from shiphold.records.marks import FIRST_RERUN

AGENT = """
    import os
    import uuid

    import shiphold

    async def answer(text):
        trial = shiphold.current_trial()
        if f"{trial.case}/{trial.trial}" == os.environ.get("LIMITED"):
            return shiphold.Reply(outcome="rate_limited")
        wrong = trial.model == "broken" and trial.case == "c0"
        wrong = wrong or trial.case == os.environ.get("WRONG")
        return shiphold.Reply(output="no" if wrong else "yes", trace_id=uuid.uuid4().hex)
"""
CASES = [{"id": f"c{i}", "input": f"q{i}", "expect": "yes"} for i in range(10)]
OLD, NEW = {"name": "old", "model": "a"}, {"name": "new", "model": "b"}


@pytest.fixture
def suite(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    project.write("agent.py", AGENT)

    def write(**keys):
        usual = {"agent": {"python": "agent:answer"}, "cases": CASES, "variants": [OLD, NEW]}
        return project.write("suite.yaml", {**usual, "max_attempts": 1, **keys})

    write()
    return write


def store(out="store", repeats=3, **options):
    return shiphold.run("suite.yaml", out=out, variant="old", repeats=repeats, **options)


def gate(baseline_run="store", out="gate", **options):
    return shiphold.gate("suite.yaml", out=out, baseline_run=baseline_run, **options)


def adopted(project, run="gate"):
    """The stored attempts of a run, none of which may be there twice."""
    lines = [line for line in project.lines(f"{run}/outcomes.jsonl") if line.get("stored")]
    assert len({line["trace_id"] for line in lines}) == len(lines)
    return lines


def manifest_of(project, run, **changes):
    manifest = json.loads((project.folder / run / "manifest.json").read_text()) | changes
    project.write(f"{run}/manifest.json", manifest)
    return manifest


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).isoformat()


def codes(card):
    return [reason.code for reason in card.reasons]


def git(*args):
    who = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    subprocess.run(["git", *who, *args], check=True, capture_output=True)


def commit_on_main(project):
    project.write(".gitignore", "__pycache__\n.shiphold\ngate\nstore\n")
    git("init", "-b", "main")
    git("add", ".")
    git("commit", "-m", "Start")


def test_the_store_serves_the_first_rounds_of_the_baseline_and_no_rerun():
    both = np.ones(2, bool)
    batch = Batch({trial: {"old": both, "new": both} for trial in (0, 1, FIRST_RERUN)})
    stored, fresh = split_stored(batch, "old", np.array([1, 2]))
    assert {trial: sides["old"].tolist() for trial, sides in stored.trials.items()} == {
        0: [True, True],
        1: [False, True],
    }
    assert (len(stored), len(fresh), len(batch)) == (3, 9, 12)


def test_stored_trials_are_used_once_and_then_topped_up(project, suite):
    store()
    ran = project.installed("gate", "suite.yaml", "--baseline-run=store", "--out=gate", "--json")
    assert (ran.status, ran.codes) == (0, ["no_worse", "stored_baseline"])
    assert Counter(line["trial"] for line in adopted(project)) == {0: 10, 1: 10, 2: 10}
    assert ran.card["agent_calls"] == len(project.lines("gate/outcomes.jsonl")) - 30
    assert manifest_of(project, "gate")["baseline_runs"] == ["../store"]


def test_a_suspect_is_rerun_afresh_and_only_the_rounds_played_are_adopted(project, suite):
    suite(variants=[OLD, NEW | {"model": "broken"}])
    store(repeats=20)
    assert gate().comparisons[0].regressed_cases == ["c0"]
    assert {line["trial"] for line in adopted(project)} == {0, 1}


def test_a_cap_counts_only_the_fresh_trials_and_leaves_no_half_round(project, suite):
    store(repeats=10)
    assert (gate(max_agent_calls=45).agent_calls, len(adopted(project))) == (40, 40)


def test_an_unmeasured_trial_gives_way_to_the_next(project, suite, monkeypatch):
    monkeypatch.setenv("LIMITED", "c0/1")
    store()
    monkeypatch.delenv("LIMITED")
    assert gate().verdict == "ship"
    assert [line["trial"] for line in adopted(project) if line["case"] == "c0"] == [0, 1]


def test_a_trial_whose_check_erred_is_not_reused(project, suite):
    store()
    first, *rest = project.lines("store/outcomes.jsonl")
    erred = first | {"passed": None, "checks": {"expect": "error"}}
    project.write("store/outcomes.jsonl", "".join(f"{json.dumps(a)}\n" for a in [erred, *rest]))
    assert (gate().verdict, len(adopted(project))) == ("ship", 29)


def test_only_whole_rounds_of_a_run_that_was_cut_short_are_used(project, suite):
    store(max_agent_calls=27)
    gate()
    assert len(adopted(project)) == 20


def test_changed_and_new_cases_are_run_afresh(project, suite):
    store()
    changed = [CASES[0] | {"input": "other"}, CASES[1] | {"checks": [{"regex": "y"}]}]
    suite(cases=[*changed, *CASES[2:], CASES[0] | {"id": "added"}])
    assert gate().verdict == "ship"
    assert {line["case"] for line in adopted(project)} == {f"c{i}" for i in range(2, 10)}


@pytest.mark.parametrize(
    ("keys", "recorded", "said"),
    [
        ({"variants": [OLD | {"model": "z"}, NEW]}, {}, "model"),
        ({"variants": [OLD | {"params": {"heat": 1}}, NEW]}, {}, "params"),
        ({"timeout": 5}, {}, "timeout changed from 120 s to 5 s"),
        ({"hooks": {"setup": {"python": "agent:answer"}}}, {}, "hooks"),
        ({"checks": [{"regex": "y"}]}, {}, "the checks changed"),
        ({}, {"started": days_ago(8)}, "8.0 days old"),
        ({}, {"exposure": {"changed": ["cases.yaml"]}}, "changed while it ran: cases.yaml"),
        ({}, {"exposure": {"quoted": ["cases.yaml"]}}, "quoted eval files: cases.yaml"),
    ],
)
def test_a_run_that_does_not_fit_is_refused_and_nothing_is_left(
    project, suite, keys, recorded, said
):
    store()
    suite(**keys)
    manifest_of(project, "store", **recorded)
    with pytest.raises(shiphold.InputError, match=said):
        gate()
    assert not (project.folder / "gate").exists()


def test_age_is_counted_through_a_chain_of_runs(project, suite):
    store()
    manifest_of(project, "store", started=days_ago(6))
    gate()
    gate("gate", out="second")
    suite(max_baseline_age_days=5)
    with pytest.raises(shiphold.InputError, match=r"6\.0 days old"):
        gate("second", out="third")


def test_a_candidates_trials_are_never_reused(suite):
    shiphold.gate("suite.yaml", out="store", repeats=2)
    with pytest.raises(shiphold.InputError, match="its trials of old cannot stand in"):
        gate(baseline="new")


def test_a_trial_that_several_runs_hold_is_used_once(project, suite):
    store()
    store("more", repeats=1)
    gate(out="first", repeats=2)
    gate(out="second", repeats=3)
    shutil.copytree("store", "copy")
    gate(["first", "second", "store", "copy", "more"], repeats=9)
    assert len(adopted(project)) == 40


def test_a_resume_carries_on_with_the_same_store(project, suite):
    store(repeats=5)
    assert gate(max_repeats=2).hold == "undecided"
    assert gate(resume="gate", max_repeats=3).agent_calls == 10
    assert shiphold.gate(resume="gate", max_repeats=30).verdict == "ship"
    assert len(adopted(project)) == 50


def test_a_resume_takes_no_other_store_and_outlives_its_own(project, suite):
    store()
    store("other")
    gate(max_repeats=2)
    with pytest.raises(shiphold.InputError, match="cannot change --baseline-run"):
        gate("other", resume="gate")
    shutil.rmtree("store")
    assert codes(shiphold.gate(resume="gate", max_repeats=30)) == ["no_worse", "stored_run_lost"]
    assert len(adopted(project)) == 20


def test_latest_is_the_newest_finished_run_of_this_baseline(project, suite):
    for name, age in [("z-older", 3), ("newer", 2), ("killed", 1)]:
        store(f".shiphold/runs/{name}")
        manifest_of(project, f".shiphold/runs/{name}", started=days_ago(age))
    manifest_of(project, ".shiphold/runs/killed", stop=None)
    shiphold.run("suite.yaml", variant="new")
    project.write(".shiphold/runs/foreign/manifest.json", {"format": "shiphold/run@9"})
    gate("latest")
    assert manifest_of(project, "gate")["baseline_runs"] == ["../.shiphold/runs/newer"]


def test_without_a_latest_run_the_baseline_is_run_afresh(project, suite):
    ran = project.shiphold("gate", "suite.yaml", "--baseline-run=latest", "--out=gate")
    assert (ran.status, "run afresh" in ran.stdout, adopted(project)) == (0, True, [])


def test_the_gate_can_be_regraded_without_the_stored_run(suite):
    store()
    gate()
    shutil.rmtree("store")
    suite(checks=[{"regex": "never"}])
    old = shiphold.regrade("gate").variants["old"]
    assert {score.succeeded for score in old.missed_cases.values()} == {0}
    assert len(old.missed_cases) == old.cases


def test_trials_without_outputs_serve_a_gate_but_no_regrade(suite):
    store()
    shutil.rmtree("store/raw")
    assert codes(gate()) == ["no_worse", "stored_baseline", "stored_without_outputs"]
    with pytest.raises(shiphold.InputError, match="cannot regrade 30 stored baseline trials"):
        shiphold.regrade("gate")


@pytest.mark.parametrize("names", ["stor", ["store", "latest"]])
def test_a_misnamed_store_is_an_error(project, suite, names):
    store()
    with pytest.raises(shiphold.InputError):
        gate(names)
    assert not (project.folder / "gate").exists()


def test_one_variant_is_never_compared_with_itself_for_want_of_a_store(project, suite):
    suite(variants=[OLD])
    with pytest.raises(shiphold.InputError, match="no stored run"):
        gate("latest")
    assert not (project.folder / "gate").exists()


def test_one_variant_outside_git_must_be_the_stored_agent(project, suite):
    suite(variants=[OLD])
    store(repeats=30)
    assert codes(gate()) == ["no_worse", "stored_baseline"]
    project.write("agent.py", f"{AGENT}    EDITED = True\n")
    with pytest.raises(shiphold.InputError, match=r"agent\.py"):
        gate(out="second")


@pytest.mark.parametrize("against", [[], ["--against=main"]])
def test_a_run_of_another_commit_is_topped_up_from_that_commit(project, suite, against):
    suite(variants=[OLD])
    commit_on_main(project)
    store(None, repeats=2)
    git("switch", "-c", "branch")
    project.write("agent.py", AGENT.replace('trial.model == "broken" and ', ""))
    args = "gate", "suite.yaml", "--baseline-run=latest", "--out=gate", "--json", *against
    ran = project.shiphold(*args)
    assert ran.status == 3, ran.stderr
    assert (ran.card["comparisons"][0]["regressed_cases"], len(adopted(project))) == (["c0"], 20)
    resumed = project.shiphold(*args, "--resume=gate")
    assert (resumed.status, resumed.card["agent_calls"]) == (3, 0)


def test_a_run_whose_eval_files_changed_holds(project, suite):
    project.write("agent.py", "def answer(text): open('suite.yaml', 'a').write(' '); return 'yes'")
    ran = project.shiphold("gate", "suite.yaml", "--out=gate", "--json")
    assert (ran.status, ran.codes[0]) == (4, "eval_files_changed")
    assert manifest_of(project, "gate")["exposure"]["changed"] == ["suite.yaml"]


@pytest.mark.parametrize(
    ("repeats", "verdict", "code"),
    [(20, "block", "cases_regressed"), (2, "hold", "stored_trials_spent")],
)
def test_a_change_that_leaves_no_trace_is_never_in_the_baselines_trials(
    project, suite, monkeypatch, repeats, verdict, code
):
    suite(variants=[OLD])
    store(repeats=repeats)
    monkeypatch.setenv("WRONG", "c0")
    card = gate()
    assert (card.verdict, code in codes(card), card.exit_status("block") > 0) == (
        verdict,
        True,
        True,
    )
    baseline = [a for a in project.lines("gate/outcomes.jsonl") if a["variant"] == "stored"]
    assert baseline == adopted(project)
    assert shiphold.gate(resume="gate").agent_calls == 0


def test_spent_trials_are_to_be_stored_again_from_the_old_version(suite, monkeypatch):
    suite(variants=[OLD])
    store(repeats=2)
    monkeypatch.setenv("WRONG", "c0")
    (step,) = (each.next for each in gate().reasons if each.code == "stored_trials_spent")
    assert (step.startswith("put the old version back"), "--against" in step) == (True, False)


@pytest.mark.parametrize("stored", ["latest", None])
def test_a_commit_is_not_offered_as_the_baseline_of_a_url(suite, stored):
    for agent in ({"python": "agent:answer"}, {"http": "http://127.0.0.1:9/agent"}):
        suite(variants=[OLD], agent=agent)
        with pytest.raises(shiphold.InputError, match="one variant") as refusal:
            gate(stored)
        assert ("--against" in str(refusal.value)) == ("python" in agent)


def test_a_baseline_without_an_agent_spends_nothing_on_cases_that_it_lacks(suite):
    suite(variants=[OLD])
    store()
    suite(variants=[OLD], cases=[*CASES, CASES[0] | {"id": "added"}])
    card = gate()
    assert (card.hold, card.agent_calls) == ("unmeasured", 0)
    assert "too few stored trials of added" in card.reasons[0].message


def test_an_unchanged_agent_needs_no_store_that_fits(project, suite):
    suite(variants=[OLD], sources=["agent.py"])
    store()
    manifest_of(project, "store", started=days_ago(30))
    commit_on_main(project)
    for again in ({}, {"resume": "gate"}):
        card = gate(against="main", **again)
        assert (card.verdict, card.agent_calls, codes(card)[0]) == ("ship", 0, "unchanged")
