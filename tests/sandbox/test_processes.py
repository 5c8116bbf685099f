import asyncio
import os
import signal
import sys

import psutil
import pytest
import uvloop

from shiphold.exchange import MAX_REPLY_BYTES


def shell(workspace, command, stdin=b"", **options):
    return workspace.run(["sh", "-c", command], stdin, **options)


@pytest.mark.parametrize("run", [uvloop.run, asyncio.run])
def test_a_large_input_passes_through(workspace, run):
    data = bytes(range(256)) * 10_000
    assert run(workspace.run(["cat"], data)).stdout == data


def test_arguments_are_literal_and_the_folder_is_current(workspace):
    assert uvloop.run(workspace.run(["echo", 1, 2.5, "$HOME"], b"")).stdout == b"1 2.5 $HOME\n"
    assert uvloop.run(workspace.run(["pwd"], b"")).stdout.decode() == f"{workspace.folder}\n"


def test_the_standard_streams_can_be_opened_by_name(workspace):
    finished = uvloop.run(shell(workspace, "cat /dev/stdin > /dev/stderr; exit 3", b"oops\n"))
    assert finished.complaint == "exited with status 3: oops"


def test_stdin_may_go_unread(workspace):
    assert uvloop.run(shell(workspace, "echo hi", bytes(2**22))).stdout == b"hi\n"


def test_a_signal_is_named_in_the_complaint(workspace):
    assert uvloop.run(shell(workspace, "kill -9 $$")).complaint == "was ended by signal 9"


def test_only_whole_lines_of_stderr_are_kept(workspace):
    source = "import sys; sys.stderr.write(('a' + 'x' * 9998 + '\\n') * 50 + 'last')"
    *lines, last = uvloop.run(workspace.run([sys.executable, "-c", source], b"")).stderr.split()
    assert (set(lines), last) == ({"a" + "x" * 9998}, "last")


def test_a_flood_ends_the_process(workspace):
    finished = uvloop.run(workspace.run(["yes"], b""))
    assert finished.flooded
    assert len(finished.stdout) < 2 * MAX_REPLY_BYTES


@pytest.mark.parametrize("argv", [["no-such-program"], ["./plain.txt"], ["./"], ["ec\0ho"]])
def test_what_cannot_start_raises_oserror(workspace, argv):
    (workspace.folder / "plain.txt").touch()
    with pytest.raises(OSError, match="Errno"):
        uvloop.run(workspace.run(argv, b""))


def test_a_program_is_looked_for_where_it_would_be_run(workspace):
    (workspace.folder / "mine").touch(0o755)
    for found, missing in (("sh", "./sh"), ("./mine", "mine")):
        workspace.require_runnable([found])
        with pytest.raises(ValueError, match="not found"):
            workspace.require_runnable([missing])


def test_cancelling_ends_children_in_other_sessions_too(workspace, eventually, is_gone):
    pids = workspace.folder / "pids"
    source = (
        "import os, subprocess, time\n"
        "kids = [subprocess.Popen(['sleep', '60'], start_new_session=s).pid for s in (0, 1)]\n"
        "print(os.getpid(), *kids, file=open('pids', 'w'), flush=True); time.sleep(60)"
    )

    async def main():
        task = asyncio.create_task(workspace.run([sys.executable, "-c", source], b""))
        await eventually(lambda: pids.exists() and pids.read_text().endswith("\n"))
        task.cancel()
        await eventually(lambda: all(map(is_gone, pids.read_text().split())))

    uvloop.run(main())


def test_cancelling_at_the_start_leaves_no_process_or_pipe(workspace, eventually):
    async def main():
        me = psutil.Process()
        pipes, children = me.num_fds(), set(me.children())
        for steps in range(5):
            task = asyncio.create_task(workspace.run(["sleep", 60], bytes(2**20)))
            for _ in range(steps):
                await asyncio.sleep(0)
            task.cancel()
        await eventually(lambda: me.num_fds() <= pipes and set(me.children()) <= children)

    uvloop.run(main())


def test_children_left_behind_are_ended(workspace, eventually, is_gone):
    finished = uvloop.run(shell(workspace, "sleep 600 & echo $!"))
    uvloop.run(eventually(lambda: is_gone(finished.stdout)))


def test_a_kept_child_outlives_the_call_and_may_go_on_logging(workspace, eventually):
    server = "until [ -e go ]; do sleep 0.01; done; seq 100000 >&2 && touch logged; exec sleep 60"

    async def main():
        finished = await shell(workspace, f"({server}) & echo $!", keep_children=True)
        try:
            (workspace.folder / "go").touch()
            await eventually((workspace.folder / "logged").exists)
        finally:
            os.kill(int(finished.stdout), signal.SIGKILL)

    uvloop.run(main())
