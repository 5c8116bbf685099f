"""Pasting the next step into a shell."""

import os
import subprocess

from shiphold.overview.status import status_of
from tests.conftest import SHIPHOLD


def follow(starting_with, status=0):
    command = status_of().next.command
    assert command.startswith(f"shiphold {starting_with}")
    env = {**os.environ, "PATH": f"{SHIPHOLD.parent}{os.pathsep}{os.environ['PATH']}"}
    ran = subprocess.run(command, shell=True, env=env, capture_output=True, text=True, check=False)
    assert ran.returncode == status, ran.stderr
    return command


def trust():
    return {each.name: each.trust for each in status_of().categories}


def changes():
    return {change.kind: change for change in status_of().changes}
