"""Pasting the next step into a shell."""

import os
import signal
import subprocess
from pathlib import Path

from shiphold.overview.status import status_of
from tests.conftest import SHIPHOLD
from tests.in_process import InProcess, plain_words


def _next(starting_with):
    command = status_of().next.command
    assert command.startswith(f"shiphold {starting_with}")
    return command


def _paste(command):
    env = {**os.environ, "PATH": f"{SHIPHOLD.parent}{os.pathsep}{os.environ['PATH']}"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, shell=True, env=env, start_new_session=True, **pipes)


def follow(starting_with, status=0):
    command = _next(starting_with)
    if words := plain_words(command):
        ran = InProcess(Path.cwd()).shiphold(*words)
        assert ran.status == status, ran.stderr
    else:
        with _paste(command) as process:
            _, stderr = process.communicate()
        assert process.returncode == status, stderr
    return command


def offered(starting_with):
    """What the step's review server says that it has to label, once it listens."""
    with _paste(_next(starting_with)) as server:
        link = server.stdout.readline()
        os.killpg(server.pid, signal.SIGKILL)
        said = server.stderr.read()
    assert link.startswith("http://127.0.0.1:"), said
    return said


def trust():
    return {each.name: each.trust for each in status_of().categories}


def changes():
    return {change.kind: change for change in status_of().changes}
