import json
import signal

import pytest

import shiphold
from tests.runner.scratch import (
    PAIR,
    attempts,
    codes,
    commit_all,
    gate,
    notes,
    only,
    resume,
    run,
    write_suite,
)

YES = "async def answer(n): return note(n) or 'yes'"
SEEDED = """
    calls = 0

    async def answer(n):
        global calls
        calls += 1
        request = current_trial()
        key = f"{request.variant}/{request.case}/{request.trial}"
        note(key)
        if flag(f"die-at-{calls}"):
            (HERE / f"die-at-{calls}").unlink()
            os.kill(os.getpid(), signal.SIGKILL)
        chance = random.Random(key).random()
        await asyncio.sleep(chance / 500)
        broken = request.variant == "new" and n == 0
        return Reply("yes" if chance < 0.9 and not broken else "no", usage={"cost_usd": 0.25})
"""


def keys(project):
    return [f"{a['variant']}/{a['case']}/{a['trial']}" for a in attempts(project)]


def kill_at(project, call, *args):
    project.write(f"die-at-{call}", "")
    assert project.shiphold(*args).status == -signal.SIGKILL


def test_kill_9_loses_nothing_doubles_nothing_and_repeats_only_what_was_in_flight(project):
    write_suite(project, SEEDED, cases=20, repeats=3, concurrency=4)
    kill_at(project, 30, "run", "suite.yaml", "--out", "run")
    kept = keys(project)
    assert len(kept) >= 30 - 4
    assert shiphold.report(project.folder / "run").exit_status("block") == 4
    card = resume(project)
    assert (card.agent_calls, card.exit_status()) == (60 - len(kept), 0)
    assert len(set(keys(project))) == len(keys(project)) == 60
    assert not set(kept) & set(notes(project)[30:])


def test_torn_last_lines_cost_one_attempt(project):
    write_suite(project, "def answer(n): return 'no'", cases=5)
    run(project)
    for name in ("outcomes", "raw/transcripts", "raw/failures"):
        file = project.folder / f"run/{name}.jsonl"
        file.write_bytes(file.read_bytes()[:-9])
    assert resume(project).agent_calls == 1
    assert len(set(keys(project))) == len(keys(project)) == 5
    assert only(shiphold.regrade(project.folder / "run")).trials == 5


def decided(card):
    """The scorecard, less what depends on the clock or the command."""

    def timeless(mapping):
        varying = ("seconds", "latency", "run", "agent_calls", "next", "started", "sources")
        return {key: value for key, value in mapping.items() if not key.startswith(varying)}

    return json.loads(card.to_json(), object_hook=timeless)


def test_a_gate_killed_twice_ends_as_an_uninterrupted_one(project):
    suite = write_suite(project, SEEDED, cases=10, variants=PAIR, repeats={"min": 2}, concurrency=4)
    whole = shiphold.gate(suite, out=project.folder / "whole")
    kill_at(project, 25, "gate", "suite.yaml", "--out", "run")
    kill_at(project, whole.agent_calls - 25 - 2, "gate", "--resume", "run")
    assert decided(resume(project, shiphold.gate)) == decided(whole)
    assert max(a["trial"] for a in attempts(project)) >= 1_000_000


def test_resuming_a_finished_run_calls_nothing(project):
    write_suite(project, SEEDED, cases=10, variants=PAIR, repeats={"min": 2})
    first, again = gate(project), resume(project, shiphold.gate)
    assert (again.agent_calls, decided(again)) == (0, decided(first))


def test_an_undecided_gate_goes_on_under_a_higher_ceiling(project):
    write_suite(project, YES, cases=10, variants=PAIR, repeats={"min": 2, "max": 3})
    assert gate(project).hold == "undecided"
    with pytest.raises(shiphold.InputError, match="cannot lower"):
        resume(project, shiphold.gate, max_repeats=2)
    assert resume(project, shiphold.gate, max_repeats=40).verdict == "ship"


def case(id, input=0, **more):
    return {"id": id, "input": input, "expect": "yes"} | more


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"cases": 1}, "cases were removed: c1"),
        ({"cases": 3}, "cases were added: c2"),
        ({"cases": [case("c0"), case("c1", 9)]}, "input of cases changed: c1"),
        ({"cases": [case("c0", state=1), case("c1", 1)]}, "input of cases changed: c0"),
        ({"cases": [case("c0", expect="no"), case("c1", 1)]}, "checks of cases changed.*: c0"),
        ({"checks": [{"contains": "y"}]}, "checks of cases changed"),
        ({"hooks": {"reset": {"command": ["true"]}}}, "hooks changed"),
        ({"variants": [{"name": "old", "model": "big"}, PAIR[1]]}, "variant old changed"),
        ({"variants": [PAIR[0], {"name": "new", "params": {"a": 1}}]}, "variant new changed"),
        ({"variants": PAIR[:1]}, "no variant `new`"),
        ({"variants": [*PAIR, {"name": "newer"}]}, "variants or baseline changed"),
        ({"baseline": "new"}, "variants or baseline changed"),
        ({"agent": {"command": ["cat"]}}, "variant old changed"),
        ({"gate": {"max_pass_drop": 0.5}}, "policy changed"),
        ({"threshold": 0.5}, "policy changed"),
        ({"seed": 1}, "policy changed"),
        ({"repeats": 2}, "repeats changed"),
        ({"timeout": 9}, "timeout changed"),
        ({"max_attempts": 9}, "max_attempts changed"),
    ],
)
def test_a_changed_suite_is_refused_by_name(project, change, named):
    write_suite(project, YES, variants=PAIR)
    run(project, max_agent_calls=1)
    write_suite(project, **{"variants": PAIR} | change)
    with pytest.raises(shiphold.InputError, match=named):
        resume(project, max_agent_calls=99)
    assert len(notes(project)) == 1


