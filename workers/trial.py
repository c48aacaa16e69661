"""One picture from a camera that is not stored yet, or the reason why there is none."""

import asyncio
import threading
from contextlib import closing
from urllib.parse import urlsplit

from watchline.vision.errors import InputError
from watchline.vision.frame import Frame
from watchline.workers.admission import look_up
from watchline.workers.destinations.addresses import check_name
from watchline.workers.sources.address import check_url
from watchline.workers.sources.live import LiveSource, Status

PICTURE_SECONDS = 10.0
"""Some cameras send a keyframe only every few seconds."""


class Unavailable(InputError):
    """Nothing shows the URL to be wrong, so the camera may be added all the same."""


def first_picture(url: str) -> Frame:
    """Of a stream or the simulator. Raises InputError, whose message holds no password."""
    address = check_url(url)
    if address.kind != "sim":
        host = urlsplit(address.location).hostname or ""
        asyncio.run(check_name(host))
        look_up(host, url)

    def give_up_if_offline(status: Status) -> None:
        if not status.online:
            source.stop()

    source = LiveSource(url, give_up_if_offline)
    timer = threading.Timer(PICTURE_SECONDS, source.stop)
    timer.start()
    try:
        with closing(source.pictures()) as pictures:
            if picture := next(pictures, None):
                return picture.frame()
    finally:
        timer.cancel()
    if (status := source.status) is None or status.online:
        raise Unavailable(f"the camera sent no picture within {PICTURE_SECONDS:g} s")
    raise (InputError if status.refused else Unavailable)(status.reason)
