"""A real Dask scheduler and workers on loopback, each a process of its own."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.runner.scratch import eventually

DASK = Path(sys.executable).with_name("dask")
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Dask:
    def __init__(self, home, exits):
        self._home, self._exits, self._started, self._workers = home, exits, 0, []
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", "address")
        self._wait_for(self.scheduler, "Scheduler at")
        eventually(lambda: (home / "address").exists() and "}" in (home / "address").read_text())
        self.address = json.loads((home / "address").read_text())["address"]

    def workers(self, number=1, **env):
        options = [self.address, "--no-nanny", "--nthreads", "1", "--local-directory", self._home]
        workers = [self._start("worker", *options, **env) for _ in range(number)]
        for worker in workers:
            self._wait_for(worker, "Registered to")
        self._workers += workers
        return workers

    def end_workers(self):
        for worker in self._workers:
            worker.kill()
        eventually(
            lambda: self.scheduler.log.read_text().count("Remove worker") >= len(self._workers)
        )

    def _start(self, *args, **env):
        self._started += 1
        log = self._home / f"{self._started}.log"
        with log.open("wb") as output:
            streams = {"stdout": output, "stderr": output}
            process = subprocess.Popen(
                [DASK, *args, *LOOPBACK], cwd=self._home, env=os.environ | env, **streams
            )
        self._exits.callback(process.wait)
        self._exits.callback(process.kill)
        process.log = log
        return process

    def _wait_for(self, process, words):
        eventually(lambda: words in process.log.read_text() or process.poll() is not None)
        assert process.poll() is None, process.log.read_text()


@contextmanager
def running(home):
    with ExitStack() as exits:
        yield Dask(home, exits)
