"""The steps by which a camera is added, changed or removed, whether alone or among many."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Connection

from watchline.server.problems import about
from watchline.server.runtime import Runtime
from watchline.store import arming, cameras, hard_negatives, learning, views
from watchline.store.cameras import Camera
from watchline.vision.settings import AnalysisSettings
from watchline.workers.admission import try_source
from watchline.workers.sources.address import check_url, redact

URLS = ("url", "main_url")
_REMOVED_BY_NULL = ("main_url", "playback_url")


def admitted(runtime: Runtime, given: BaseModel, before: Camera | None, check: bool) -> dict[str, Any]:
    """The fields to store. With `check` it connects to new URLs, so call it outside a transaction."""
    fields = {name: value for name, value in given if name in given.model_fields_set and name in Camera.__slots__}
    fields = {name: value for name, value in fields.items() if value is not None or name in _REMOVED_BY_NULL}
    for name in URLS:
        # A client that sends back what it was shown must not turn the password into stars.
        if before and fields.get(name) == redact(getattr(before, name) or ""):
            del fields[name]
        elif fields.get(name):
            fields[name] = _admit_url(runtime, name, fields[name], check)
    for name in fields.keys() & {"analysis", "evidence"} if before else ():
        fields[name] = getattr(before, name).model_copy(update=fields[name].model_dump(exclude_unset=True))
    return fields


def _admit_url(runtime: Runtime, field: str, url: str, check: bool) -> str:
    """Workers trust what is stored, so this is where files are confined to the media folder."""
    with about(field):
        address = check_url(url, runtime.settings.media_folder)
        stored = address.location if address.kind == "file" else url
        if check:
            try_source(stored)
    return stored


def store(connection: Connection, before: Camera | None, fields: Mapping[str, Any], now: float) -> Camera:
    """If its masks have changed, call `enforce_masks` after the commit."""
    base = before or cameras.add(connection, fields["name"], fields["url"], now, analysis=AnalysisSettings())
    camera = replace(base, **fields, given=False)
    cameras.save(connection, camera)
    if before and camera.privacy_masks != before.privacy_masks:
        learning.note_new_masks(connection, camera.id, now)
    return camera


def remove(connection: Connection, camera: int, now: float) -> None:
    cameras.remove(connection, camera, now)
    arming.forget(connection, camera, now)
    learning.forget(connection, camera)
    hard_negatives.forget(connection, camera)
    views.forget(connection, camera)
