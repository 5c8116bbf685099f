"""Pairs as a gateway would write them, on each wire."""

import base64
import hashlib
import json
import os
from pathlib import Path

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from shiphold.online.judges import Judging
from shiphold.online.shadow.grade import grade

WIRES = ("openai-chat", "openai-responses", "anthropic-messages")
SCHEMA = {"type": "object", "properties": {"order": {"type": "integer"}}, "required": ["order"]}
TOOLS = [
    {"type": "function", "function": {"name": n, "parameters": SCHEMA}} for n in ("find", "refund")
]


def says(text):
    return {"role": "assistant", "content": text}


def calls(name, **args):
    function = {"name": name, "arguments": json.dumps(args)}
    return {
        "role": "assistant",
        "content": None,
        "tool_calls": [{"id": "c1", "function": function}],
    }


def conversation(number):
    return [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": f"Refund order {number}"},
        calls("find", order=number),
        {"role": "tool", "tool_call_id": "c1", "content": "paid"},
        calls("refund", order=number),
        {"role": "tool", "tool_call_id": "c1", "content": "done"},
        says("Refunded."),
    ]


def blocks(message):
    if message["role"] == "tool":
        return [
            {
                "type": "tool_result",
                "tool_use_id": message["tool_call_id"],
                "content": message["content"],
            }
        ]
    uses = [
        {
            "type": "tool_use",
            "id": c["id"],
            "name": c["function"]["name"],
            "input": json.loads(c["function"]["arguments"]),
        }
        for c in message.get("tool_calls") or ()
    ]
    return [{"type": "text", "text": message["content"]}] * bool(message["content"]) + uses


def items(message):
    if message["role"] == "tool":
        return [
            {
                "type": "function_call_output",
                "call_id": message["tool_call_id"],
                "output": message["content"],
            }
        ]
    is_own = message["role"] == "assistant"
    part = {"type": "output_text" if is_own else "input_text", "text": message["content"]}
    said = [{"type": "message", "role": message["role"], "content": [part]}] * bool(part["text"])
    made = [
        {"type": "function_call", "call_id": c["id"], **c["function"]}
        for c in message.get("tool_calls") or ()
    ]
    return [{"type": "reasoning", "summary": []}] * is_own + said + made


def request(wire, prefix, tools):
    functions = [tool["function"] for tool in tools]
    if wire == "openai-chat":
        return {"messages": prefix, "tools": tools}
    if wire == "openai-responses":
        return {"input": [item for each in prefix for item in items(each)], "tools": functions}
    messages = [
        {"role": m["role"].replace("tool", "user"), "content": blocks(m)} for m in prefix[1:]
    ]
    messages[-1]["content"][-1]["cache_control"] = {"type": "ephemeral"}
    offered = [{"name": each["name"], "input_schema": each["parameters"]} for each in functions]
    return {"system": prefix[0]["content"], "messages": messages, "tools": offered}


def side(message, wire="openai-chat", **fields):
    if wire == "openai-chat":
        body = {"choices": [{"message": message}]}
    else:
        body = (
            {"output": items(message)}
            if wire == "openai-responses"
            else {"content": blocks(message)}
        )
    return {"status": 200, "latency_ms": 100, "output_tokens": 10, "response": body, **fields}


def pairs_of(session, messages, candidate=lambda own: own, wire="openai-chat", tools=TOOLS):
    """The baseline does what production did, and the candidate what it makes of that."""
    for place, message in enumerate(messages):
        if message["role"] == "assistant":
            yield {
                "id": f"{session}-{place}",
                "time": 1_800_000_000 + place,
                "experiment": "trial",
                "session_id": f"s{session}",
                "protocol": wire,
                "request": request(wire, messages[:place], tools),
                "baseline": side(message, wire),
                "candidate": side(candidate(message), wire),
            }


def rows(sessions=3, **options):
    return [row for n in range(sessions) for row in pairs_of(n, conversation(n), **options)]


def sealed(row, key):
    nonce = os.urandom(12)
    enc = nonce + AESGCM(key).encrypt(nonce, json.dumps(row).encode(), row["id"].encode())
    kid = hashlib.sha256(key).digest()[:8].hex()
    return {"id": row["id"], "time": row["time"], "kid": kid, "enc": base64.b64encode(enc).decode()}


def key_file(key):
    path = Path(f"{key[0]}.key")
    path.write_bytes(base64.b64encode(key) + b"\n")
    return path


def write(lines, name="pairs.jsonl"):
    with Path(name).open("w") as file:
        file.writelines(json.dumps(line) + "\n" for line in lines)
    return Path(name)


def graded(lines, sample=200, **options):
    return grade([write(lines)], judging=Judging(sample=sample), **options)


def findings(lines, **options):
    return graded(lines, **options).experiments["trial"]
