"""Runs a command for at most so many seconds, and prints its wall seconds and peak megabytes.

Linux counts a parent's memory in its child's peak, so the parent must be as small as this one.
"""

import os
import signal
import sys
from time import perf_counter

_, patience, *command = sys.argv
discard_stdout = (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)
start = perf_counter()
pid = os.posix_spawn(command[0], command, os.environ, file_actions=[discard_stdout])
signal.signal(signal.SIGALRM, lambda *_: os.kill(pid, signal.SIGKILL))
signal.alarm(int(patience))
_, status, usage = os.wait4(pid, 0)
print([perf_counter() - start, usage.ru_maxrss * 1024 / 1e6])
sys.exit(os.waitstatus_to_exitcode(status))
