"""A real RTSP server on loopback that plays one clip in a loop, in real time."""

import base64
import hashlib
import json
import socket
import subprocess
import time
from urllib.parse import quote

from tests.parts import program


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


class RtspServer:
    """`clip` is H.264 or H.265 in MP4. `stop` and `start` take the camera away and bring it back at the same URL."""

    def __init__(self, folder, clip, password=None):
        self._program = program("mediamtx")
        self.port = free_port()
        login = "" if password is None else f"viewer:{quote(password, safe='')}@"
        self.url = f"rtsp://{login}127.0.0.1:{self.port}/camera"
        user = {"user": "any", "permissions": [{"action": "read"}]}
        if password is not None:
            # Hashed, because mediamtx allows only some characters in a plain password.
            digest = base64.b64encode(hashlib.sha256(password.encode()).digest()).decode()
            user |= {"user": "viewer", "pass": f"sha256:{digest}"}
        settings = {
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspTransports": ["tcp"],
            **dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False),
            "authInternalUsers": [user],
            "paths": {"camera": {"alwaysAvailable": True, "alwaysAvailableFile": str(clip)}},
        }
        self._settings = folder / f"mediamtx-{self.port}.yml"
        self._settings.write_text(json.dumps(settings))
        self._log = self._settings.with_suffix(".log")
        self._process = None

    def start(self):
        with self._log.open("w") as log:
            self._process = subprocess.Popen([self._program, self._settings], stdout=log, stderr=log)
        deadline = time.monotonic() + 20
        while self._process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as client:
                if client.connect_ex(("127.0.0.1", self.port)) == 0:
                    return
            time.sleep(0.02)
        self.stop()
        raise RuntimeError(f"mediamtx did not start: {self._log.read_text()}")

    def stop(self):
        self._process.kill()
        self._process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
