"""Checks on a camera before it is stored, so that a mistake is refused while its author is still there."""

import socket
import threading
from contextlib import closing
from urllib.parse import urlsplit

from sqlalchemy import Connection

from watchline.rules.schema import TrackRule
from watchline.store import learning, profiles, rules
from watchline.store.cameras import Camera
from watchline.vision.analyzer import Analyzer
from watchline.vision.errors import InputError
from watchline.workers.sources.address import check_url, redact
from watchline.workers.sources.live import LiveSource

TRIAL_SECONDS = 3.0


def try_source(url: str) -> None:
    """Raise InputError for an unreadable file, an unknown host name, or a rejected URL or login.

    A camera that is down or slow passes.
    """
    address = check_url(url)
    if address.kind in ("rtsp", "http"):
        look_up(urlsplit(address.location).hostname or "", url)
    source = LiveSource(url, lambda status: source.stop())
    timer = threading.Timer(TRIAL_SECONDS, source.stop)
    timer.start()
    try:
        with closing(source.pictures()) as pictures:
            next(pictures, None)
    finally:
        timer.cancel()
    status = source.status
    if status is not None and not status.online and (status.refused or address.kind == "file"):
        raise InputError(f"{redact(url)}: {status.reason}")


def look_up(host: str, url: str) -> None:
    """FFmpeg tells an unknown name from a camera that is down only in its log."""
    try:
        socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (socket.gaierror, UnicodeError) as error:
        unanswered = getattr(error, "errno", None) == socket.EAI_AGAIN
        cause = "no name server knows its host name just now" if unanswered else "its host name is unknown"
        raise InputError(f"{redact(url)}: {cause}; check the spelling, or give the camera's IP address") from None


def tracked_classes(connection: Connection, camera: Camera) -> tuple[str, ...]:
    """With the profile in use. Raises InputError if the settings ask for a class that no model has."""
    profile = profiles.load(connection, learning.get(connection, camera.id).profile)
    return Analyzer(camera.analysis, profile=profile).classes


def check_classes(connection: Connection, camera: Camera) -> None:
    """Call it after a change of settings or profile. A rule whose class is no longer tracked would fall silent."""
    tracked = tracked_classes(connection, camera)
    for saved in rules.find(connection, camera.id):
        try:
            if isinstance(saved.definition, TrackRule):
                saved.definition.check_classes(tracked)
        except InputError:
            raise InputError(f"rule {saved.id} needs a class that would no longer be tracked") from None
