"""Pasting the next step into a shell."""

import os
import signal
import subprocess

from shiphold.overview.status import status_of
from tests.conftest import SHIPHOLD


def _paste(starting_with):
    command = status_of().next.command
    assert command.startswith(f"shiphold {starting_with}")
    env = {**os.environ, "PATH": f"{SHIPHOLD.parent}{os.pathsep}{os.environ['PATH']}"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, shell=True, env=env, start_new_session=True, **pipes)


def follow(starting_with, status=0):
    with _paste(starting_with) as process:
        _, stderr = process.communicate()
    assert process.returncode == status, stderr
    return process.args


def offered(starting_with):
    """What the step's review server says that it has to label, once it listens."""
    with _paste(starting_with) as server:
        link = server.stdout.readline()
        os.killpg(server.pid, signal.SIGKILL)
        said = server.stderr.read()
    assert link.startswith("http://127.0.0.1:"), said
    return said


def trust():
    return {each.name: each.trust for each in status_of().categories}


def changes():
    return {change.kind: change for change in status_of().changes}
