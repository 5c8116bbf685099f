import asyncio

import pytest

from shiphold.sandbox.boxes.box import Boxes, Command
from shiphold.sandbox.boxes.bubblewrap import Bubblewrap
from shiphold.sandbox.boxes.engine import Mount, SandboxFailed
from shiphold.sandbox.watchdog import TimedOut, Watchdog, off_the_clock
from shiphold.suite.schema.sandbox import Sandbox
from tests.sandbox.boxes.scratch import ended


@pytest.fixture
def in_box(scratch):
    async def call(work):
        async with Boxes(Bubblewrap(Sandbox(), scratch)) as boxes, boxes.open([], {}) as box:
            return await work(box)

    return lambda work: asyncio.run(call(work))


def test_a_command_gets_its_home_files_mounts_and_path(in_box, project):
    project.write("tools/greet", "#!/bin/sh\ncat ~/.tool/settings -").chmod(0o755)
    mount = Mount(project.folder / "tools", "/opt/tools")

    async def work(box):
        given = {
            "home_files": {".tool/settings": "set "},
            "mounts": [mount],
            "path": [mount.target],
        }
        return await box.run(Command(["greet"], b"asked", **given))

    assert in_box(work).stdout == b"set asked"


def test_a_file_is_not_put_through_a_link_that_a_command_left(in_box, tmp_path):
    async def work(box):
        await box.run(Command(["sh", "-c", f"ln -s {tmp_path} ~/.tool"]))
        await box.run(Command(["true"], home_files={".tool/settings": "text"}))

    in_box(work)
    assert not list(tmp_path.iterdir())


def test_lines_arrive_while_the_command_runs(in_box):
    async def work(box):
        script = "echo one; until test -e go; do sleep 0.01; done; printf two"
        async with box.start(Command(["sh", "-c", script])) as running:
            heard = []
            async for line in running.lines():
                heard.append(line)
                (box.work / "go").touch()
            return heard, (await running.finish()).status

    assert in_box(work) == ([b"one", b"two"], 0)


def test_a_stream_beyond_its_limit_ends_the_command(in_box):
    async def work(box):
        async with box.start(Command(["yes"])) as running:
            return len([line async for line in running.lines(100)]), await running.finish()

    lines, finished = in_box(work)
    assert (lines, finished.flooded) == (50, True)


def test_a_sandbox_that_does_not_start_raises(in_box, tmp_path):
    command = Command(["true"], mounts=[Mount(tmp_path / "absent", "/opt/absent")])
    with pytest.raises(SandboxFailed, match="absent"):
        in_box(lambda box: box.run(command))


def test_a_call_is_not_charged_for_time_off_the_clock():
    async def call():
        with off_the_clock():
            await asyncio.sleep(0.3)
        reached.append(True)
        await asyncio.sleep(60)

    async def watch():
        with Watchdog() as watchdog:
            await watchdog.within(0.2, call())

    reached = []
    with pytest.raises(TimedOut):
        asyncio.run(watch())
    assert reached


def test_the_start_of_a_sandbox_is_not_the_agents_time(project, scratch, model):
    """The forwarder is part of the start, and this Python is slow to run it."""
    project.write(".slow/python3", "#!/bin/sh\nsleep 0.7").chmod(0o755)
    env = {"PATH": f"{project.folder}/.slow:/usr/bin:/bin"}
    sandbox = {"endpoint": {"url": model.url}, "mounts": [".slow"], "env": env}
    assert ended(project, "echo done", sandbox, timeout=0.6) == ("ok", True)
