"""The workloads in Inspect, set up for speed: uvloop, no display, no live log, no model layer."""

import json
import sys
from contextlib import nullcontext
from pathlib import Path

import chat
import uvloop
from agent import echo
from cat import cat
from inspect_ai import Task, eval_async
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import match
from inspect_ai.solver import solver


@solver
def asking(agent):
    async def solve(state, generate):
        state.output = ModelOutput.from_content("agent", await agent(state.input_text))
        return state

    return solve


async def main(kind: str, repeats: str, concurrency: str, url: str) -> None:
    rows = map(json.loads, Path("cases.jsonl").read_text(encoding="utf-8").splitlines())
    samples = [Sample(id=row["id"], input=row["input"], target=row["expect"]) for row in rows]
    agents = {"echo": nullcontext(echo), "cat": nullcontext(cat), "model": chat.connect(url)}
    async with agents[kind] as agent:
        await eval_async(
            Task(samples, solver=asking(agent), scorer=match("exact"), epochs=int(repeats)),
            model=None,
            max_samples=int(concurrency),
            log_dir="out",
            log_realtime=False,
        )


uvloop.run(main(*sys.argv[1:]))
