"""Passes connections from a port of the sandbox's own loopback to a Unix socket.

It returns once the port is open, and carries on in the background. `os`, `socket` and `threading`
would take as long to import as a sandbox takes to start.
"""

import _socket as socket
import posix
import sys
from _thread import start_new_thread


def pour(source: socket.socket, target: socket.socket) -> None:
    try:
        while data := source.recv(2**16):
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)
    except OSError:
        source.close()


def serve(listener: socket.socket, path: str) -> None:
    while True:
        client = socket.socket(fileno=listener._accept()[0])  # type: ignore[attr-defined]
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        relay = socket.socket(socket.AF_UNIX)
        relay.connect(path)
        start_new_thread(pour, (client, relay))
        start_new_thread(pour, (relay, client))


if __name__ == "__main__":
    port = socket.socket()
    port.bind(("127.0.0.1", int(sys.argv[2])))
    port.listen()
    if posix.fork() == 0:
        serve(port, sys.argv[1])
    posix._exit(0)
