import asyncio
import json

import pytest

import shiphold
from shiphold.checks.grader import Grader
from shiphold.checks.judge import parts_of
from shiphold.checks.trial import Trial
from shiphold.errors import InputError
from shiphold.exchange import Turn
from shiphold.gating.baselines.gate_changes import gate_changes
from shiphold.gating.existing.grade import grade
from shiphold.gating.existing.pairwise import pairwise
from shiphold.gating.existing.regrade import regrade
from shiphold.records.folder import RunFolder
from shiphold.runner.eval_files import named_by_checks
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.load import load_suite
from shiphold.suite.schema.suite_file import Case
from tests.in_process import project as project
from tests.judges.bench import chat, ruling

AGENT = """
    import shiphold

    def run(text):
        trial = shiphold.current_trial()
        if trial.params.get("crashes") == trial.case:
            raise RuntimeError
        return shiphold.Reply(f"{trial.variant} says {text}", usage={"cost_usd": 0.0})
"""
PRICE = {"input": 1, "output": 1}
TWO = [{"name": "old", "model": "small-1"}, {"name": "new", "model": "small-2"}]


@pytest.fixture
def write_suite(project, server):
    def write(**keys):
        project.write("agent.py", AGENT)
        project.write("kind.yaml", "version: 1\nquestion: Is it kind?")
        usual = {
            "agent": {"python": "agent:run"},
            "judge": server.backend(price=PRICE),
            "checks": [{"judge": "kind.yaml"}],
            "cases": [{"id": f"c{n}", "input": f"q{n}"} for n in range(4)],
            "repeats": 2,
        }
        return project.write("suite.json", usual | keys)

    return write


def recorded(project, run="run"):
    folder = RunFolder(project.folder / run)
    return folder.manifest(), list(folder.attempts(folder.manifest()))


def spend(attempts):
    judged = [each for attempt in attempts for each in attempt.judged.values()]
    return sum(j.calls for j in judged), pytest.approx(sum(j.cost_usd for j in judged))


def test_a_run_records_its_judges_and_a_rerun_calls_none(project, server, write_suite):
    server.respond = lambda body: [chat(ruling("no" if "q0" in str(body) else "yes"))]
    shiphold.run(write_suite(), out="run")
    manifest, attempts = recorded(project)
    info = manifest.conditions.judges["judge:kind"]
    assert (info.id, info.version, info.model) == ("kind", "1", "arbiter-1")
    assert {(a.case, a.passed, a.judged["judge:kind"].score) for a in attempts} == {
        *(("c0", False, 0), ("c1", True, 1), ("c2", True, 1), ("c3", True, 1))
    }
    assert spend(attempts) == (4, 0.004)
    assert {a.cost_usd for a in attempts} == {0}
    shiphold.run(write_suite(), out="again")
    assert (len(server.received), spend(recorded(project, "again")[1])) == (4, (0, 0))


def test_a_judge_that_answers_in_prose_gives_hold(project, server, write_suite):
    server.respond = lambda _: [chat("Looks great to me. PASS")]
    checks = [{"judge": "kind.yaml"}, {"contains": "says"}]
    cases = [{"id": n, "input": "q"} for n in range(60)]
    gate = {"uncalibrated_judges": "count"}
    write_suite(variants=TWO, checks=checks, cases=cases, max_attempts=1, gate=gate)
    ran = project.shiphold("gate", "suite.json", "--json", "--out", "run")
    assert (ran.status, ran.card["verdict"]) == (4, "hold")
    assert "Unclosed" not in ran.stderr
    assert "Looks great to me" in project.lines("run/raw/failures.jsonl")[0]["detail"]
    server.says("yes")
    assert shiphold.gate("suite.json", resume="run").verdict == "ship"


