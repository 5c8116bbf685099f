"""The receiver's points a second, and the time of one analysis of 10 million points, on chdb.

Usage: python -m benchmarks.rollout_evidence receive | analyze [UNITS]...
"""

import json
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from urllib.request import Request, urlopen

import psutil
from clickhouse_connect import get_client

from shiphold.online.rollout.analysis.decision import analyze
from shiphold.online.rollout.evidence.access import open_evidence
from shiphold.online.rollout.evidence.samples import Question
from tests.online.rollout.making import TOKENS, as_protobuf, export, point, write_rollout

SENT, BATCH, SENDERS = 100_000, 500, 8
STORED, INSERTS = 10_000_000, 100
LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)
ENCODINGS = {"x-protobuf": as_protobuf, "json": lambda request: json.dumps(request).encode()}
FILL = """
INSERT INTO shiphold_points_v1
    (experiment, source, metric, kind, unit_name, variant, series, time, total, measured, received)
WITH cityHash64(intDiv(number, 2)) % {units:UInt64} AS user
SELECT 'chat', 'gateway', if(number % 2, 'latency_ms', 'resolved'), 'values', toString(user),
    if(user % 2, 'candidate', 'baseline'), cityHash64(user), toInt64(1.7e18) + number * 1000,
    if(number % 2, randLogNormal(6.5, 1), rand() % 10 > 0), 1, toInt64(1.7e18) + number
FROM numbers({start:UInt64}, {size:UInt64})
"""


def receive(rollout):
    command = [sys.executable, "-m", "shiphold", "rollout", "serve", rollout.path, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        url = next(line.strip() for line in server.stderr if line.startswith("http"))
        try:
            for encoding in ENCODINGS:
                _flood(url, encoding, psutil.Process(server.pid))
        finally:
            server.terminate()
    with open_evidence(rollout) as store:
        found = store.samples(Question("chat", rollout.metrics[0], LONG_AGO, datetime.now(UTC)))
    print(f"{found.baseline.measurements:,} points were stored")


def _flood(url, encoding, server):
    headers = {
        "Authorization": f"Bearer {TOKENS['gateway']}",
        "Content-Type": f"application/{encoding}",
    }
    batches = (
        export([point(f"user-{n + k}") for k in range(BATCH)]) for n in range(0, SENT, BATCH)
    )
    requests = [Request(url, ENCODINGS[encoding](batch), headers) for batch in batches]
    wall, cpu = time.perf_counter(), sum(server.cpu_times()[:2])
    with ThreadPoolExecutor(SENDERS) as senders:
        [*senders.map(lambda request: urlopen(request).read(), requests)]
    wall, cpu = time.perf_counter() - wall, sum(server.cpu_times()[:2]) - cpu
    print(f"{encoding}: {SENT / wall:,.0f} points a second; {SENT / cpu:,.0f} a second of CPU")


def time_analysis(rollout, units):
    with open_evidence(rollout) as store:
        with get_client(
            interface="chdb", path=str(rollout.beside(".shiphold/evidence/chdb"))
        ) as own:
            for start in range(0, STORED, STORED // INSERTS):
                own.command(FILL, {"units": units, "start": start, "size": STORED // INSERTS})
        for _ in range(3):
            wall, cpu = time.perf_counter(), time.process_time()
            found = analyze(rollout, rollout.step, LONG_AGO, datetime.now(UTC), store.samples)
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
            arms = [
                arm for m in found.metrics[:2] for arm in (m.samples.baseline, m.samples.candidate)
            ]
            read = sum(arm.measurements for arm in arms)
            print(f"{read:,} points of {units:,} units: {wall:.2f} s, {cpu:.2f} s of CPU")


def main(job, *sizes):
    for units in [None] if job == "receive" else sizes or (100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as folder:
            rollout = write_rollout(Path(folder))
            receive(rollout) if job == "receive" else time_analysis(rollout, int(units))


if __name__ == "__main__":
    main(*sys.argv[1:])
