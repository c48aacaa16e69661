"""From settings to a listening server, and back down on a signal."""

import ipaddress
import logging
import os
import signal
import socket
import time
from collections.abc import Callable

import uvicorn

from watchline.server.app import create_app
from watchline.server.given_cameras import ensure_cameras
from watchline.server.runtime import Runtime, open_runtime
from watchline.server.settings import Settings
from watchline.store import tokens
from watchline.store.cameras import Camera
from watchline.store.events import Event
from watchline.vision.errors import InputError
from watchline.vision.health.monitor import FAULTS
from watchline.workers import logs
from watchline.workers.messages import OFFLINE, ONLINE

log = logging.getLogger(__name__)

SHORTEST_EXPOSED_TOKEN = 16
_LAST_REQUESTS_SECONDS = 2


class HttpServer(uvicorn.Server):
    def __init__(self, runtime: Runtime) -> None:
        config = uvicorn.Config(
            create_app(runtime),
            log_config=None,
            access_log=False,
            lifespan="off",
            server_header=False,
            timeout_graceful_shutdown=_LAST_REQUESTS_SECONDS,
        )
        super().__init__(config)
        self._feed = runtime.feed

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._feed.close()
        await super().shutdown(sockets)


def listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family, backlog=1024)
    except (socket.gaierror, UnicodeError):
        raise InputError(f"cannot listen on {host}: it is not a known host name or address") from None
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise InputError(f"cannot listen on {host}:{port}: {cause}; choose another --host or --port") from None
    # Inherited by its connections. Without it a reply's body waits 40 ms for the client to acknowledge the headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(
    settings: Settings, say: Callable[[str], None], prepare: Callable[[Runtime, list[Camera]], None] | None = None
) -> None:
    """Run until SIGTERM or Ctrl-C. `prepare` gets the cameras of the settings, before they are watched."""
    logs.configure()
    with listen(settings.host, settings.port) as listener, open_runtime(settings) as runtime:
        host, port = listener.getsockname()[:2]
        _check_preset_token(settings, host)
        given = ensure_cameras(runtime.database, settings.cameras)
        if prepare:
            prepare(runtime, given)
        runtime.listeners.append(_log_camera_event)
        server = HttpServer(runtime)
        # uvicorn raises the signal again once it has stopped, which by default would end the process on the spot.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, server.handle_exit)
        with runtime.running():
            url = _url(host, port)
            say(f"Watchline is listening on {url} (API docs: {url}/api/v1/docs, data: {settings.data_dir})")
            if token := first_token(runtime):
                say(f"Your token, shown only this once: {token}\nSign in: {url}/#token={token}")
            server.run([listener])


def first_token(runtime: Runtime) -> str | None:
    """Make sure that there is an admin. Returns the token, if one was made just now."""
    with runtime.database.write() as connection:
        if runtime.settings.admin_token is not None:
            tokens.preset(connection, runtime.settings.admin_token.get_secret_value(), time.time())
        return None if tokens.has_admin(connection) else tokens.create(connection, tokens.FIRST, time.time())


def _log_camera_event(event: Event) -> None:
    if event.what.type == OFFLINE:
        log.warning("Camera %d (%s) is offline: %s", event.camera, event.camera_name, event.what.details["reason"])
    elif event.what.type == ONLINE:
        log.info("Camera %d (%s) is online again", event.camera, event.camera_name)
    elif event.what.type in FAULTS:
        log.warning("Camera %d (%s) is %s", event.camera, event.camera_name, event.what.type.replace("_", " "))


def _check_preset_token(settings: Settings, host: str) -> None:
    token = settings.admin_token
    if token is not None and len(token) < SHORTEST_EXPOSED_TOKEN and not ipaddress.ip_address(host).is_loopback:
        raise InputError(f"the admin token needs {SHORTEST_EXPOSED_TOKEN} characters or more beyond loopback")


def _url(host: str, port: int) -> str:
    if ipaddress.ip_address(host).is_unspecified:
        host = socket.gethostname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
