"""A real Dask scheduler and workers on loopback, each a process of its own."""

import json
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil

from tests.runner.scratch import eventually

NURSERY = Path(__file__).with_name("nursery.py")
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Dask:
    def __init__(self, nursery, home, exits):
        self._nursery = nursery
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
        self.wait_until_left(0)

    def wait_until_left(self, number):
        """Until the scheduler has seen all but this many workers go."""
        gone = len(self._workers) - number
        eventually(lambda: self.scheduler.log.read_text().count("Remove worker") >= gone)

    def _start(self, command, *args, **env):
        self._started += 1
        log = self._home / f"{self._started}.log"
        log.touch()
        order = [command, [*args, *LOOPBACK], self._home, log, env]
        print(json.dumps(order, default=str), file=self._nursery.stdin, flush=True)
        process = psutil.Process(int(self._nursery.stdout.readline()))
        self._exits.callback(process.kill)
        process.log = log
        return process

    def _wait_for(self, process, words):
        eventually(lambda: words in process.log.read_text() or process.status() == "zombie")
        assert process.status() != "zombie", process.log.read_text()


def open_nursery():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-P", NURSERY], text=True, **pipes)


@contextmanager
def running(nursery, home):
    with ExitStack() as exits:
        yield Dask(nursery, home, exits)
