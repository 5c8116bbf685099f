"""Runs under faults. For `kill -9`, see the tests of resuming and `benchmarks/faults.py`."""

import json
import os
import signal
import subprocess
from itertools import count

import pytest

import shiphold
from tests.conftest import SHIPHOLD
from tests.llm.loopback import serving
from tests.runner.scratch import (
    PAIR,
    attempts,
    codes,
    eventually,
    gate,
    is_gone,
    notes,
    only,
    resume,
    run,
    write_suite,
)

WAITS_FOR_GO = """
    def answer(n):
        note(n)
        while not flag("go"):
            time.sleep(0.01)
        return "yes"
"""


@pytest.mark.parametrize("output", ["'yes'", "'no' * 500"], ids=["outcomes", "transcripts"])
def test_a_full_disk_stops_the_spending_and_the_run_can_be_resumed(project, output):
    agent = f"async def answer(n): return note(n) or {output}"
    write_suite(project, agent, cases=10, repeats=30, concurrency=2)
    argv = [
        "sh",
        "-c",
        'ulimit -f 16; exec "$0" run suite.yaml --out run --junit /dev/full',
        SHIPHOLD,
    ]
    done = subprocess.run(argv, cwd=project.folder, capture_output=True, text=True, timeout=120)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert "File too large" in done.stderr
    assert "--resume run" in done.stderr
    assert len(notes(project)) < 100
    assert only(resume(project)).trials == len(attempts(project)) == 300
    assert len(notes(project)) <= 300 + 2 * 2
    assert only(shiphold.regrade(project.folder / "run")).trials == 300


def test_a_storm_of_429s_stops_the_calls_and_costs_no_trial_once_it_is_over(project):
    with serving() as server:
        arrivals = count()
        server.answer({"output": "yes"})
        server.before_answering = lambda: next(arrivals) == 20 and server.answer({}, 429)
        write_suite(project, agent={"http": server.url}, cases=100, concurrency=4)
        card = run(project)
        assert ("failures_in_a_row" in codes(card), card.exit_status("block")) == (True, 4)
        assert (card.agent_calls < 100, only(card).pass_rate.value) == (True, 1)
        server.answer({"output": "yes"})
        card = resume(project, retry_errors=True)
    assert (only(card).outcomes["ok"], only(card).trials, card.exit_status()) == (100, 100, 0)
    assert len(server.received) == len(attempts(project))


@pytest.mark.parametrize(
    ("status", "every", "more"),
    [(401, 1, {}), (503, 1, {}), (401, 2, {}), (401, 1, {"expect": "another answer"})],
    ids=["refuses", "is down", "judges some cases", "beside a check that fails"],
)
def test_a_judge_that_goes_down_stops_the_run_and_no_answer_is_bought_twice(
    project, monkeypatch, status, every, more
):
    judged = {"checks": [{"judge": {"question": "Is it polite?"}, "name": "polite"}], **more}
    plain = {"checks": [{"contains": "answer"}]}
    monkeypatch.chdir(project.folder)
    said = {"content": json.dumps({"rationale": "It is.", "answers": {"q": "yes"}})}
    verdict = {"model": "m", "choices": [{"message": said, "finish_reason": "stop"}]}
    with serving() as server:
        arrivals = count()
        server.answer(verdict)
        server.before_answering = lambda: next(arrivals) == 10 and server.answer({}, status)
        write_suite(
            project,
            "async def answer(n): return note(n) or f'answer {n}'",
            cases=[{"id": n, "input": n, **(plain if n % every else judged)} for n in range(40)],
            judge={"url": server.url, "wire": "openai-chat", "model": "m"},
            concurrency=1,
        )
        card = run(project)
        assert (sum(n % every == 0 for n in notes(project)), card.exit_status("block")) == (15, 4)
        assert "no verdict from polite" in card.to_json()
        paid = len(notes(project))
        assert ("failures_in_a_row" in codes(resume(project)), len(notes(project))) == (True, paid)
        server.answer(verdict)
        card = resume(project)
    assert sorted(notes(project)) == list(range(40))
    assert not {"check_errors", "failures_in_a_row"} & set(codes(card))


