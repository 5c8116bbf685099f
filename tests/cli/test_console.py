import os
import pty
import signal
import subprocess
from contextlib import suppress

from tests.conftest import SHIPHOLD
from tests.runner.scratch import attempts, eventually, is_gone, notes, resume, write_suite


def test_stdout_holds_only_json_whatever_the_agent_prints(project):
    agent = """
        import atexit
        print("on import")
        atexit.register(print, "on exit")
        def answer(n):
            print("by print")
            os.system("echo by a child")
            return "yes"
    """
    write_suite(project, agent)
    ran = project.shiphold("run", "suite.yaml", "--json", "--markdown", "new/result.md")
    assert ran.card["agent_calls"] == 2
    for text in ("on import", "by print", "by a child", "on exit", "at most 2 agent calls"):
        assert text in ran.stderr
    assert "|" in (project.folder / "new/result.md").read_text()


def test_a_console_that_is_not_utf_8_gets_the_result(project):
    project.env |= {"PYTHONIOENCODING": "cp1252", "LC_ALL": "C", "PYTHONUTF8": "0"}
    cases = [{"id": "予約", "input": 0, "expect": "✓"}]
    write_suite(project, "def answer(n): return print('✗') or '✗'", cases=cases)
    ran = project.shiphold("run", "suite.yaml", "--markdown", "result.md")
    assert (ran.status, "予約" in ran.stdout) == (0, True)
    assert "予約" in (project.folder / "result.md").read_text("utf-8")


def test_a_terminal_shows_progress_and_cost_while_the_run_goes_on(project):
    agent = """
        async def answer(n):
            while current_trial().trial and not flag("seen"):
                await asyncio.sleep(0.01)
            return Reply("yes", usage={"cost_usd": 1.25})
    """
    write_suite(project, agent, repeats=2, timeout=20)
    screen, terminal = pty.openpty()
    env = project.env | {"TERM": "xterm", "COLUMNS": "100"}
    streams = {"stdout": subprocess.PIPE, "stderr": terminal, "encoding": "utf-8"}
    argv, shown = [SHIPHOLD, "run", "suite.yaml", "--json"], b""
    with subprocess.Popen(argv, cwd=project.folder, env=env, **streams) as process:
        os.close(terminal)
        with os.fdopen(screen, "rb", buffering=0) as reader, suppress(OSError):
            while chunk := reader.read(4096):
                shown += chunk
                if b"2/4 trials, 4 agent calls, $2.50" in shown:
                    project.write("seen", "")
        assert process.stdout.read().startswith("{")
    assert process.returncode == 0


def test_sigterm_ends_the_agents_and_prints_a_hold_that_can_be_resumed(project):
    script = """
        if [ -e answered ] && [ ! -e go ]; then sleep 600 & echo $! >> notes.jsonl; wait; fi
        touch answered; echo yes
    """
    write_suite(project, agent={"command": ["sh", "-c", script], "io": "text"}, concurrency=1)
    process = project.start("run", "suite.yaml", "--out", "run", "--json", "--fail-on", "block")
    eventually(lambda: notes(project))
    process.send_signal(signal.SIGTERM)
    ran = project.finish(process)
    assert (ran.status, ran.codes, len(attempts(project))) == (4, ["interrupted"], 1)
    assert "--resume run" in ran.card["reasons"][0]["next"]
    eventually(lambda: all(map(is_gone, notes(project))))
    project.write("go", "")
    card = resume(project)
    assert (card.agent_calls, card.exit_status()) == (1, 0)
