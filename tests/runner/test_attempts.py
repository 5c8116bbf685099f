import gc
import json
import sys
import tracemalloc

import pytest

import shiphold
from tests.runner.scratch import (
    attempts,
    eventually,
    is_gone,
    notes,
    only,
    run,
    write_suite,
)

CHAT = [{"id": "chat", "input": "a", "followups": ["b", "c"], "expect": "C"}]


def test_follow_ups_get_the_history_and_their_usage_is_summed(project):
    agent = """
        def answer(text):
            note([[turn.input, turn.output] for turn in current_trial().history])
            usage = {"tokens_input": 10, "cost_usd": 0.25, "tokens_output": {"a": 1}.get(text)}
            return Reply(text.upper(), tool_calls=[{"name": text}], usage=usage)
    """
    write_suite(project, agent, cases=CHAT)
    card = run(project)
    (attempt,) = attempts(project)
    assert notes(project) == [[], [["a", "A"]], [["a", "A"], ["b", "B"]]]
    assert (card.agent_calls, attempt["passed"], attempt["tool_calls"]) == (1, True, 3)
    assert (attempt["tokens_input"], attempt["cost_usd"]) == (30, 0.75)
    assert "tokens_output" not in attempt


def test_a_turn_that_crashes_ends_the_conversation_and_keeps_its_cost(project):
    agent = """
        def answer(text):
            note(text)
            return Reply({"a": "A"}[text], usage={"cost_usd": 0.25})
    """
    write_suite(project, agent, cases=CHAT)
    score = only(run(project))
    assert (notes(project), score.outcomes, score.cost_usd) == (["a", "b"], {"crashed": 1}, 0.25)


def test_the_timeout_covers_all_turns_together(project):
    agent = "async def answer(text): return await asyncio.sleep(0.15, 'C')"
    write_suite(project, agent, cases=CHAT, timeout=0.25)
    assert only(run(project)).outcomes == {"timeout": 1}


def test_an_answer_without_output_is_its_last_tool_call_or_none(project):
    agent = """
        def answer(n):
            return Reply(tool_calls=[{"name": "look"}, {"name": "move", "args": {"to": 2}}] * n)
    """
    cases = [{"id": n, "input": n, "expect": {"tool": "move", "args": {"to": 2}}} for n in (0, 1)]
    write_suite(project, agent, cases=cases)
    score = only(run(project))
    assert (score.outcomes, score.pass_rate.value) == ({"ok": 1, "no_output": 1}, 1)


def test_an_agent_that_changes_its_request_changes_no_other_trial(project):
    agent = """
        def answer(items):
            request = current_trial()
            for each in (items, request.state, request.params["seen"]):
                each.append(1)
            return [items, request.state, request.params["seen"]]
    """
    cases = [{"id": "a", "input": {"items": []}, "state": [], "expect": [[1], [1], [1]]}]
    variants = [{"name": "main", "params": {"seen": []}}]
    write_suite(project, agent, cases=cases, variants=variants, repeats=3)
    assert only(run(project)).pass_rate.value == 1


def test_an_agent_cannot_rewrite_its_earlier_turns(project):
    agent = """
        def answer(text):
            for turn in current_trial().history:
                turn.tool_calls.clear()
                turn.output.clear()
            return Reply([text], tool_calls=[{"name": text}])
    """
    write_suite(project, agent, cases=CHAT)
    run(project)
    (transcript,) = project.lines("run/raw/transcripts.jsonl")
    assert [call["name"] for call in transcript["tool_calls"]] == ["a", "b", "c"]
    assert [turn["output"] for turn in transcript["history"]] == [["a"], ["b"]]


def test_the_request_holds_what_is_documented_and_never_the_expected_answer(project):
    command = {"command": ["sh", "-c", "cat >> notes.jsonl; echo '{\"output\": 1}'"]}
    cases = [{"id": "a", "input": 1, "expect": "hidden", "checks": [{"contains": "hidden"}]}]
    write_suite(project, agent=command, cases=cases, hooks={"seed": command})
    run(project)
    to_hook, to_agent = notes(project)
    assert to_hook == to_agent
    assert "hidden" not in json.dumps(to_agent)
    assert " ".join(to_agent) == "case trial attempt variant model params input history state world"


