"""The workloads in pydantic-evals, set up for speed: uvloop, no progress bar, no printed report."""

import json
import sys
from contextlib import nullcontext
from pathlib import Path

import chat
import uvloop
from agent import echo
from cat import cat
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import EqualsExpected
from pydantic_evals.reporting import EvaluationReportAdapter


def read_dataset() -> Dataset:
    rows = map(json.loads, Path("cases.jsonl").read_text(encoding="utf-8").splitlines())
    cases = [
        Case(name=row["id"], inputs=row["input"], expected_output=row["expect"]) for row in rows
    ]
    return Dataset(name="speed", cases=cases, evaluators=[EqualsExpected()])


async def main(kind: str, repeats: str, concurrency: str, url: str) -> None:
    agents = {"echo": nullcontext(echo), "cat": nullcontext(cat), "model": chat.connect(url)}
    async with agents[kind] as agent:
        report = await read_dataset().evaluate(
            agent, repeat=int(repeats), max_concurrency=int(concurrency), progress=False
        )
    Path("out").mkdir()
    Path("out/report.json").write_bytes(EvaluationReportAdapter.dump_json(report))


uvloop.run(main(*sys.argv[1:]))
