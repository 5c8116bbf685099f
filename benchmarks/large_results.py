"""Times `shiphold compare` on a million simulated trials, in each form that holds them.

Run as `python benchmarks/large_results.py [FOLDER]`. Files in FOLDER are used again.
"""

import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SHIPHOLD = Path(sys.executable).with_name("shiphold")
VARIANTS, CASES, TRIALS = ("main", "branch"), 10_000, 50


def rows():
    draw = random.Random(0)
    for trial in range(TRIALS):
        for case in range(CASES):
            for variant in VARIANTS:
                yield {
                    "variant": variant,
                    "case": f"case-{case}",
                    "trial": trial,
                    "passed": draw.random() < 0.9,
                    "outcome": "ok",
                    "cost_usd": round(draw.uniform(0.001, 0.02), 6),
                    "latency_ms": round(draw.uniform(200, 4000), 1),
                    "tokens_input": draw.randrange(100, 5000),
                    "tokens_output": draw.randrange(10, 900),
                }


def write_files(folder):
    with (folder / "results.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, next(rows()))
        writer.writeheader()
        writer.writerows(rows())
    with (folder / "results.jsonl").open("w") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows())


def write_run(folder):
    """A real run of one round lends its manifest to the simulated attempts."""
    suite = {
        "suite": "large",
        "agent": {"python": "builtins:str"},
        "cases": [{"id": f"case-{n}", "input": n, "expect": str(n)} for n in range(CASES)],
        "variants": [{"name": name} for name in VARIANTS],
        "repeats": 1,
    }
    (folder / "suite.json").write_text(json.dumps(suite))
    command = [SHIPHOLD, "run", "suite.json", "--out", "run"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    with (folder / "run" / "outcomes.jsonl").open("w") as file:
        for row in rows():
            line = row | {"attempt": 1, "checks": {"expect": "pass" if row["passed"] else "fail"}}
            file.write(json.dumps(line, separators=(",", ":")) + "\n")


def measure(source):
    start = time.perf_counter()
    child = subprocess.Popen([SHIPHOLD, "compare", source], stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(child.pid, 0)
    seconds, cpu = time.perf_counter() - start, used.ru_utime + used.ru_stime
    ending = f"exit {os.waitstatus_to_exitcode(status)}"
    print(f"{source.name:14} {seconds:.2f} s, {cpu:.2f} s CPU, {used.ru_maxrss >> 10} MB, {ending}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if len(sys.argv) > 1 else scratch)
        if not (folder / "run").exists():
            folder.mkdir(parents=True, exist_ok=True)
            write_files(folder)
            write_run(folder)
        for name in ("results.csv", "results.jsonl", "run"):
            measure(folder / name)