def test_a_timeout_ends_the_whole_process_tree_and_is_not_retried(project):
    script = "sleep 600 & echo $! >> notes.jsonl; echo $$ >> notes.jsonl; wait"
    write_suite(project, agent={"command": ["sh", "-c", script]}, cases=1, timeout=1)
    assert only(run(project)).outcomes == {"timeout": 1}
    assert len(notes(project)) == 2
    eventually(lambda: all(map(is_gone, notes(project))))


def test_a_hung_function_hangs_neither_the_run_nor_the_exit(project):
    agent = """
        from concurrent.futures import ThreadPoolExecutor
        def in_a_thread(n): time.sleep(600)
        async def on_the_loop(n): time.sleep(600)
        def in_its_own_pool(n): ThreadPoolExecutor().submit(time.sleep, 600).result()
    """
    names = ("in_a_thread", "on_the_loop", "in_its_own_pool")
    variants = [{"name": name, "agent": {"python": f"agent:{name}"}} for name in names]
    write_suite(project, agent, cases=1, variants=variants, timeout=0.2)
    ran = project.shiphold("run", "suite.yaml", "--out", "run")
    assert (ran.status, [a["outcome"] for a in attempts(project)]) == (4, ["timeout"] * 3)


@pytest.mark.parametrize(
    "agent", [{"python": "agent:answer"}, {"command": ["cat", "long.txt"], "io": "text"}]
)
def test_memory_does_not_grow_with_transcripts(project, agent):
    project.write("long.txt", "x" * 200_000)
    write_suite(project, "async def answer(n): return 'x' * 200_000", agent=agent, cases=1)
    shiphold.run(project.folder / "suite.yaml", out=project.folder / "warm-up")
    write_suite(project, agent=agent, cases=100, concurrency=2)
    gc.disable()  # the command collects seldom
    tracemalloc.start()
    try:
        run(project)
        shiphold.regrade(project.folder / "run")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
        gc.enable()
    assert peak < (project.folder / "run/raw/transcripts.jsonl").stat().st_size / 5


@pytest.mark.parametrize("kind", ["sync", "async"])
def test_no_depth_of_output_breaks_a_run_or_a_regrade(project, monkeypatch, kind):
    monkeypatch.setenv("SHOP_TOKEN", "planted-secret")
    agent = f"""
        {"async " * (kind == "async")}def answer(depth):
            output = "planted-secret" if depth % 2 else "plain"
            for _ in range(depth):
                output = [output]
            return output
    """
    limit = sys.getrecursionlimit()
    depths = [199, 200, 201, limit // 2 + 1, *range(limit - 120, limit + 2), limit * 20]
    cases = [{"id": n, "input": n, "followups": [n], "expect": "yes"} for n in depths]
    write_suite(project, agent, cases=cases, stop_after=999)
    score = only(run(project))
    assert (score.trials, set(score.outcomes)) == (len(depths), {"ok", "unparseable"})
    assert only(shiphold.regrade(project.folder / "run")).outcomes == score.outcomes


@pytest.mark.parametrize(
    ("body", "outcome"),
    [
        ("return 'half \\ud83d'", "unparseable"),
        ("return {'\\udc80': 1}", "unparseable"),
        ("return Reply('yes', model_ids=['\\udc80'])", "unparseable"),
        ("raise ValueError('half \\ud83d')", "crashed"),
        ("return object()", "unparseable"),
        ("return Reply('yes', usage={'cost_usd': -1})", "unparseable"),
        ("return Reply('yes', trace_id='x' * 1025)", "unparseable"),
        ("return Reply('yes', model_ids=['x' * 1025])", "unparseable"),
        ("return 'a\\x00\\n\\u2028\\x1b[2J'", "ok"),
        ("return [10 ** 400, float('inf')]", "ok"),
        ("raise SystemExit(0)", "crashed"),
    ],
)
def test_an_odd_answer_is_recorded_and_never_passes(project, body, outcome):
    write_suite(project, f"def answer(n): {body}")
    card = run(project)
    assert (only(card).outcomes, only(card).success_rate.value) == ({outcome: 2}, 0)
    assert json.loads(card.to_json())
    assert only(shiphold.regrade(project.folder / "run")).outcomes == {outcome: 2}
