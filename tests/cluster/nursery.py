"""Forks a Dask command for each line on stdin, since importing Dask takes a second every time."""

import gc
import json
import os
import sys
from contextlib import suppress

from distributed.cli import dask_scheduler, dask_worker

COMMANDS = {"scheduler": dask_scheduler.main, "worker": dask_worker.main}


def become(command, args, home, log, env):
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for stream in (1, 2):
        os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), stream)
    os.chdir(home)
    os.environ.update(env)
    sys.path[:0] = filter(None, [env.get("PYTHONPATH")])
    COMMANDS[command](args)


if __name__ == "__main__":
    gc.freeze()
    for line in sys.stdin:
        if (pid := os.fork()) == 0:
            become(*json.loads(line))
        print(pid, flush=True)
    with suppress(ChildProcessError):
        while True:
            os.wait()
