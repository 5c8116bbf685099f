"""A server on loopback that answers as told and keeps what it was sent."""

import asyncio
import json
import threading
from collections import namedtuple
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import msgspec

from shiphold.exchange import Request
from shiphold.suite.schema.agent import AgentSpec

Received = namedtuple("Received", "path headers body")


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.received.append(Received(self.path, self.headers, json.loads(sent or "null")))
        self.server.before_answering()
        status, headers, body = self.server.response
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_CONNECT = do_POST

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.received = []
        self.before_answering = lambda: None
        self.answer({"output": "hello"})

    def answer(self, body, status=200, headers=None):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.response = status, {"Content-Type": "application/json", **(headers or {})}, data

    @property
    def last(self):
        return self.received[-1]


@contextmanager
def serving():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def build(kind, **spec):
    return kind(msgspec.convert(spec, AgentSpec), None)


def request(input="hi", **fields):
    usual = {"case": "greet", "trial": 0, "attempt": 0, "variant": "main", "world": "w1"}
    empty = {"model": None, "params": {}, "history": (), "state": None}
    return Request(input=input, **usual | empty | fields)


def finish(owner, work):
    """Await the work, then close the client or agent that it used."""

    async def main():
        try:
            return await work
        finally:
            await owner.close()

    return asyncio.run(main())


def call(agent, request):
    return finish(agent, agent.call(request))
