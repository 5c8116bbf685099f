"""Time and peak memory of `shiphold import` on a large, simulated JSON Lines export.

    python benchmarks/importing.py [--megabytes 1000] [FORMAT...]

The spans of each trace are as far apart as the file allows. The files are deleted afterwards.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SYSTEM = {"role": "system", "content": "Help with orders, and follow the policy. " * 30}
QUESTION = {"role": "user", "content": "Where is order NUMBER?"}
FUNCTION = {"name": "find_order", "arguments": '{"id": "NUMBER"}'}
CALL = {"role": "assistant", "tool_calls": [{"id": "c1", "function": FUNCTION}]}
RESULT = {"role": "tool", "tool_call_id": "c1", "content": "It left the depot today. " * 20}
ANSWER = {"role": "assistant", "content": "It is on its way. " * 10}
MESSAGES = [SYSTEM, QUESTION, CALL, RESULT, ANSWER]
STEPS = [
    ("agent", QUESTION["content"], ANSWER["content"]),
    ("model", MESSAGES[:2], [CALL]),
    ("tool", {"id": "NUMBER"}, RESULT["content"]),
    ("model", MESSAGES[:4], [ANSWER]),
]
MODEL = "gpt-4o-mini"


def otlp(place, kind, given, returned):
    operation = {"agent": "invoke_agent", "model": "chat", "tool": "execute_tool"}[kind]
    held = {"operation.name": operation}
    if kind == "tool":
        held |= {"tool.name": "find_order", "tool.call.result": returned}
    elif kind == "model":
        held |= {"input.messages": json.dumps(given), "output.messages": json.dumps(returned)}
        held |= {"request.model": MODEL, "usage.input_tokens": "TOKENS", "usage.output_tokens": "9"}
    span = {
        "traceId": "NUMBER",
        "spanId": f"s{place}",
        "parentSpanId": "s0" if place else "",
        "startTimeUnixNano": f"180000000{place}000000000",
        "endTimeUnixNano": f"180000000{place + 1 if place else 4}000000000",
        "attributes": [
            {"key": f"gen_ai.{k}", "value": {"stringValue": v}} for k, v in held.items()
        ],
    }
    return {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}


def _common(place):
    return {
        "id": f"NUMBER-{place}",
        "trace_id": "NUMBER",
        "name": "find_order",
        "start_time": f"2027-01-01T00:00:0{place}Z",
        "end_time": f"2027-01-01T00:00:0{place + 1 if place else 4}Z",
    }


def langfuse(place, kind, given, returned):
    return _common(place) | {
        "parent_observation_id": "NUMBER-0" if place else None,
        "type": {"agent": "AGENT", "model": "GENERATION", "tool": "TOOL"}[kind],
        "input": json.dumps(given),
        "output": json.dumps(returned),
        "provided_model_name": MODEL if kind == "model" else "",
        "usage_details": {"input": "TOKENS", "output": 9} if kind == "model" else {},
    }


def langsmith(place, kind, given, returned):
    usage = {"input_tokens": "TOKENS", "output_tokens": 9}
    answer = {"messages": returned, "model": MODEL, "usage_metadata": usage}
    return _common(place) | {
        "parent_run_id": "NUMBER-0" if place else None,
        "run_type": {"agent": "chain", "model": "llm", "tool": "tool"}[kind],
        "inputs": {"input": given},
        "outputs": answer if kind == "model" else {"output": returned},
    }


RECORDS = {
    **{
        write.__name__: [write(place, *step) for place, step in enumerate(STEPS)]
        for write in (otlp, langfuse, langsmith)
    },
    "chat": [{"id": "NUMBER", "messages": MESSAGES}],
    "table": [{"input": QUESTION["content"], "output": ANSWER["content"], "latency_ms": "TOKENS"}],
}


def write_export(path, records, size):
    lines = [json.dumps(record) + "\n" for record in records]
    traces = size // sum(len(_filled(line, 0)) for line in lines)
    with path.open("w") as file:
        for line in lines:
            file.writelines(_filled(line, number) for number in range(traces))
    return traces


def _filled(line, number):
    scattered = number * 2654435761 % 2**32
    return line.replace("NUMBER", f"{scattered:08x}").replace("TOKENS", str(1000 + number % 9000))


def measure(name, megabytes):
    with tempfile.TemporaryDirectory() as folder:
        traces = write_export(Path(folder, "export.jsonl"), RECORDS[name], megabytes * 10**6)
        command = [sys.executable, "-m", "shiphold", "import", "export.jsonl", "--json"]
        start = time.perf_counter()
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as process:
            assert json.load(process.stdout)["traces"] == traces
            used = os.wait4(process.pid, 0)[2]
    wall, cpu = time.perf_counter() - start, used.ru_utime + used.ru_stime
    peak = used.ru_maxrss * 1024 / 10**6  # Linux counts in KiB.
    print(f"{name:10} {traces:>9,} traces {wall:6.1f} s wall {cpu:6.1f} s CPU {peak:5.0f} MB peak")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*", default=list(RECORDS), metavar="FORMAT")
    parser.add_argument("--megabytes", type=int, default=1000)
    options = parser.parse_args()
    for name in options.formats:
        measure(name, options.megabytes)
