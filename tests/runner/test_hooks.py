import os
import re
import signal

import pytest

from tests.runner.scratch import (
    attempts,
    codes,
    eventually,
    is_gone,
    notes,
    only,
    resume,
    run,
    write_suite,
)

HOOKS = {name: {"python": f"agent:{name}"} for name in ("setup", "seed", "observe", "reset")}
SHOP = """
    worlds = {}

    def step(name, request):
        note([name, request.world])
        if flag(f"break-{name}"):
            raise OSError("no database \\udc80")

    def setup(request):
        step("setup", request)

    async def seed(request):
        step("seed", request)
        worlds[request.world] = request.state

    def observe(request):
        step("observe", request)
        return worlds[request.world]

    def reset(request):
        step("reset", request)
        worlds.pop(request.world, None)

    async def answer(order):
        step("answer", current_trial())
        await asyncio.sleep(600 if flag("hang") else 0.005)
        if order != "idle":
            worlds[current_trial().world][order] = "refunded"
        return "done"
"""
ATTEMPT = ["seed", "observe", "answer", "observe", "reset"]


def write_shop(project, orders=("a",), **settings):
    checks = [{"end_state": {"a": "refunded"}}, {"changes_only": ["a"]}]
    cases = [{"id": order, "input": order, "state": {"a": "sent", "b": "sent"}} for order in orders]
    write_suite(project, SHOP, cases=cases, checks=checks, hooks=HOOKS, **settings)


def steps(project):
    return [name for name, _ in notes(project)]


def test_checks_grade_what_changed_and_not_what_the_agent_says(project):
    write_shop(project, ["a", "b", "idle"])
    run(project)
    assert {a["case"]: list(a["checks"].values()) for a in attempts(project)} == {
        "a": ["pass", "pass"],
        "b": ["fail", "fail"],
        "idle": ["fail", "pass"],
    }


def test_each_attempt_has_a_world_of_its_own(project):
    write_shop(project, repeats=8)
    assert only(run(project)).pass_rate.value == 1
    (first, _), *rest = notes(project)
    worlds = {world for _, world in rest}
    assert (first, len(worlds)) == ("setup", 8)
    for world in worlds:
        assert re.fullmatch(r"\w+", world, re.ASCII)
        assert [name for name, where in rest if where == world] == ATTEMPT


def test_a_shared_world_is_reset_first_and_used_by_one_trial_at_a_time(project):
    write_shop(project, repeats=3, shared_world=True)
    run(project, concurrency=8)
    assert steps(project) == ["setup", "reset", *ATTEMPT * 3]


def test_setup_runs_again_on_a_resume_and_no_world_is_used_twice(project):
    write_shop(project, repeats=2)
    run(project, max_agent_calls=1)
    resume(project, max_agent_calls=2)
    assert steps(project) == ["setup", *ATTEMPT] * 2
    assert len({world for _, world in notes(project)}) == 4


def test_reset_runs_after_a_timeout(project):
    write_shop(project, timeout=0.5)
    project.write("hang", "")
    assert only(run(project)).outcomes == {"timeout": 1}
    assert steps(project)[-2:] == ["answer", "reset"]


@pytest.mark.parametrize("hook", ["seed", "observe", "reset"])
def test_a_hook_that_fails_is_retried_and_not_held_against_the_agent(project, hook):
    write_shop(project, max_attempts=2)
    project.write(f"break-{hook}", "")
    card = run(project)
    assert (only(card).outcomes, card.exit_status()) == ({"harness_error": 2}, 4)
    assert (only(card).success_rate.value, steps(project).count("reset")) == (None, 2)
    assert f"`{hook}` hook failed" in project.lines("run/raw/failures.jsonl")[0]["detail"]


def test_a_failing_reset_does_not_excuse_a_crash(project):
    write_shop(project)
    project.write("break-answer", "")
    project.write("break-reset", "")
    assert only(run(project)).outcomes == {"crashed": 1}


def test_a_failing_setup_stops_the_run_before_any_call(project):
    write_shop(project)
    project.write("break-setup", "")
    card = run(project)
    assert (codes(card), card.agent_calls, card.exit_status()) == (["setup_failed"], 0, 4)
    assert "no database" in card.reasons[0].message


def test_command_hooks_take_the_request_and_their_time_is_no_latency(project):
    hooks = {"observe": {"command": ["cat"]}, "seed": {"command": ["sleep", "0.3"]}}
    checks = [{"end_state": {"case": "c0"}}]
    write_suite(project, "async def answer(n): return 'yes'", cases=1, hooks=hooks, checks=checks)
    card = run(project)
    assert only(card).pass_rate.value == 1
    assert attempts(project)[0]["latency_ms"] / 1000 < card.seconds - 0.29


@pytest.mark.parametrize("script", ["echo {}; exit 1", "echo words", "true", "sleep 600"])
def test_an_observe_command_must_print_json_and_exit_0_in_time(project, script):
    hooks = {"observe": {"command": ["sh", "-c", script]}}
    settings = {"hooks": hooks, "max_attempts": 1, "timeout": 0.3}
    write_suite(project, "async def answer(n): return 'yes'", cases=1, **settings)
    assert only(run(project)).outcomes == {"harness_error": 1}


def test_a_server_that_setup_starts_is_left_running(project):
    script = "sleep 60 > /dev/null 2>&1 & echo $! > notes.jsonl"
    hooks = {"setup": {"command": ["sh", "-c", script]}}
    write_suite(project, "async def answer(n): return 'yes'", hooks=hooks)
    run(project)
    (server,) = notes(project)
    assert not is_gone(server)
    os.kill(server, signal.SIGKILL)


def test_ctrl_c_resets_the_world_and_starts_nothing_more_even_if_that_fails(project):
    write_shop(project, repeats=2, concurrency=1, timeout=5, max_attempts=1)
    for name in ("hang", "break-reset"):
        project.write(name, "")
    process = project.start("run", "suite.yaml", "--out", "run", "--json")
    eventually(lambda: "answer" in steps(project))
    process.send_signal(signal.SIGINT)
    assert project.finish(process).codes == ["interrupted"]
    assert steps(project) == ["setup", "seed", "observe", "answer", "reset"]


def test_ctrl_c_lets_a_reset_that_has_begun_finish(project):
    agent = """
        async def answer(n):
            return "yes"

        async def reset(request):
            os.kill(os.getpid(), signal.SIGINT)
            await asyncio.sleep(0.2)
            note("cleared")
    """
    write_suite(project, agent, concurrency=1, hooks={"reset": HOOKS["reset"]})
    assert project.shiphold("run", "suite.yaml", "--json").codes == ["interrupted"]
    assert notes(project) == ["cleared"]


def test_a_second_ctrl_c_does_not_wait_for_reset(project):
    agent = """
        async def answer(n):
            os.kill(os.getpid(), signal.SIGINT)
            await asyncio.sleep(600)

        async def reset(request):
            await answer(0)
    """
    write_suite(project, agent, cases=1, timeout=600, hooks={"reset": HOOKS["reset"]})
    assert project.shiphold("run", "suite.yaml").status == 1


def test_a_world_too_deep_to_store_is_a_failure_of_the_hook(project):
    project.write("world.json", "[" * 500 + "]" * 500)
    hooks = {"observe": {"command": ["cat", "world.json"]}}
    write_suite(project, "async def answer(n): return 'yes'", hooks=hooks, max_attempts=1)
    assert only(run(project)).outcomes == {"harness_error": 2}
