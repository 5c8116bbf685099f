"""Time and peak memory of drafting from a large import: python benchmarks/drafting.py [TRACES]"""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

SHIPHOLD = Path(sys.executable).with_name("shiphold")


def simulated_trace(number):
    call = {"name": f"update_{number % 7}", "args": {"order": number}, "result": "x " * 1000}
    return {"input": f"Change order {number}", "output": "Changed.", "tool_calls": [call]}


def measure(folder, *args):
    started = perf_counter()
    process = subprocess.Popen([SHIPHOLD, *args], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    assert status == 0
    wall, cpu = perf_counter() - started, used.ru_utime + used.ru_stime
    print(f"{' '.join(args):24} {wall:.1f} s, {cpu:.1f} s CPU, {used.ru_maxrss >> 10} MB")


with TemporaryDirectory() as folder:
    traces, export = int(sys.argv[1]) if sys.argv[1:] else 100_000, Path(folder, "export.jsonl")
    with export.open("w") as file:
        file.writelines(json.dumps(simulated_trace(n)) + "\n" for n in range(traces))
    print(f"{traces:,} traces, {export.stat().st_size >> 20} MB")
    Path(folder, "suite.yaml").write_text("agent: {replay: true}\n")
    measure(folder, "import", "export.jsonl")
    measure(folder, "cases", "draft", "suite.yaml")