def test_a_resume_asks_only_the_judges_that_erred(project, server, write_suite):
    server.respond = lambda body: [chat("Hm." if "Is it kind" in str(body) else ruling("yes"))]
    checks = [{"judge": "kind.yaml"}, {"judge": "answers-question"}]
    shiphold.run(write_suite(checks=checks, max_attempts=1, repeats=1), out="run")
    (project.folder / ".shiphold").rename(project.folder / "lost")
    server.says("no")
    shiphold.run("suite.json", resume="run")
    _, attempts = recorded(project)
    assert all(
        a.checks == {"judge:kind": "fail", "judge:answers-question": "pass"} for a in attempts
    )
    assert spend(attempts) == (12, 0.012)


def test_an_edited_judge_refuses_a_resume_and_a_regrade_applies_it(project, server, write_suite):
    shiphold.run(write_suite(), out="run")
    project.write("kind.yaml", "version: 2\nquestion: Is it kind?\npasses: no")
    with pytest.raises(InputError, match="checks of cases changed"):
        shiphold.run("suite.json", resume="run")
    regrade(project.folder / "run", None)
    manifest, attempts = recorded(project)
    assert manifest.conditions.judges["judge:kind"].version == "2"
    assert {a.passed for a in attempts} == {False}
    assert spend(attempts) == (8, 0.008)


@pytest.mark.parametrize("size", [2, 60])
def test_a_regrade_stops_at_a_refused_key_and_keeps_the_grades(project, server, write_suite, size):
    cases = [{"id": n, "input": f"q{n}"} for n in range(size)]
    shiphold.run(write_suite(cases=cases, repeats=1, concurrency=2), out="run")
    before = recorded(project)
    project.write("kind.yaml", "version: 2\nquestion: Is it kind?\npasses: no")
    server.respond = lambda _: [{"error": {"message": "bad key"}}, 401]
    ran = project.shiphold("regrade", "run")
    assert (ran.status, recorded(project)) == (1, before)
    assert "judge:kind gives no verdict: auth_error: HTTP 401" in ran.stderr
    assert len(server.received) - size <= 7
    server.says("yes")
    regrade(project.folder / "run", None)
    assert {a.passed for a in recorded(project)[1]} == {False}


def test_the_cap_covers_judges(project, server, write_suite):
    cases = [{"id": n, "input": f"q{n}"} for n in range(10)]
    shiphold.run(write_suite(cases=cases, max_cost_usd=0.0035), out="run")
    assert (recorded(project)[0].stop.code, len(server.received)) == ("max_cost_usd", 3)


def test_a_resume_retries_judges_only_with_what_the_cap_has_left(server, write_suite):
    server.says("hm")
    shiphold.run(write_suite(max_cost_usd=0.0055, max_attempts=1, repeats=1), out="run")
    server.says("yes")
    shiphold.run("suite.json", resume="run")
    assert len(server.received) == 5


def test_stored_baseline_trials_keep_their_verdicts_and_cost_nothing(project, write_suite):
    suite = write_suite(variants=TWO, checks=[{"judge": "kind.yaml"}, {"contains": "says"}])
    shiphold.run(suite, variant="old", out="stored")
    shiphold.gate(suite, baseline_run="stored", out="run")
    manifest, attempts = recorded(project)
    assert {a.judged["judge:kind"].score for a in attempts if a.stored} == {1}
    assert (
        RunFolder(project.folder / "run").table(manifest).overhead().judges["judge:kind"].calls == 4
    )


def test_a_cap_stops_at_a_judge_of_unknown_price(project, server, write_suite):
    shiphold.run(write_suite(judge=server.backend(), max_cost_usd=5), out="run")
    assert (recorded(project)[0].stop.code, len(server.received)) == ("cost_not_reported", 1)


def test_graded_outputs_leave_the_reference_to_the_judge(project, server, write_suite):
    project.write("out.csv", "prompt,output,reference\nCapital?,It is Paris.,Paris\n")
    grade("out.csv", suite=write_suite(checks=[{"judge": "matches-reference"}]), out="run")
    regrade(project.folder / "run", None)
    manifest, [attempt] = recorded(project)
    assert attempt.checks == {"judge:matches-reference": "pass"}
    assert list(manifest.conditions.judges) == ["judge:matches-reference"]
    assert len(server.received) == 1


