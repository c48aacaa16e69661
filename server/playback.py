"""Links to a moment in the video management system's own recording, made from a camera's URL template."""

import re
from datetime import UTC, datetime
from typing import Annotated
from urllib.parse import quote

from pydantic import AfterValidator, Field
from sqlalchemy import Connection, select

from watchline.rules.schedule import time_zone
from watchline.server.fields import Url, iso
from watchline.store.schema import cameras
from watchline.vision.errors import InputError
from watchline.workers.sources.address import redact

_SHIFTS_SECONDS = {"time": 0, "start": -5, "end": 25}
_PLACEHOLDER = re.compile(r"\{(\w*)(?::([^{}@]+))?(?:@([^{}]+))?\}")
_TIME_FORMAT = re.compile(r"(?:%[YymdHMSz]|[\w:./+ -])+", re.ASCII)
# A browser would run or load these in the page that shows the link.
_ACTIVE_SCHEMES = ("javascript", "vbscript", "data", "blob", "file")


def _moment(seconds: float, form: str | None, zone: str | None) -> str:
    if form in ("s", "ms"):
        return str(int(seconds) if form == "s" else round(seconds * 1000))
    local = datetime.fromtimestamp(seconds, time_zone(zone) if zone else UTC)
    if form is None:
        return local.isoformat(timespec="milliseconds") if zone else iso(seconds)
    if "%" not in form or not _TIME_FORMAT.fullmatch(form):
        raise InputError(f"{form} is no time format: use s, ms, or %Y, %y, %m, %d, %H, %M, %S and %z")
    return local.strftime(form)


def link(template: str | None, camera: int, camera_name: str, time: float) -> str | None:
    def fill(placeholder: re.Match[str]) -> str:
        name, form, zone = placeholder.groups()
        if name in _SHIFTS_SECONDS:
            return quote(_moment(time + _SHIFTS_SECONDS[name], form, zone), safe=":/")
        if placeholder[0] in ("{camera}", "{camera_name}"):
            return quote(str(camera) if name == "camera" else camera_name, safe="")
        raise InputError(
            f"{placeholder[0]} is unknown: use {{time}}, {{start}}, {{end}}, {{camera}} or {{camera_name}}"
        )

    return None if template is None else _PLACEHOLDER.sub(fill, template)


def _usable(template: str) -> str:
    scheme = re.match(r"([a-z][a-z0-9+.-]*)://", template, re.IGNORECASE)
    if scheme is None or scheme[1].lower() in _ACTIVE_SCHEMES:
        raise InputError("write it as https://..., rtsp://..., or with the scheme of the system's own client")
    example = str(link(template, 1, "gate", 0))
    if not example.isprintable() or re.search(r"[\s{}]", example):
        raise InputError("it has a space, or a brace that is not part of a placeholder: percent-encode it")
    if redact(example) != example:
        raise InputError("leave the password or token out, because everyone who gets an event would get it too")
    return template


PlaybackTemplate = Annotated[
    Url,
    AfterValidator(_usable),
    Field(
        description="A link to this camera's recording, with {time}, {start}, {end}, {camera} or {camera_name} in it.",
        examples=["https://vms.example/play?camera=12&at={start:ms}"],
    ),
]


class Links:
    """For many moments of any cameras."""

    def __init__(self, connection: Connection) -> None:
        query = select(cameras.c.id, cameras.c.playback_url, cameras.c.name).where(cameras.c.playback_url.is_not(None))
        self._cameras = {camera: (template, name) for camera, template, name in connection.execute(query)}

    def to(self, camera: int, time: float) -> str | None:
        template, name = self._cameras.get(camera, (None, ""))
        return link(template, camera, name, time)
