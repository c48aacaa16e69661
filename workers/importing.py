"""The server's side of importing a recorded file: all of it is stored, or none."""

import shutil
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from sqlalchemy import Connection

from watchline.rules.schedule import time_zone
from watchline.store import cameras, imports
from watchline.store.cameras import Camera
from watchline.store.database import Database
from watchline.store.folder import DataFolder
from watchline.store.jobs import Job
from watchline.store.times import iso
from watchline.vision.errors import InputError
from watchline.workers.footage import Footage, Outcome, Terms, analyse, check_end, stated_seconds
from watchline.workers.jobs import JobRunner
from watchline.workers.plans import Planner
from watchline.workers.sources.file import VideoFile


def tidy(database: Database, folder: DataFolder) -> None:
    """Drop what imports left that failed or were cut off. Call it only while none runs."""
    with database.read() as connection:
        left = imports.unpublished(connection)
    for camera, epoch in left:
        with suppress(FileNotFoundError):
            shutil.rmtree(folder.thumbnail(camera, epoch, 0).parents[1])
        with database.write() as connection:
            imports.discard(connection, camera, epoch)


def stated_end(footage: Footage) -> float:
    """Raises InputError for a file that is no video."""
    with VideoFile(footage.path) as video:
        return footage.start + stated_seconds(video)


class Import:
    def __init__(self, database: Database, folder: DataFolder, site_zone: str, camera: int, footage: Footage) -> None:
        self._database, self._folder, self._site_zone = database, folder, site_zone
        self._camera, self._footage = camera, footage
        self._terms: Terms | None = None

    def check(self, end: float) -> None:
        """Refuses at once what the job would find out only on getting there."""
        with self._database.read() as connection:
            opening = imports.opening(connection, self._camera, self._footage.since, time.time())
        check_end(self._footage, opening, end)

    def submit(self, jobs: JobRunner) -> Job:
        work, after = partial(analyse, self._footage), partial(tidy, self._database, self._folder)
        return jobs.submit("import", self._camera, work, self._answer, self._finish, after)

    def _present_camera(self, connection: Connection) -> Camera:
        if (camera := cameras.get(connection, self._camera)) is None:
            raise InputError(f"camera {self._camera} was removed")
        return camera

    def _answer(self, block: Mapping[str, Any] | None) -> Terms | None:
        """The terms are settled when the job begins, which may be long after it was queued."""
        with self._database.write(flush=False) as connection:
            if block is not None:
                imports.add_block(connection, block)
                return None
            camera, now = self._present_camera(connection), time.time()
            opening = imports.opening(connection, camera.id, self._footage.since, now)
            plan = Planner(self._site_zone).plans(connection, [camera], now)[camera.id]
            epoch = imports.begin(connection, camera.id, self._footage.path.name, self._folder.epochs(camera.id))
        self._terms = Terms(camera.id, epoch, plan, opening, self._folder)
        return self._terms

    def _finish(self, connection: Connection, outcome: Outcome) -> dict[str, Any]:
        assert self._terms is not None
        if self._present_camera(connection).privacy_masks != self._terms.plan.setup.masks:
            raise InputError("the camera's privacy masks were changed meanwhile: import the file again")
        found, zone = outcome.found, time_zone(self._site_zone)
        stored = imports.publish(connection, self._camera, self._terms.epoch, found, time.time(), zone)
        return {
            "file": self._footage.path.name,
            "start": iso(found.analysed[0][0]),
            "end": iso(found.analysed[-1][1]),
            "tracks": outcome.tracks,
            "events": stored,
            "frames_damaged": outcome.frames_damaged,
            "cut_short": outcome.cut_short,
        }
