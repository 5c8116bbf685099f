"""The work that every contender is given."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class Workload:
    title: str
    agent: Literal["echo", "cat", "model"]
    cases: int
    repeats: int = 1
    concurrency: int = 16

    @property
    def trials(self) -> int:
        return self.cases * self.repeats

    def scaled(self, factor: float) -> "Workload":
        return replace(self, cases=max(1, round(self.cases * factor)))

    def write_cases(self, file: Path) -> None:
        """Every agent answers with its input, so every trial must pass."""
        with file.open("w", encoding="utf-8") as lines:
            for number in range(self.cases):
                text = f"message {number}"
                print(json.dumps({"id": f"c{number}", "input": text, "expect": text}), file=lines)


WORKLOADS = {
    "one": Workload("One case", "echo", 1),
    "echo": Workload("Async echo", "echo", 10_000),
    "echo-large": Workload("Async echo, 5 repeats", "echo", 20_000, repeats=5),
    "cat": Workload("`cat` process, 16 at once", "cat", 10_000),
    "http": Workload("Simulated 50 ms HTTP model, 256 at once", "model", 10_000, concurrency=256),
}