def test_a_judge_listed_by_both_case_and_suite_is_one_check(project, write_suite):
    cases = [{"id": "a", "input": "q", "checks": [{"judge": "kind.yaml"}]}]
    shiphold.run(write_suite(cases=cases), out="run")
    assert recorded(project)[1][0].checks == {"judge:kind": "pass"}


def test_skipping_judges_passes_nothing_unchecked(project, write_suite):
    suite = load_suite(write_suite(judge=None))
    with Workspace(project.folder) as workspace:
        grading = Grader(suite, workspace, "skip").grade(
            Trial(suite.cases[0], "a", None, (), None, None), None
        )
        found = asyncio.run(grading)
    assert (found.passed, found.checks) == (None, {})


def test_a_trial_is_shown_with_its_turns_and_what_changed():
    case = Case("a", "Book it", followups=("Tuesday",), reference="Booked")
    worlds = {"slots": ["mon"], "open": True}, {"slots": ["mon", "tue"], "open": False}
    parts = parts_of(Trial(case, "Done", None, [Turn("Book it", "When?")], *worlds))
    assert parts.input == [{"input": "Book it", "output": "When?"}, {"input": "Tuesday"}]
    assert parts.reference == "Booked"
    assert parts.state_change == [
        {"path": "slots.1", "change": "added", "after": "tue"},
        {"path": "open", "change": "changed", "before": True, "after": False},
    ]


def test_another_backend_is_a_gate_change_and_a_judge_an_eval_file(project, server, write_suite):
    then = load_suite(write_suite())
    other = server.backend(model="arbiter-2", url=f"{server.url}/v1?key=hush")
    [change] = gate_changes(then, load_suite(write_suite(judge=other)), ())
    assert "arbiter-1" in change
    assert "arbiter-2" in change
    assert "hush" not in change
    assert named_by_checks(then) == {project.folder / "kind.yaml"}


def prefers_new(body):
    text = body["messages"][1]["content"]
    return [chat(ruling("a" if text.index("new says") < text.index("old says") else "b"))]


def test_pairwise_counts_a_win_in_both_orders_and_a_crash_as_a_loss(project, server, write_suite):
    variants = [TWO[0], TWO[1] | {"params": {"crashes": "c0"}}]
    shiphold.gate(write_suite(variants=variants, checks=[{"contains": "says"}]), out="run")
    server.respond = prefers_new
    ran = project.shiphold("judge", "pairwise", "run", "--judge", "kind.yaml", "--json")
    found = json.loads(ran.stdout)
    rates = [found[f"{k}_rate"]["value"] for k in ("win", "tie", "loss", "first_place")]
    assert (ran.status, rates) == (0, [0.75, 0, 0.25, 0.5])
    assert (found["pairs"], found["forfeits"], found["judge_calls"]) == (8, 2, 6)
    assert found["win_rate"]["low"] < 0.5


@pytest.fixture
def compared(project, write_suite):
    shiphold.run(write_suite(variants=TWO, checks=[{"contains": "says"}]), out="run")
    return lambda: pairwise(project.folder / "run", "kind.yaml")


def test_a_judge_that_always_picks_the_first_gives_ties_and_shows_its_bias(server, compared):
    server.says("a")
    found = compared()
    assert (found.tie_rate.value, found.first_place_rate.value, found.consistency.value) == (
        1,
        1,
        0,
    )


def test_a_pairwise_error_is_no_tie(server, compared):
    server.says("both")
    found = compared()
    assert (found.errors, found.tie_rate.value, found.exit_status()) == (8, None, 4)


def test_pairwise_is_refused_within_one_family(server, compared, write_suite):
    server.says("a", model="small-9")
    with pytest.raises(InputError, match="small-9 and the agent's small-1 are of one family"):
        compared()
    write_suite(judge=server.backend(model="small-3"))
    with pytest.raises(InputError, match="small-3"):
        compared()
    assert all(each.body["model"] != "small-3" for each in server.received)
