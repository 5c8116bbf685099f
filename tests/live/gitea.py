"""Fetches Gitea and actionlint into the cache, and serves Gitea on loopback."""

import json
import os
import shutil
import subprocess
import time
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.live.llama import CACHE, free_port, run

SETTINGS = """
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
"""


def installed(name, *more):
    """The folder of programs of a conda-forge package."""
    programs = CACHE / name / "bin"
    if not (programs / name).exists():
        if not shutil.which("micromamba"):
            pytest.skip(f"micromamba, which would install {name}, is not on PATH")
        run("micromamba", "create", "-y", "-p", programs.parent, "-c", "conda-forge", name, *more)
    return programs


class Gitea:
    def __init__(self, home):
        self.port = free_port()
        self.api_url = f"http://127.0.0.1:{self.port}/api/v1"
        settings = home / "app.ini"
        settings.write_text(SETTINGS.format(port=self.port))
        programs = installed("gitea")
        self.argv = [programs / "gitea", "--work-path", home, "--config", settings]
        path = f"{programs}{os.pathsep}{os.defpath}"
        self.process = {"cwd": home, "env": {"HOME": str(home), "PATH": path}}
        if os.geteuid() == 0:  # Gitea refuses to run as root
            self.process["user"] = "nobody"
            shutil.chown(home, "nobody"), shutil.chown(settings, "nobody")

    def command(self, *args):
        return subprocess.check_output([*self.argv, *args], text=True, **self.process).strip()

    def add_user(self, name):
        details = ("--email", f"{name}@example.invalid", "--must-change-password=false")
        self.command("admin", "user", "create", "--username", name, "--random-password", *details)

    def token(self, name, scopes):
        options = ("--username", name, "--token-name", scopes, "--scopes", scopes, "--raw")
        return self.command("admin", "user", "generate-access-token", *options).split()[-1]

    def fetch(self, path, token=None, payload=None):
        headers = {"Content-Type": "application/json"}
        headers |= {"Authorization": f"token {token}"} if token else {}
        connection = HTTPConnection("127.0.0.1", self.port, timeout=30)
        try:
            method, body = ("POST", json.dumps(payload)) if payload else ("GET", None)
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            text = response.read().decode()
        finally:
            connection.close()
        assert response.status < 300, text
        return text

    def api(self, path, token, payload=None):
        return json.loads(self.fetch(f"/api/v1{path}", token, payload))


@contextmanager
def serving():
    with TemporaryDirectory() as home:  # only its owner may enter pytest's own
        gitea, log = Gitea(Path(home)), Path(home, "server.log")
        with (
            log.open("wb") as out,
            subprocess.Popen([*gitea.argv, "web"], stdout=out, stderr=out, **gitea.process) as web,
        ):
            try:
                wait_until_ready(gitea, web, log)
                yield gitea
            finally:
                web.kill()


def wait_until_ready(gitea, server, log):
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError):
            return gitea.fetch("/api/healthz")
        time.sleep(0.1)
    pytest.fail(f"Gitea did not start:\n{log.read_text()}")