def test_a_run_of_chosen_variants_goes_on_when_the_suite_gains_another(project):
    write_suite(project, YES, variants=PAIR)
    run(project, variant="new", max_agent_calls=1)
    write_suite(project, variants=[*PAIR, {"name": "newer"}])
    assert list(resume(project, max_agent_calls=2).variants) == ["new"]


@pytest.mark.parametrize(
    "option", [{"case": "c0"}, {"variant": "old"}, {"repeats": 3}, {"out": "elsewhere"}], ids=str
)
def test_changed_options_are_refused(project, option):
    write_suite(project, YES, variants=PAIR)
    run(project)
    with pytest.raises(shiphold.InputError, match="cannot change"):
        resume(project, **option)


def test_a_run_is_not_resumed_as_a_gate(project):
    write_suite(project, YES, variants=PAIR)
    run(project)
    with pytest.raises(shiphold.InputError, match="shiphold run"):
        resume(project, shiphold.gate)


@pytest.mark.parametrize("in_git", [False, True])
@pytest.mark.parametrize("file", ["agent.py", "prompts.py", "reset.sh"])
def test_changed_code_is_refused_until_it_is_put_back(project, file, in_git):
    project.write("prompts.py", "")
    project.write("reset.sh", "")
    write_suite(project, f"import prompts\n{YES}", hooks={"reset": {"command": ["sh", "reset.sh"]}})
    if in_git:
        commit_all(project)
    run(project, max_agent_calls=1)
    source = (project.folder / file).read_text()
    project.write(file, source + "\n# edited\n")
    with pytest.raises(shiphold.InputError, match=f"code changed: {file}"):
        resume(project)
    project.write(file, source)
    assert resume(project, max_agent_calls=2).exit_status() == 0


@pytest.mark.parametrize("committed", [False, True])
def test_any_changed_tracked_file_is_refused(project, committed):
    write_suite(project, YES)
    project.write("prompt é.txt", "Be kind.")
    commit_all(project)
    project.write("prompt é.txt", "Be brief.")
    run(project, max_agent_calls=1)
    project.write("prompt é.txt", "Be rude.")
    if committed:
        commit_all(project)
    with pytest.raises(shiphold.InputError, match="tracked files"):
        resume(project)


def test_committing_the_run_and_changing_its_pace_do_not_bar_a_resume(project):
    project.write(".gitignore", "notes.jsonl\n__pycache__\n")
    write_suite(project, YES)
    project.write("prompt.txt", "Be kind.")
    commit_all(project)
    project.write("prompt.txt", "Be brief.")
    run(project, max_agent_calls=1)
    write_suite(project, concurrency=2, max_calls_per_minute=6000, stop_after=9)
    commit_all(project)
    assert resume(project, max_agent_calls=2).exit_status() == 0


def test_retry_errors_redoes_only_unmeasured_trials_and_keeps_their_attempts(project):
    agent = """
        def answer(outcome):
            return "yes" if flag("mended") else Reply("no", outcome=outcome)
    """
    cases = [case(each, each) for each in ("ok", "crashed", "timeout", "rate_limited")]
    write_suite(project, agent, cases=cases, max_attempts=2)
    run(project)
    before = attempts(project)
    project.write("mended", "")
    assert resume(project).agent_calls == 0
    resume(project, retry_errors=True)
    *kept, new = attempts(project)
    assert (kept, new["case"], new["attempt"], new["passed"]) == (before, "rate_limited", 3, True)


def test_checks_that_erred_are_tried_again_without_the_agent(project):
    project.write(
        "grading.py",
        """
        from agent import flag

        def unwell(trial):
            return flag("mended") or 1 / 0

        def fickle(trial):
            return flag("mended") or trial.input == 0
        """,
    )
    write_suite(project, YES, checks=[{"python": "grading:unwell"}, {"python": "grading:fickle"}])
    assert codes(run(project)) == ["check_errors"]
    project.write("mended", "")
    card = resume(project)
    assert (card.reasons, len(notes(project))) == ([], 2)
    assert list(only(card).missed_cases) == ["c1"]
