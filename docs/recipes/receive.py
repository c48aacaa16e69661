"""SECRET=whsec_... python receive.py HOST PORT: prints each alarm that Watchline posts here, once."""

import os
import sys
from collections import deque
from http.server import BaseHTTPRequestHandler, HTTPServer

from standardwebhooks import Webhook, WebhookVerificationError

signer = Webhook(os.environ["SECRET"])
recent = deque(maxlen=10_000)


class Receiver(BaseHTTPRequestHandler):
    timeout = 10

    def do_POST(self):
        body = self.rfile.read(min(int(self.headers.get("content-length", 0)), 100_000))
        try:
            event = signer.verify(body, dict(self.headers))["data"]
        except WebhookVerificationError:
            self.send_error(401)
            return
        if event.get("alarm") and self.headers["webhook-id"] not in recent:
            recent.append(self.headers["webhook-id"])
            print(event["id"], event["time"], event["camera_name"], event["rule"] or event["type"], flush=True)
        self.send_response(204)
        self.end_headers()


server = HTTPServer((sys.argv[1], int(sys.argv[2])), Receiver)
print(f"Listening on port {server.server_port}", file=sys.stderr, flush=True)
server.serve_forever()
