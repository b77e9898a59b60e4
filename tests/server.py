"""A strict OpenAI-style server on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KNOWN_KEYS = {"model", "prompt", "messages", "max_tokens", "temperature", "top_p", "stop", "seed"}


@contextmanager
def serving(reply, extra_keys=()):
    """Yields the base URL and the payloads received. `reply(payload)` gives the fields of the one choice."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            payload = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            accepted = self.path.endswith("completions") and payload.keys() <= {*KNOWN_KEYS, *extra_keys}
            if accepted:
                received.append(payload)
            self._send(
                200 if accepted else 400, {"choices": [{"index": 0} | reply(payload)]} if accepted else {}
            )

        def do_GET(self):
            self._send(404, {})

        def _send(self, status, body):
            data = json.dumps(body).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", received
        finally:
            server.shutdown()
