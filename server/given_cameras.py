"""Cameras named on the command line or in the settings, which are named again at every start."""

import logging
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from sqlalchemy import Connection

from watchline.store import cameras, coverage, profiles, rules
from watchline.store.cameras import Camera
from watchline.store.database import Database
from watchline.vision.settings import AnalysisSettings
from watchline.workers.admission import try_source
from watchline.workers.sources.address import check_url, redact

log = logging.getLogger(__name__)


def ensure_cameras(database: Database, urls: Sequence[str]) -> list[Camera]:
    """Store the new ones, and return all. If one of them is wrong, none is stored.

    A stored camera is not tried again: one that has begun to refuse its password must not keep the others unwatched.
    A mistyped address looks like a camera that is down, so one that was never reached goes when others take its place.
    """
    wanted = {_place(url): url for url in map(_lasting, urls)}
    with database.read() as connection:
        stored = {camera.url: camera for camera in reversed(cameras.find(connection))}
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(try_source, [url for url in wanted.values() if url not in stored]))

    by_place = {_place(camera.url): camera for camera in stored.values()}
    ensured = []
    with database.write() as connection:
        for place, url in wanted.items():
            camera = stored.get(url) or by_place.get(place)
            if camera is None:
                camera = cameras.add(connection, _name(place), url, time.time(), analysis=AnalysisSettings())
                camera = replace(camera, given=True)
                cameras.save(connection, camera)
            elif camera.url != url:
                camera = replace(camera, url=url)
                cameras.save(connection, camera)
            ensured.append(camera)
        kept = {camera.id for camera in ensured}
        for camera in stored.values():
            if kept and camera.id not in kept and _is_leftover(connection, camera):
                log.warning(
                    "Camera %d (%s) is removed: it was never reached, and is no longer given", camera.id, camera.name
                )
                cameras.remove(connection, camera.id, time.time())
    return ensured


def _is_leftover(connection: Connection, camera: Camera) -> bool:
    return camera.given and not (
        coverage.analysed(connection, camera.id, 0, time.time())
        or rules.find(connection, camera.id)
        or profiles.find(connection, camera.id)
    )


def _lasting(url: str) -> str:
    """A file's name is made absolute, since the next start may be from another folder."""
    address = check_url(url)
    return address.location if address.kind == "file" else url.strip()


def _place(url: str) -> str:
    """The same for URLs that differ only in their login."""
    scheme, separator, rest = (check_url(url).location if "://" in url else url).partition("://")
    return f"{scheme}://{rest.rpartition('@')[2]}" if separator else url


def _name(place: str) -> str:
    """Without the query, which may hold a secret under any name."""
    scheme, separator, rest = redact(place).partition("://")
    return (rest if scheme == "sim" else rest.partition("?")[0] if separator else Path(place).name)[:200]
