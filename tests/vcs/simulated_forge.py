"""A simulated forge on loopback: the comments of pull request 7 of acme/agent."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qs, urlsplit

TOKEN = "simulated-0123456789"
BOT = "github-actions[bot]"
THREAD, COMMENT = "/repos/acme/agent/issues/7/comments", "/repos/acme/agent/issues/comments/"


class Handler(BaseHTTPRequestHandler):
    def handle_any(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, body, headers = self.server.answer(
            self.command, self.path, self.headers["Authorization"], json.loads(sent or "{}")
        )
        data = b"" if body is None else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PATCH = do_DELETE = handle_any

    def log_message(self, *_):
        pass


class SimulatedForge(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.comments, self.requests, self.history, self.authorizations = [], [], [], []
        self.login, self.tells_login, self.read_only, self.pages = BOT, False, False, True
        self.faults = {}
        """For each method, functions that answer its next requests in the forge's place."""
        self._ids = count(1)

    @property
    def bodies(self):
        return [comment["body"] for comment in self.comments]

    def add(self, login, body):
        number = next(self._ids)
        link = f"{self.url}/acme/agent/pull/7#issuecomment-{number}"
        comment = {"id": number, "user": {"login": login}, "body": body, "html_url": link}
        self.comments.append(comment)
        return comment

    def answer(self, method, target, authorization, sent):
        self.requests.append((method, target))
        self.authorizations.append(authorization)
        if self.faults.get(method) and (answer := self.faults[method].pop(0)(sent)):
            return answer
        if authorization != f"Bearer {TOKEN}":
            return 401, {"message": f"Bad credentials: {authorization}"}, {}
        url = urlsplit(target)
        if (url.path == "/user" and not self.tells_login) or (self.read_only and method != "GET"):
            return 403, {"message": "Resource not accessible by integration"}, {}
        if url.path == "/user":
            return 200, {"login": self.login}, {}
        if url.path == THREAD.removesuffix("/comments"):  # it needs the permission `issues`
            return 403, {"message": "Resource not accessible by integration"}, {}
        if url.path == "/repos/acme/agent/pulls/7":
            return 200, {"number": 7}, {}
        if url.path == THREAD and method == "GET":
            return self._page(parse_qs(url.query))
        self.history.append(sent.get("body"))
        if url.path == THREAD:
            return 201, self.add(self.login, sent["body"]), {}
        return self._change(method, url.path, sent)

    def _page(self, query):
        if not self.pages:
            return 200, self.comments, {}
        size, page = int(query["per_page"][0]), int(query["page"][0])
        more = {"Link": f'<{self.url}/elsewhere>; rel="next"'}
        shown = self.comments[size * (page - 1) : size * page]
        return 200, shown, more if len(self.comments) > size * page else {}

    def _change(self, method, path, sent):
        found = next((c for c in self.comments if path == f"{COMMENT}{c['id']}"), None)
        if found is None:
            return 404, {"message": "Not Found"}, {}
        if method == "DELETE":
            self.comments.remove(found)
            return 204, None, {}
        found["body"] = sent["body"]
        return 200, found, {}


@contextmanager
def serving():
    with SimulatedForge() as forge:
        threading.Thread(target=forge.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield forge
        finally:
            forge.shutdown()
