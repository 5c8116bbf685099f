"""The time of one assignment, of one measurement, and of importing the client.

python benchmarks/client.py
"""

import subprocess
import sys
import threading
import time
import timeit
from http.server import BaseHTTPRequestHandler, HTTPServer

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from shiphold.client import Rollout
from shiphold.client.listing import Listing, digest
from shiphold.online.rollout.control.signer import Signer

CALLS, REPEATS = 5_000, 10
SIGNER = Signer(Ed25519PrivateKey.generate())
IMPORTS = {
    "import shiphold.client": "shiphold.client",
    "with what Rollout() then imports": "shiphold.client.switch, shiphold.client.recorder",
}


class Answers(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        now, named = int(time.time()), frozenset(digest("s", str(n)).hex() for n in range(1000))
        listing = Listing("chat", time.time_ns(), now, now + 600, True, "new", "s", named, 100_000)
        self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + SIGNER.sign(listing))

    do_POST = do_GET


def microseconds(call):
    best = min(timeit.repeat(call, timer=time.thread_time, number=CALLS, repeat=REPEATS))
    return best / CALLS * 1e6


def import_milliseconds(modules):
    program = f"from time import process_time as t; a = t(); import {modules}; print(t() - a)"
    runs = (subprocess.check_output([sys.executable, "-c", program]) for _ in range(REPEATS))
    return min(map(float, runs)) * 1e3


def main():
    server = HTTPServer(("127.0.0.1", 0), Answers)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    place = {"url": f"http://127.0.0.1:{server.server_port}", "token": "t", "poll_seconds": 600}
    with Rollout("chat", candidate="new", public_key=SIGNER.public_key, **place) as rollout:
        assert rollout.refresh()
        print(f"CPU time, best of {REPEATS}")
        print(f"assign: {microseconds(lambda: rollout.assign('user-1234567')):.2f} µs")
        record = microseconds(lambda: rollout.record("user-1234567", "baseline", {"resolved": 1}))
        print(f"record: {record:.2f} µs, {rollout.dropped} dropped")
    for name, modules in IMPORTS.items():
        print(f"{name}: {import_milliseconds(modules):.1f} ms")


if __name__ == "__main__":
    main()
