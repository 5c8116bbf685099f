import sys

import pytest

import shiphold
from shiphold import InputError
from tests.drafting.shop import drafted, refund, talk
from tests.llm.loopback import serving

AGENT = """
    import shiphold

    def play(*calls):
        made = [{"name": n, "args": a, "result": shiphold.recorded_result(n, a)} for n, a in calls]
        return shiphold.Reply(" ".join(call["result"] for call in made), tool_calls=made)

    def right(message):
        return play(("refund", {"reason": "it was late", "order": float(message.split()[-1])}))

    def wrong(message):
        return play(("refund", {"order": 99}))

    def hides_it(message):
        try:
            wrong(message)
        except shiphold.NotRecorded as error:
            lost = {"name": "refund", "args": {"order": 99}, "result": f"Error: {error}"}
        return shiphold.Reply("ok", tool_calls=[lost, *right(message).tool_calls])

    def polls(message):
        return play(*[("status", {})] * message)
"""
COMMAND = """
    import hashlib, json, sys

    request = json.load(sys.stdin)
    call = json.dumps(["find", {"a": 1, "b": "é"}], separators=(",", ":"), ensure_ascii=False)
    print(json.dumps({"output": request["fakes"][hashlib.sha256(call.encode()).hexdigest()][0]}))
"""
ROWS = [refund(1, task_id=1), refund(1, of=2, task_id=1, reward=0), refund(3, task_id=3)]


@pytest.fixture
def run(project):
    project.write("agent.py", AGENT)
    return lambda suite, name="run", **options: shiphold.run(
        suite, out=project.folder / name, **options
    )


def only(card):
    return next(iter(card.variants.values()))


def test_a_replay_plays_only_the_rounds_that_were_recorded_and_says_what_it_is(project, run):
    card = run(drafted(project, ROWS))
    assert (only(card).outcomes, card.exit_status()) == ({"ok": 2}, 0)
    assert "replayed" in [reason.code for reason in card.reasons]


def test_no_recording_is_played_twice(project, run):
    card = run(drafted(project, ROWS), repeats=5)
    assert (only(card).outcomes, card.exit_status()) == ({"ok": 3, "not_recorded": 7}, 4)


def test_a_case_whose_input_was_changed_has_no_recording(project, run):
    suite = drafted(project, ROWS)
    file = project.folder / "suite.trust/cases/task-3.yaml"
    file.write_text(file.read_text().replace("Please", "Do not"))
    assert only(run(suite)).outcomes == {"ok": 2, "not_recorded": 2}


def test_recordings_with_more_turns_or_fewer_are_played_whole(project, run):
    hello, act = ("Hello", "Hi"), ("Stop it", ("cancel", {}, "ok"), "Done")
    rows = [talk(*turns, task_id=1) for turns in ([hello, act], [act], [hello, hello, act])]
    score = only(run(drafted(project, rows)))
    assert (score.trials, score.pass_rate.value) == (3, 1)


def test_a_replay_takes_no_part_in_a_verdict(project, run):
    live, past = {"python": "agent:right"}, {"replay": True}
    variants = [{"name": "past", "agent": past}, {"name": "live", "agent": live}]
    suite = drafted(project, ROWS, variants=variants)
    for baseline in ("past", "live"):
        with pytest.raises(InputError, match="cannot be gated"):
            shiphold.gate(suite, baseline=baseline, out=project.folder / "gate")
    with pytest.raises(InputError, match="cannot be compared"):
        shiphold.compare(run(suite).run)
    parts = [run(suite, name, replay=True).run for name in "ab"]
    with pytest.raises(InputError, match="cannot be pooled"):
        shiphold.report(parts)


def test_a_replay_is_no_stored_baseline(project, run):
    suite = drafted(project, ROWS, agent={"python": "agent:right"})
    stored = run(suite, replay=True).run
    with pytest.raises(InputError, match="cannot be a baseline"):
        shiphold.gate(suite, baseline_run=stored, out=project.folder / "gate")


def test_a_suite_without_recordings_is_told_how_to_get_some(project, run):
    suite = project.write(
        "s.yaml", "{agent: {replay: true}, cases: [{id: a, input: b, expect: c}]}"
    )
    with pytest.raises(InputError, match="shiphold cases draft"):
        run(suite)


@pytest.mark.parametrize(
    ("agent", "outcomes", "rate"),
    [("right", {"ok": 6}, 1), ("wrong", {"not_recorded": 6}, None), ("hides_it", {"ok": 6}, 0)],
)
def test_an_agent_gets_recorded_results_and_no_others(project, run, agent, outcomes, rate):
    score = only(run(drafted(project, ROWS, agent={"python": f"agent:{agent}"}), repeats=3))
    assert (score.outcomes, score.pass_rate.value) == (outcomes, rate)


def test_a_call_that_failed_in_production_is_not_counted_as_done(project, run):
    calls = ("refund", {"order": 8}, "Error: no such order"), ("refund", {"order": 7}, "ok")
    assert only(run(drafted(project, [talk(("Refund 7", *calls, "Done"))]))).pass_rate.value == 1


def test_the_results_of_one_call_come_in_order_across_turns(project, run):
    fakes = [{"name": "status", "result": result} for result in "abc"]
    case = {"id": 1, "input": 1, "followups": [3], "expect": "b c c", "fakes": fakes}
    suite = project.write("s.yaml", {"agent": {"python": "agent:polls"}, "cases": [case]})
    assert only(run(suite, repeats=2)).pass_rate.value == 1


def test_a_command_finds_a_result_by_the_documented_hash(project, run):
    project.write("program.py", COMMAND)
    fakes = [{"name": "find", "args": {"b": "é", "a": 1.0}, "result": "found"}]
    case = {"id": 1, "input": "x", "expect": "found", "fakes": fakes}
    agent = {"command": [sys.executable, "program.py"]}
    assert (
        only(
            run(project.write("s.yaml", {"agent": agent, "cases": [case]}), repeats=1)
        ).pass_rate.value
        == 1
    )


def test_the_request_does_not_show_which_calls_are_expected(project, run):
    with serving() as server:
        row = talk(("Stop it", ("cancel_plan", {"plan": "gold"}, "ok"), "Done"))
        run(drafted(project, [row], agent={"http": server.url}), repeats=1)
    assert list(server.last.body["fakes"].values()) == [["ok"]]
    assert not any(word in str(server.last.body) for word in ("cancel", "gold"))
