"""Real servers on loopback: Watchline inside the test's process or as a command, and a receiver of its webhooks."""

import http.server
import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, nullcontext

import httpx

from watchline.server.runtime import open_runtime
from watchline.server.serving import HttpServer, first_token, listen
from watchline.server.settings import Settings

TOKEN = "a-token-for-the-tests"
DOOR = {"name": "door", "type": "line", "points": [[0.5, 0.0], [0.5, 1.0]]}
EVERYWHERE = {"name": "everywhere", "type": "zone", "points": [[0, 0], [1, 0], [1, 1], [0, 1]]}


def until(condition, seconds=60):
    """Wait for a true value and return it. The limit is generous, because only a failing test reaches it."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return value


class Api(httpx.Client):
    def __init__(self, url, token=TOKEN):
        super().__init__(base_url=f"{url}/api/v1", headers={"Authorization": f"Bearer {token}"}, timeout=60)
        self.root = url

    def add(self, resource, **fields):
        reply = self.post(resource, json=fields)
        assert reply.status_code == 201, reply.text
        return reply.json()

    def read(self, path, **query):
        reply = self.get(path, params=query)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def items(self, resource, **query):
        page = self.read(resource, **query)
        return page["items"] + (self.items(resource, **query | {"after": page["next"]}) if page["next"] else [])

    def health(self, camera):
        return self.read(f"cameras/{camera}")["health"]


@contextmanager
def inside(folder, *, running=False, **settings):
    """Yields the API client, with the server's parts as its `runtime`. Only a `running` server has workers."""
    with (
        listen("127.0.0.1", 0) as listener,
        open_runtime(Settings(data_dir=folder, admin_token=TOKEN, **settings)) as runtime,
        runtime.running() if running else nullcontext(),
        Api(f"http://127.0.0.1:{listener.getsockname()[1]}") as api,
    ):
        first_token(runtime)
        server = HttpServer(runtime)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        api.runtime = runtime
        try:
            yield api
        finally:
            server.should_exit = True
            thread.join()


class Command:
    """`watchline ARGUMENTS` on a free port, from when it listens. All that it prints is in `output`."""

    def __init__(self, log, *arguments, token=TOKEN):
        self._log = log
        variables = {name: value for name, value in os.environ.items() if not name.startswith("WATCHLINE_")}
        with log.open("w") as output:
            self.process = subprocess.Popen(
                [sys.executable, "-c", "from watchline.cli.main import main; main()", *arguments, "--port", "0"],
                env=variables | ({"WATCHLINE_ADMIN_TOKEN": token} if token else {}),
                cwd=log.parent,
                stdout=output,
                stderr=output,
            )

    @property
    def output(self):
        return self._log.read_text()

    def prints(self, pattern):
        def seen():
            ended = self.process.poll() is not None
            match = re.search(pattern, self.output)
            assert match or not ended, self.output
            return match

        return until(seen)

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.process.wait(30)

    def __enter__(self):
        try:
            self.api = Api(self.prints(r"listening on (\S+)")[1])
        except BaseException:
            self.process.kill()
            raise
        return self

    def __exit__(self, *_):
        self.api.close()
        self.process.kill()
        self.process.wait()


class Receiver(http.server.ThreadingHTTPServer):
    """Keeps each request's headers and body. `answer` gets the body's JSON, and returns a status and headers."""

    request_queue_size = 128

    def __init__(self, answer=lambda message: (204, {})):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook"
        self.answer = answer
        self.requests = []

    @property
    def events(self):
        return [json.loads(body)["data"] for _, body in self.requests]

    def handle_error(self, request, address):
        """A sender that gave up waiting is part of some tests."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.requests.append(({name.lower(): value for name, value in self.headers.items()}, body))
        status, headers = self.server.answer(json.loads(body))
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass
