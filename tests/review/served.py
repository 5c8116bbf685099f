"""The installed `shiphold review`, on a free port of this machine."""

import json
from contextlib import contextmanager
from http.client import HTTPConnection
from urllib.parse import parse_qs, urlsplit


class Served:
    def __init__(self, process):
        self.process = process
        self.link = process.stdout.readline().strip()
        assert self.link, process.stderr.read()
        self.port = urlsplit(self.link).port
        [self.token] = parse_qs(urlsplit(self.link).query)["token"]

    def request(self, method, path, body=None, headers=()):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request(method, path, body, dict(headers))
            response = connection.getresponse()
            return response.status, response.headers, response.read().decode()
        finally:
            connection.close()

    def post(self, name, body, **headers):
        headers = {"Authorization": f"Bearer {self.token}", **headers}
        return self.request("POST", f"/api/{name}", body, headers)

    def ask(self, name, by="a", **body):
        status, _, text = self.post(name, json.dumps({"by": by, **body}))
        assert status == 200, text
        return json.loads(text)

    def label_next(self, by):
        [item] = self.ask("next", by)["items"]
        trial = item["shown"]["trial"]
        self.ask("label", by, trial=trial, chosen_by=item["chosen_by"], passed=True)
        return trial


@contextmanager
def serving(clinic, *options, port=0):
    process = clinic.project.start("review", "clinic.yaml", "--port", port, *options)
    try:
        yield Served(process)
    finally:
        process.kill()
        assert "Traceback" not in process.communicate()[1]
