"""Forks a Dask command for each line on stdin, since importing Dask takes a second every time."""

import gc
import json
import os
import sys
from contextlib import suppress

import dask
from distributed.cli import dask_scheduler, dask_worker

COMMANDS = {"scheduler": dask_scheduler.main, "worker": dask_worker.main}
THRIFT = {
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "1m",
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.worker.profile.enabled": False,
    "distributed.worker.memory.monitor-interval": "1m",
    "distributed.scheduler.work-stealing": False,
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}
"""Dask's watch on itself would take more of the processor than the tests do."""


def become(command, args, home, log, env):
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for stream in (1, 2):
        os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), stream)
    os.chdir(home)
    os.environ.update(env)
    sys.path[:0] = filter(None, [env.get("PYTHONPATH")])
    COMMANDS[command](args)


if __name__ == "__main__":
    dask.config.set(THRIFT)
    gc.freeze()
    for line in sys.stdin:
        if (pid := os.fork()) == 0:
            become(*json.loads(line))
        print(pid, flush=True)
    with suppress(ChildProcessError):
        while True:
            os.wait()
