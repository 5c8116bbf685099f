import json
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from shiphold.client import Rollout
from tests.online.rollout.control.simulated_github import TOKEN, SimulatedGitHub
from tests.online.rollout.control.stage import Stage


class Desk(BaseHTTPRequestHandler):
    def do_GET(self):
        self.reply(200, self.server.listing())

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.posts.append(body)
        self.reply(self.server.status, self.server.answer)

    def reply(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", len(body))
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Site(ThreadingHTTPServer):
    """Serves a list, and keeps what is posted to it."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Desk)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.listing, self.posts, self.status, self.answer = bytes, [], 200, b"{}"

    @property
    def points(self):
        scopes = (json.loads(post)["resourceMetrics"][0]["scopeMetrics"][0] for post in self.posts)
        return [
            (metric["name"], *(a["value"]["stringValue"] for a in p["attributes"]), p["asDouble"])
            for scope in scopes
            for metric in scope["metrics"]
            for p in metric["gauge"]["dataPoints"]
        ]


def running(server):
    with server:
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def site():
    yield from running(Site())


@pytest.fixture
def github():
    yield from running(SimulatedGitHub())


@pytest.fixture
def connect(site):
    with ExitStack() as stack:

        def connect(public_key, **options):
            given = {"candidate": "new", "url": site.url, "token": "t", "poll_seconds": 600}
            client = Rollout("chat", public_key=public_key, **given | options)
            stack.enter_context(client).refresh()
            return client

        yield connect


@pytest.fixture
def stage(tmp_path, github, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    return Stage(tmp_path, github)
