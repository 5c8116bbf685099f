import asyncio
import sys
import threading

import pytest

from shiphold.sandbox.loop import run_to_end

PRELUDE = """
        import asyncio, os, signal, threading, time
        from pathlib import Path
        from shiphold.sandbox.loop import run_to_end
        from shiphold.sandbox.watchdog import Watchdog
        from shiphold.sandbox.workspace import Workspace

        signal.signal(signal.SIGHUP, signal.SIG_DFL)

        async def nested(main):
            return run_to_end(main)
"""
STARTS = ["run_to_end(main)", "asyncio.run(nested(main))"]


async def current_thread(_):
    return threading.current_thread()


def test_it_runs_in_the_calling_thread_unless_that_has_a_loop():
    async def nested():
        return run_to_end(current_thread)

    assert run_to_end(current_thread) is threading.current_thread()
    assert asyncio.run(nested()) is not threading.current_thread()


def test_an_error_reaches_a_caller_inside_a_loop():
    async def fail(_):
        raise SystemExit(2)

    async def nested():
        with pytest.raises(SystemExit):
            run_to_end(fail)

    asyncio.run(nested())


def test_an_exit_in_some_task_does_not_stop_the_loop():
    async def leave():
        sys.exit(3)

    async def main(_):
        try:
            await asyncio.create_task(leave())
        except SystemExit as error:
            return error.code

    assert run_to_end(main) == 3


def test_to_thread_is_not_capped():
    barrier = threading.Barrier(64, timeout=30)

    async def main(_):
        return await asyncio.gather(*(asyncio.to_thread(barrier.wait) for _ in range(64)))

    assert len(run_to_end(main)) == 64


@pytest.mark.parametrize(
    ("start", "name"), [(STARTS[0], "SIGTERM"), (STARTS[0], "SIGHUP"), (STARTS[1], "SIGINT")]
)
def test_a_signal_sets_the_event_even_while_an_agent_blocks_the_loop(script, start, name):
    assert script(f"""{PRELUDE}
        async def block():
            os.kill(os.getpid(), signal.{name})
            while True:
                time.sleep(0.01)

        async def main(interrupts):
            with Watchdog() as watchdog:
                call = asyncio.create_task(watchdog.within(600, block()))
                await interrupts.wait()
                return call.done()

        print({start})
    """) == ["False"]


@pytest.mark.parametrize("start", STARTS)
def test_a_second_ctrl_c_raises_at_once(script, start):
    assert script(f"""{PRELUDE}
        async def main(interrupts):
            os.kill(os.getpid(), signal.SIGINT)
            await interrupts.wait()
            threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
            time.sleep(600)

        try:
            {start}
        except KeyboardInterrupt:
            print("aborted")
    """) == ["aborted"]


def test_nothing_hung_delays_the_exit_or_makes_noise(script):
    assert script(f"""{PRELUDE}
        async def swallow():
            while True:
                try:
                    await asyncio.sleep(600)
                except BaseException:
                    pass

        async def main(_):
            with Workspace(Path.cwd()) as workspace:
                sleep = workspace.function("time:sleep")
                hung = swallow(), sleep(600), asyncio.to_thread(time.sleep, 600)
                await asyncio.wait([asyncio.create_task(each) for each in hung], timeout=0.05)
            return "done"

        print(run_to_end(main))
    """) == ["done"]
