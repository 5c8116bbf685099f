"""Runs the command in its arguments, and prints its wall seconds and peak megabytes as JSON.

Linux counts a parent's memory in its child's peak, so the parent must be as small as this one.
"""

import os
import sys
from time import perf_counter

discard_stdout = (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)
start = perf_counter()
pid = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=[discard_stdout])
_, status, usage = os.wait4(pid, 0)
print([perf_counter() - start, usage.ru_maxrss * 1024 / 1e6])
sys.exit(os.waitstatus_to_exitcode(status))
