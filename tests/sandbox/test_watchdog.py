import asyncio
import contextvars
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from shiphold.sandbox.loop import run_to_end
from shiphold.sandbox.watchdog import TimedOut, Watchdog


def watched(body):
    async def main(_):
        with Watchdog() as watchdog:
            return await body(watchdog)

    return run_to_end(main)


async def spin():
    while True:
        pass


async def swallow():
    while True:
        try:
            await asyncio.sleep(600)
        except BaseException:
            continue


def test_results_and_errors_pass_through():
    async def fail():
        raise KeyError("day")

    assert watched(lambda watchdog: watchdog.within(60, asyncio.sleep(0, "done"))) == "done"
    with pytest.raises(KeyError):
        watched(lambda watchdog: watchdog.within(60, fail()))


def test_each_call_has_its_own_context():
    word = contextvars.ContextVar("word", default="outer")

    async def change():
        word.set("inner")

    async def body(watchdog):
        await watchdog.within(60, change())
        return word.get()

    assert watched(body) == "outer"


@pytest.mark.parametrize(("limit", "ending"), [(0.05, TimedOut), (600, TimeoutError)])
def test_a_call_cleans_up_when_it_expires_or_its_caller_is_cancelled(limit, ending):
    log = []

    async def hang():
        try:
            await asyncio.sleep(600)
        finally:
            await asyncio.sleep(0)
            log.append("cleaned")

    async def body(watchdog):
        with pytest.raises(ending):
            async with asyncio.timeout(0.05 if ending is TimeoutError else None):
                await watchdog.within(limit, hang())
        assert log == ["cleaned"]

    watched(body)


async def overstay():
    time.sleep(0.06)


async def answer_when_cancelled():
    try:
        await asyncio.sleep(600)
    except asyncio.CancelledError:
        return "late"


async def cancel_itself():
    asyncio.current_task().cancel()
    await asyncio.sleep(0)


async def spin_in_a_subtask():
    await asyncio.gather(spin())


@pytest.mark.parametrize(
    "call", [swallow, overstay, answer_when_cancelled, cancel_itself, spin, spin_in_a_subtask]
)
def test_no_trick_escapes_the_limit(call):
    with pytest.raises(TimedOut):
        watched(lambda watchdog: watchdog.within(0.05, call()))


def test_a_spinning_call_is_stopped_outside_the_main_thread():
    with ThreadPoolExecutor() as pool, pytest.raises(TimedOut):
        pool.submit(watched, lambda watchdog: watchdog.within(0.05, spin())).result()


def test_only_the_call_that_blocks_the_loop_is_charged():
    async def innocent():
        for _ in range(3):
            await asyncio.sleep(0.001)
        return "fine"

    async def body(watchdog):
        calls = watchdog.within(0.7, innocent()), watchdog.within(1.0, spin())
        return await asyncio.gather(*calls, return_exceptions=True)

    fine, guilty = watched(body)
    assert (fine, type(guilty)) == ("fine", TimedOut)


def test_threads_that_keep_the_interpreter_busy_still_time_out(workspace):
    (workspace.folder / "agent.py").write_text("def run():\n while True: pass")
    run = workspace.function("agent:run")

    async def body(watchdog):
        calls = (watchdog.within(0.2, run()) for _ in range(6))
        return await asyncio.gather(*calls, return_exceptions=True)

    assert set(map(type, watched(body))) == {TimedOut}


def test_the_main_thread_is_freed_from_sleeps_and_patterns_and_gets_its_signals_back(script):
    assert script("""
        import re, signal, time
        from shiphold.sandbox.loop import run_to_end
        from shiphold.sandbox.watchdog import TimedOut, Watchdog

        async def block(function, *args):
            function(*args)

        async def main(_):
            with Watchdog() as watchdog:
                for call in [(time.sleep, 600), (re.match, "(a+)+$", "a" * 99 + "b")]:
                    try:
                        await watchdog.within(0.05, block(*call))
                    except TimedOut:
                        print("timeout")

        def state():
            handlers = [signal.getsignal(number) for number in signal.Signals]
            return handlers, signal.getitimer(signal.ITIMER_VIRTUAL)

        before = state()
        run_to_end(main)
        print(state() == before)
    """) == ["timeout", "timeout", "True"]
