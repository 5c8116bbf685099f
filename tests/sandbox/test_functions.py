import asyncio
import sys

import pytest
import uvloop

from shiphold.sandbox.workspace import FunctionFailed


@pytest.fixture
def load(workspace):
    def function(source):
        (workspace.folder / "agent.py").write_text(f"import asyncio, threading, time\n{source}")
        return workspace.function("agent:run")

    return function


@pytest.mark.parametrize(
    "source",
    [
        "def run(a, self): return a + self",
        "async def run(a, self): return a + self",
        "def run(a, self): return asyncio.sleep(0, a + self)",
        "class Bot:\n async def __call__(_, a, self): return a + self\nrun = Bot()",
    ],
)
def test_any_callable_is_awaited_the_same_way(load, source):
    assert uvloop.run(load(source)(1, self=2)) == 3


def test_a_sync_function_sees_the_callers_context_in_a_reused_daemon_thread(load):
    run = load(
        "import contextvars\nWORD = contextvars.ContextVar('word')\n"
        "def run(): return WORD.get(), threading.current_thread()"
    )

    async def main():
        sys.modules["agent"].WORD.set("hello")
        return {await run() for _ in range(20)}

    [(word, thread)] = uvloop.run(main())
    assert word == "hello"
    assert thread.daemon


def test_sync_functions_all_run_at_once(load):
    run = load("run = threading.Barrier(50, timeout=30).wait")

    async def main():
        return await asyncio.gather(*(run() for _ in range(50)))

    assert sorted(uvloop.run(main())) == list(range(50))


@pytest.mark.parametrize("kind", ["def", "async def"])
@pytest.mark.parametrize(
    "error",
    ["KeyError", "SystemExit", "KeyboardInterrupt", "GeneratorExit", "asyncio.CancelledError"],
)
def test_whatever_is_raised_comes_back_as_one_failure(load, kind, error):
    with pytest.raises(FunctionFailed) as caught:
        uvloop.run(load(f"{kind} run():\n raise {error}(7)")())
    name = error.removeprefix("asyncio.")
    assert str(caught.value) == f"{name}: 7 (agent.py:3)"
    assert type(caught.value.__cause__).__name__ == name


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def run(): next(iter([]))", "StopIteration (agent.py:2)"),
        ("def run(): raise ExceptionGroup('', [OSError(1)])", "ExceptionGroup: OSError: 1"),
        ("class Odd(Exception): __str__ = None\ndef run(): raise Odd", "Odd (agent.py:3)"),
        ("import json\ndef run(): json.loads('')", "(char 0) (agent.py:3)"),
    ],
)
def test_the_failure_names_the_error_and_the_users_line(load, source, message):
    with pytest.raises(FunctionFailed) as caught:
        uvloop.run(load(source)())
    assert message in str(caught.value)


def test_cancelling_stops_a_thread_that_retries_for_ever(load, eventually):
    run = load(
        "def run(log):\n try:\n  while True:\n   try: log.append('billed'); time.sleep(0.01)\n"
        "   except Exception: pass\n finally: log.append('stopped')"
    )

    async def main():
        task = asyncio.create_task(run(log := []))
        await eventually(lambda: log)
        task.cancel()
        await eventually(lambda: log[-1] == "stopped")
        assert task.cancelled()

    uvloop.run(main())
