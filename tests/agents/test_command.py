import asyncio
import json
import sys

import psutil
import pytest
import uvloop

from shiphold.agents import build_agent
from shiphold.exchange import Request
from shiphold.sandbox.workspace import Workspace
from shiphold.suite.schema.agent import AgentSpec

SERVER = """
import json, os, sys, time
for line in sys.stdin:
    word = json.loads(line)["input"]
    print(word, file=open("seen", "a"), flush=True)
    reply = json.dumps({"output": [word, os.getpid()]})
    if word == "crash": sys.exit("broken")
    if word == "hang": time.sleep(600)
    while word == "flood": sys.stdout.write("x" * 2**20)
    if word == "chat": print("thinking", flush=True); time.sleep(0.2)
    if word == "log": print('{"level": "info"}', flush=True); time.sleep(0.2)
    print(reply, flush=True)
    if word == "twice": time.sleep(0.1); print(reply, flush=True); time.sleep(600)
    if word == "leave": time.sleep(0.1); sys.exit()
open("saw-eof", "w")
"""


def request(given):
    return Request("move", 0, 1, "current", None, {}, given, (), None, "w1")


@pytest.fixture
def talk(tmp_path):
    def run(argv, io, conversation):
        async def main():
            agent = build_agent(AgentSpec(command=argv, io=io), workspace)
            try:
                return await conversation(lambda given: agent.call(request(given)))
            finally:
                await agent.close()

        return uvloop.run(main())

    with Workspace(tmp_path) as workspace:
        yield run


@pytest.fixture
def shell(talk):
    return lambda command, io, given="hi": talk(["sh", "-c", command], io, lambda ask: ask(given))


@pytest.fixture
def serve(talk):
    return lambda conversation: talk([sys.executable, "-S", "-c", SERVER], "jsonl", conversation)


def in_turn(*words):
    async def conversation(ask):
        return [await ask(word) for word in words]

    return conversation


@pytest.mark.parametrize("io", ["json", "jsonl"])
def test_the_request_arrives_as_a_line_of_json(shell, io):
    output = shell("""read -r line && echo "{\\"output\\": $line}" """, io).output
    assert (output["case"], output["input"], output["history"]) == ("move", "hi", [])


@pytest.mark.parametrize("io", ["json", "jsonl"])
@pytest.mark.parametrize(
    ("command", "outcome", "error"),
    [
        ("true", "no_output", "empty"),
        ("echo hello", "unparseable", "hello"),
        ("echo oops >&2; exit 3", "crashed", "exited with status 3: oops"),
        ("no-such-program", "cli_missing", "no-such-program"),
        ("cat /dev/zero", "unparseable", "16 MiB"),
        ("""echo '{"outcome": "rate_limited", "error": "slow"}'; exit 1""", "rate_limited", "slow"),
    ],
)
def test_each_failure_has_its_outcome(shell, io, command, outcome, error):
    reply = shell(command, io)
    assert reply.outcome == outcome
    assert error in reply.error


def test_a_reply_from_a_command_that_failed_is_a_crash_that_keeps_its_cost(shell):
    reply = shell("""echo '{"output": 1, "usage": {"cost_usd": 2}}'; exit 1""", "json")
    assert (reply.outcome, reply.output, reply.usage.cost_usd) == ("crashed", None, 2)
    assert shell("echo nonsense; exit 1", "json").outcome == "crashed"


@pytest.mark.parametrize("io", ["json", "text", "jsonl"])
@pytest.mark.parametrize("program", ["no-such-program", "./plain.txt"])
def test_a_program_that_cannot_run_is_missing(talk, tmp_path, io, program):
    (tmp_path / "plain.txt").touch()
    assert talk([program], io, lambda ask: ask("hi")).outcome == "cli_missing"


def test_another_failure_to_start_is_a_harness_error(talk):
    assert talk(["echo", "x" * 2**22], "json", lambda ask: ask("hi")).outcome == "harness_error"


@pytest.mark.parametrize(
    ("given", "output"), [(" née\n\n", " née\n"), ("a\r\n", "a"), ({"a": 1}, '{"a": 1}')]
)
def test_text_goes_in_and_comes_out_less_one_newline(shell, given, output):
    assert shell("cat", "text", given).output == output


@pytest.mark.parametrize(
    ("command", "outcome"),
    [("echo", "no_output"), (r"printf '\377'", "unparseable"), ("echo a; exit 1", "crashed")],
)
def test_text_that_is_no_answer(shell, command, outcome):
    assert shell(command, "text").outcome == outcome


def test_the_pool_grows_on_demand_and_ends_with_eof(serve, tmp_path):
    async def conversation(ask):
        return [r for _ in range(5) for r in await asyncio.gather(*map(ask, "abc"))]

    words, pids = zip(*(reply.output for reply in serve(conversation)), strict=True)
    assert "".join(words) == "abc" * 5
    assert len(set(pids)) == 3
    assert (tmp_path / "saw-eof").exists()


@pytest.mark.parametrize(
    ("word", "outcome"),
    [
        ("crash", "crashed"),
        ("flood", "unparseable"),
        ("chat", "unparseable"),
        ("log", "ok"),
        ("twice", "ok"),
        ("leave", "ok"),
    ],
)
def test_a_process_out_of_step_is_replaced_and_nothing_is_asked_twice(
    serve, tmp_path, word, outcome
):
    first, odd, last = serve(in_turn("first", word, "last"))
    assert odd.outcome == outcome
    assert last.output[0] == "last"
    assert last.output[1] != first.output[1]
    assert (tmp_path / "seen").read_text().split() == ["first", word, "last"]


@pytest.mark.parametrize("size", [10, 2**17])
def test_a_request_that_a_dying_process_never_read_goes_to_another(serve, size):
    _, reply = serve(in_turn("leave", "y" * size))
    assert (reply.outcome, len(reply.output[0])) == ("ok", size)


def test_the_end_of_a_process_that_was_closed_is_still_told(tmp_path):
    async def main():
        for _ in range(20):
            process = await Workspace(tmp_path).start(["sleep", "600"])
            process.close()
            assert (await asyncio.wait_for(process.finish(), 30)).status == -9

    uvloop.run(main())


def test_a_process_that_runs_out_of_time_is_ended(serve):
    async def conversation(ask):
        pid = (await ask("first")).output[1]
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(ask("hang"), 0.05)
        async with asyncio.timeout(30):
            while psutil.pid_exists(pid):
                await asyncio.sleep(0.01)
        return await ask("last")

    assert serve(conversation).output[0] == "last"


@pytest.mark.parametrize(
    ("output", "outcome"),
    [([[]] * 500_001, "unparseable"), ("[{," * 500_001, "ok")],
    ids=["json", "text"],
)
def test_a_reply_of_too_many_values_is_refused_unless_they_are_text(
    shell, tmp_path, output, outcome
):
    (tmp_path / "reply.json").write_text(json.dumps({"output": output}))
    assert shell("cat reply.json", "json").outcome == outcome


@pytest.mark.parametrize("command", ["run", "gate"])
def test_plain_text_gets_one_next_step_which_names_io_text(project, command):
    cases = [{"id": f"c{n}", "input": n, "expect": "hello"} for n in range(4)]
    variants = [{"name": "old"}, {"name": "new"}]
    agent = {"command": ["echo", "hello"]}
    project.write("suite.yaml", {"agent": agent, "cases": cases, "variants": variants})
    shown = project.shiphold(command, "suite.yaml")
    (step,) = (line for line in shown.stdout.splitlines() if "Next:" in line)
    assert (shown.status, "`io: text`" in step) == (4, True)
