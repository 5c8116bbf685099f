"""Time and peak memory of reading a gateway's pairs: python benchmarks/shadow.py [PAIRS] [sealed]

The pairs are simulated, and sized like those of τ-bench: 13 KB of system prompt and tools in each
request, twelve steps a session, and fifty sessions under way at once.
"""

import base64
import hashlib
import json
import os
import subprocess
import sys
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from msgspec.json import encode

SHIPHOLD = Path(sys.executable).with_name("shiphold")
KEY = bytes(range(32))
FIELDS = {"order": {"type": "integer"}, "reason": {"type": "string", "enum": ["late", "lost"]}}
SCHEMA = {"type": "object", "properties": FIELDS, "required": ["order"]}
TOOLS = [
    {"function": {"name": f"tool_{n}", "description": "It helps. " * 35, "parameters": SCHEMA}}
    for n in range(14)
]


def session(number):
    messages = [{"role": "system", "content": "A rule. " * 750}]
    for depth in range(12):
        order = number * 12 + depth
        function = {
            "name": f"tool_{order % 14}",
            "arguments": f'{{"order": {order}, "reason": "late"}}',
        }
        if depth % 2:
            told = {"role": "tool", "tool_call_id": "c", "content": f"Order {order}. " * 50}
            own = {"role": "assistant", "content": "Here it is. " * 25}
        else:
            told = {"role": "user", "content": f"What about order {order}? " * 5}
            own = {"role": "assistant", "tool_calls": [{"id": "c", "function": function}]}
        side = {
            "status": 200,
            "output_tokens": order % 90,
            "response": {"choices": [{"message": own}]},
        }
        yield {
            "id": str(order),
            "time": "2027-01-02T03:04:05Z",
            "experiment": "simulated",
            "session_id": f"session-{number}",
            "protocol": "openai-chat",
            "request": {"messages": [*messages, told], "tools": TOOLS},
            "control": side | {"latency_ms": 500 + order % 701},
            "candidate": side | {"latency_ms": 500 + order % 907},
        }
        messages += [told, own]


def rows():
    for first in count(0, 50):
        for at_once in zip(*map(session, range(first, first + 50)), strict=True):
            yield from at_once


def sealed(row):
    nonce = os.urandom(12)
    enc = nonce + AESGCM(KEY).encrypt(nonce, encode(row), row["id"].encode())
    return {"id": row["id"], "kid": hashlib.sha256(KEY).hexdigest()[:16], "enc": enc}


with TemporaryDirectory() as folder:
    pairs, path = int(sys.argv[1]) if sys.argv[1:] else 100_000, Path(folder, "pairs.jsonl")
    with path.open("wb") as file:
        lines = map(sealed, rows()) if "sealed" in sys.argv else rows()
        file.writelines(encode(line) + b"\n" for line in islice(lines, pairs))
    Path(folder, "key").write_bytes(base64.b64encode(KEY))
    argv, started = (
        [SHIPHOLD, "shadow", "grade", path, "--key-file", "key", "--json"],
        perf_counter(),
    )
    process = subprocess.Popen(argv, cwd=folder, stdout=subprocess.PIPE)
    found = json.load(process.stdout)["experiments"]["simulated"]
    *_, used = os.wait4(process.pid, 0)
    wall, cpu = perf_counter() - started, used.ru_utime + used.ru_stime
    assert (found["pairs"], found["measures"]["fidelity"]["candidate"]["value"]) == (pairs, 1)
    size = f"{pairs:,} pairs, {path.stat().st_size >> 20:,} MB"
    print(f"{size}: {wall:.1f} s, {cpu:.1f} s CPU, {used.ru_maxrss >> 10} MB")