@pytest.mark.parametrize(
    ("script", "outcome"),
    [
        ("yes", "unparseable"),
        ("yes >&2", "timeout"),
        ("head -c 20000000 /dev/zero >&2; exit 1", "crashed"),
    ],
)
def test_a_flood_costs_the_agent_its_trial_and_is_not_stored(project, script, outcome):
    timeout = 0.2 if outcome == "timeout" else 60
    write_suite(project, agent={"command": ["sh", "-c", script]}, cases=1, timeout=timeout)
    assert only(run(project)).outcomes == {outcome: 1}
    assert sum(file.stat().st_size for file in project.folder.glob("run/raw/*")) < 10_000


def test_the_children_of_a_command_end_with_it(project):
    script = "for n in $(seq 40); do sleep 60 & echo $! >> notes.jsonl; done; echo yes"
    write_suite(project, agent={"command": ["sh", "-c", script], "io": "text"})
    assert (only(run(project)).pass_rate.value, len(notes(project))) == (1, 80)
    eventually(lambda: all(map(is_gone, notes(project))))


def test_a_child_that_a_function_forks_does_not_go_on_with_the_run(project):
    agent = """
        import sys

        def answer(n):
            if (child := os.fork()) == 0:
                sys.exit(7)
            return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

        async def answer_on_the_loop(n):
            return answer(n)
    """
    names = ("answer", "answer_on_the_loop")
    variants = [{"name": name, "agent": {"python": f"agent:{name}"}} for name in names]
    cases = [{"id": n, "input": n, "expect": 7} for n in range(2)]
    write_suite(project, agent, cases=cases, variants=variants, timeout=20, concurrency=1)
    assert project.shiphold("run", "suite.yaml", "--out", "run").status == 0
    assert [attempt["passed"] for attempt in attempts(project)] == [True] * 4


def test_a_forked_child_that_outlives_a_killed_run_does_not_keep_its_lock(project):
    agent = """
        async def answer(n):
            if flag("notes.jsonl"):
                return "yes"
            if os.fork() == 0:
                note(os.getpid())
                os.kill(os.getppid(), signal.SIGKILL)
            time.sleep(60)
    """
    write_suite(project, agent, cases=1)
    with project.start("run", "suite.yaml", "--out", "run") as process:
        assert process.wait() == -signal.SIGKILL
    try:
        assert resume(project).exit_status() == 0
    finally:
        os.kill(notes(project)[0], signal.SIGKILL)


def test_of_two_commands_on_one_folder_only_one_calls_the_agent(project):
    write_suite(project, WAITS_FOR_GO)
    both = [project.start("run", "suite.yaml", "--out", "run") for _ in range(2)]
    try:
        eventually(lambda: notes(project) and any(each.poll() for each in both))
        for third in (lambda: resume(project), lambda: shiphold.regrade(project.folder / "run")):
            with pytest.raises(shiphold.InputError, match="another process"):
                third()
    finally:
        project.write("go", "")
    assert sorted(project.finish(each).status for each in both) == [0, 2]
    assert len(notes(project)) == len(attempts(project)) == 2


@pytest.mark.parametrize(
    ("failing", "outcome", "verdict"),
    [
        (["new"], "provider_error", "hold"),
        (["old", "new"], "provider_error", "ship"),
        (["new"], "rate_limited", "ship"),
    ],
)
def test_retries_do_not_hide_a_candidate_that_often_fails(project, failing, outcome, verdict):
    agent = f"""
        async def answer(n):
            request = current_trial()
            is_down = request.variant in {failing} and (n + request.trial) % 5 == 0
            return Reply(outcome="{outcome}") if is_down and request.attempt == 1 else "yes"
    """
    write_suite(project, agent, cases=50, variants=PAIR, repeats={"min": 2})
    card = gate(project)
    assert (card.verdict, "retried_more" in codes(card)) == (verdict, verdict == "hold")
