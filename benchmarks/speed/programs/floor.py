"""The least that a harness can do: call, compare, and append a line. No time limits or retries."""

import asyncio
import os
import shutil
import sys
from contextlib import nullcontext
from itertools import product
from pathlib import Path

import chat
import msgspec
import uvloop
from agent import echo

CAT = shutil.which("cat")
ENVIRONMENT = dict(os.environb)


async def cat(text: str) -> str:
    """The fastest way to run a process from Python. The text must fit in a pipe's buffer."""
    (stdin, to_child), (from_child, stdout) = os.pipe(), os.pipe()
    os.write(to_child, text.encode())
    streams = [(os.POSIX_SPAWN_DUP2, stdin, 0), (os.POSIX_SPAWN_DUP2, stdout, 1)]
    pid = os.posix_spawn(CAT, ["cat"], ENVIRONMENT, file_actions=streams)
    for end in (stdin, to_child, stdout):
        os.close(end)
    await reap(pid)
    output = os.read(from_child, 2**16)
    os.close(from_child)
    return output.decode()


async def reap(pid: int) -> None:
    loop, exited, handle = asyncio.get_running_loop(), asyncio.Event(), os.pidfd_open(pid)
    loop.add_reader(handle, exited.set)
    await exited.wait()
    loop.remove_reader(handle)
    os.close(handle)
    os.waitpid(pid, 0)


async def main(kind: str, repeats: str, concurrency: str, url: str) -> None:
    cases = msgspec.json.Decoder().decode_lines(Path("cases.jsonl").read_bytes())
    trials = product(range(int(repeats)), cases)

    async def work() -> None:
        for trial, case in trials:
            passed = await agent(case["input"]) == case["expect"]
            record = {"case": case["id"], "trial": trial, "passed": passed}
            log.write(msgspec.json.encode(record) + b"\n")

    agents = {"echo": nullcontext(echo), "cat": nullcontext(cat), "model": chat.connect(url)}
    Path("out").mkdir()
    with Path("out/outcomes.jsonl").open("ab", buffering=0) as log:
        async with agents[kind] as agent:
            await asyncio.gather(*(work() for _ in range(int(concurrency))))


uvloop.run(main(*sys.argv[1:]))
