"""A loopback server that streams two events, and keeps the requests that it gets."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.path, self.headers, body))
        if self.path.endswith("/heard"):
            self.server.heard.set()
        self.send_response(429 if "/busy" in self.path else 200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(b"data: one\n\n")
        # The second event waits for word of the first, which a relay that buffers never gives.
        if not self.path.endswith("/slow") or self.server.heard.wait(20):
            self.wfile.write(b"data: two\n\n")

    do_GET = do_POST

    def log_message(self, *_):
        pass


@contextmanager
def serving(tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.requests, server.heard = [], threading.Event()
        server.url = f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
