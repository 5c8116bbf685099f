"""Attempts made on the workers of a Dask cluster.

The driver schedules and writes. On each worker one process, the executor, makes attempts as a local
run does, since only the main thread of a process can stop a hung agent. Dask starts that process
and carries its lines. It is given no trial as a task, so it repeats none unseen.
"""
