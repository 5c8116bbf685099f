"""A simulated model on loopback. It streams on the wire of each coding CLI, and follows a script.

The first part of a request's path says how it behaves: `/429/v1/messages` is refused with that
status, `/loop/...` never stops calling a tool, `/idle/...` only talks, `/cut/...` breaks off, and
any other runs the shell commands that `script` gives for the request's text.
"""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

INPUT, CACHED, OUTPUT = 1000, 400, 50
"""The tokens of each answer. The first two are disjoint."""
LAST_WORD = "It is done."


def messages(model, step, command):
    usage = {"input_tokens": INPUT, "cache_read_input_tokens": CACHED, "output_tokens": 1}
    start = {"id": f"msg_{step}", "type": "message", "role": "assistant", "model": model}
    yield {"type": "message_start", "message": start | {"content": [], "usage": usage}}
    if command:
        block = {"type": "tool_use", "id": f"toolu_{step}", "name": "Bash", "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps({"command": command})}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": LAST_WORD}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    stop = {"stop_reason": "tool_use" if command else "end_turn"}
    yield {"type": "message_delta", "delta": stop, "usage": {"output_tokens": OUTPUT}}
    yield {"type": "message_stop"}


def responses(model, step, command):
    if command:
        call = {"call_id": f"call_{step}", "arguments": json.dumps({"cmd": command})}
        item = {"type": "function_call", "name": "exec_command", **call}
    else:
        content = [{"type": "output_text", "text": LAST_WORD}]
        item = {"type": "message", "role": "assistant", "content": content}
    usage = {
        "input_tokens": INPUT + CACHED,
        "input_tokens_details": {"cached_tokens": CACHED},
        "output_tokens": OUTPUT,
        "output_tokens_details": {"reasoning_tokens": 20},
        "total_tokens": INPUT + CACHED + OUTPUT,
    }
    response = {"id": f"resp_{step}", "model": model}
    yield {"type": "response.created", "response": response}
    yield {"type": "response.output_item.done", "item": {"id": f"item_{step}", **item}}
    yield {"type": "response.completed", "response": response | {"usage": usage}}


def generated(model, step, command):
    call = {"functionCall": {"name": "run_shell_command", "args": {"command": command}}}
    content = {"role": "model", "parts": [call if command else {"text": LAST_WORD}]}
    usage = {
        "promptTokenCount": INPUT + CACHED,
        "cachedContentTokenCount": CACHED,
        "candidatesTokenCount": OUTPUT - 20,
        "thoughtsTokenCount": 20,
        "totalTokenCount": INPUT + CACHED + OUTPUT,
    }
    candidate = {"content": content, "finishReason": "STOP", "index": 0}
    yield {"candidates": [candidate], "usageMetadata": usage, "modelVersion": model}


WIRES = {
    "/v1/messages": (messages, '"tool_result"'),
    "/v1/responses": (responses, '"function_call_output"'),
    ":streamGenerateContent": (generated, '"functionResponse"'),
}
"""By the end of the path: the events of an answer, and what marks a tool's result in a request."""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        text = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        path = self.path.partition("?")[0]
        self.server.requests.append((path, self.headers, text))
        manner = path.split("/")[1]
        wire = next((wire for end, wire in WIRES.items() if path.endswith(end)), None)
        if wire is None or manner.isdecimal():
            self.refuse(int(manner) if wire else 404)
            return
        answer, step = wire[0], text.count(wire[1])
        model = json.loads(text).get("model") or path.rpartition("/")[2].partition(":")[0]
        script = [] if manner == "idle" else self.server.script(text)
        command = f"echo {step}" if manner == "loop" else next(iter(script[step:]), None)
        events = list(answer(model, step, command))
        self.stream(events[: len(events) // 2] if manner == "cut" else events)

    do_GET = do_HEAD = do_POST

    def stream(self, events):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        with suppress(ConnectionError):  # a limit has ended the CLI
            for event in events:
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def refuse(self, status):
        error = {"code": status, "type": "simulated", "message": "The simulated model refuses."}
        self.send_response(status)
        if wait := self.server.wait:
            self.send_header("Retry-After", str(wait))
            info = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{wait}s"}
            error["details"] = [info]
        body = json.dumps({"type": "error", "error": error}).encode()
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serving(script):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.script, server.wait = [], script, None
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
