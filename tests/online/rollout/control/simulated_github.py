"""A simulated GitHub on loopback: the branches, files and pull requests of acme/agent."""

import re
from base64 import b64decode, b64encode
from hashlib import sha1
from http.server import ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from tests.vcs.simulated_forge import TOKEN, Handler

MISSING, DUPLICATE = (404, {"message": "Not Found"}), (422, {"message": "It already exists"})


class WithPut(Handler):
    do_PUT = Handler.handle_any


class SimulatedGitHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), WithPut)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.commits, self.branches, self.blobs = {"0": {}}, {"main": "0"}, {}
        self.pulls, self.comments, self.requests = [], [], []
        self.before = self.after = lambda method, path: None
        """Either may give a status, which is sent in place of the answer."""

    def commit(self, files, branch="main"):
        name = f"{len(self.commits):040}"
        self.commits[name] = self.files(branch) | files
        self.branches[branch] = name

    def files(self, ref):
        return self.commits[self.branches.get(ref, ref)]

    def merge(self, pull):
        self.commit(self.files(pull["head"]))
        pull["state"] = "closed"

    @property
    def listed(self):
        return [(pull["title"], pull["state"]) for pull in self.pulls]

    def answer(self, method, target, authorization, sent):
        url = urlsplit(target)
        path = unquote(url.path).removeprefix("/repos/acme/agent/")
        self.requests.append((method, path))
        if status := 401 if authorization != f"Bearer {TOKEN}" else self.before(method, path):
            return status, {"message": "refused"}, {"Retry-After": "0"}
        kind, rest = re.fullmatch(r"(git/\w+|\w+)/?(.*)", path).groups()
        route = getattr(self, f"{method}_{kind.replace('/', '_')}".lower())
        status, body = route(rest, **dict(parse_qsl(url.query)), **sent)
        return self.after(method, path) or status, body, {"Retry-After": "0"}

    def get_branches(self, name):
        return (200, {"commit": {"sha": self.branches[name]}}) if name in self.branches else MISSING

    def post_git_refs(self, _, ref, sha):
        if (name := ref.removeprefix("refs/heads/")) in self.branches:
            return DUPLICATE
        self.branches[name] = sha
        return 201, {}

    def get_contents(self, path, ref):
        if (content := self.files(ref).get(path)) is None:
            return MISSING
        self.blobs[sha := sha1(content).hexdigest()] = content
        return (
            self.get_git_blobs(sha) if len(content) < 2**20 else (200, {"sha": sha, "content": ""})
        )

    def get_git_blobs(self, sha):
        return 200, {"sha": sha, "content": b64encode(self.blobs[sha]).decode() + "\n"}

    def put_contents(self, path, branch, message, sha, content):
        if sha != sha1(self.files(branch)[path]).hexdigest():
            return 409, {"message": f"{path} does not match {sha}"}
        self.commit({path: b64decode(content)}, branch)
        return 200, {}

    def get_pulls(self, _, head, state="open"):
        ours = [pull for pull in self.pulls if f"acme:{pull['head']}" == head]
        return 200, [pull for pull in ours if state in ("all", pull["state"])]

    def post_pulls(self, _, **pull):
        if self.get_pulls(_, f"acme:{pull['head']}")[1]:
            return DUPLICATE
        number = len(self.pulls) + 1
        link = f"{self.url}/acme/agent/pull/{number}"
        self.pulls.append({**pull, "number": number, "state": "open", "html_url": link})
        return 201, self.pulls[-1]

    def patch_pulls(self, number, state):
        self.pulls[int(number) - 1]["state"] = state
        return 200, self.pulls[int(number) - 1]

    def post_issues(self, path, body):
        self.comments.append(body)
        return 201, {}
