import asyncio
import subprocess
import sys
from textwrap import dedent

import psutil
import pytest

from shiphold.sandbox.workspace import Workspace


@pytest.fixture
def workspace(tmp_path):
    with Workspace(tmp_path) as opened:
        yield opened


@pytest.fixture
def script():
    """Run Python in a process of its own, where the main thread and the exit are its own too."""

    def run(source):
        argv = [sys.executable, "-W", "error", "-c", dedent(source)]
        done = subprocess.run(argv, capture_output=True, text=True, timeout=60)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.split()

    return run


@pytest.fixture
def eventually():
    async def wait(condition):
        async with asyncio.timeout(30):
            while not condition():
                await asyncio.sleep(0.01)

    return wait


@pytest.fixture
def is_gone():
    def check(pid):
        try:
            return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return check
