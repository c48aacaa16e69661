"""The parts that run behind the API on one machine, wired together."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager

import cv2
from sqlalchemy import Connection

from watchline.migrations import open_database
from watchline.server.event_view import as_json
from watchline.server.feed import Feed
from watchline.server.settings import Settings
from watchline.store.database import Database
from watchline.store.deliveries import Parcel
from watchline.store.events import Event
from watchline.store.folder import DataFolder
from watchline.store.tracks import cache
from watchline.workers import importing
from watchline.workers.delivery import Courier
from watchline.workers.janitor import Janitor
from watchline.workers.jobs import JobRunner
from watchline.workers.learning.tutor import Tutor
from watchline.workers.messages import MOVED
from watchline.workers.recorder import Recorder
from watchline.workers.supervisor import Supervisor


class Runtime:
    def __init__(self, settings: Settings, folder: DataFolder, database: Database) -> None:
        self.settings, self.folder, self.database = settings, folder, database
        self.listeners: list[Callable[[Event], None]] = []
        """Called with each committed event, in the recorder's thread. They must neither block nor raise."""
        cache.set_size(settings.search_cache_mb)
        self.feed = Feed()
        self.courier = Courier(database, as_json)
        self.janitor = Janitor(database, folder)
        self.recorder = Recorder(database, folder, self._announce, settings.time_zone)
        self.jobs = JobRunner(database)
        # OpenCV's count respects a container's CPU quota, which Python's does not.
        workers = settings.workers or cv2.getNumberOfCPUs()
        self.supervisor = Supervisor(database, folder, self.recorder, workers, settings.time_zone)
        self.tutor = Tutor(database, self.supervisor, self.jobs)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Each part stops before the one that takes its results, so the last tracks and alarms get through."""
        importing.tidy(self.database, self.folder)
        with ExitStack() as parts:
            for part in (self.courier, self.recorder, self.supervisor, self.jobs, self.tutor, self.janitor):
                part.start()
                parts.callback(part.stop)
            yield

    @contextmanager
    def reconfigure(self) -> Iterator[Connection]:
        """A transaction that changes cameras or rules, which the workers then follow."""
        with self.database.write() as connection:
            yield connection
        self.supervisor.refresh()
        self.feed.notify()

    def _announce(self, events: Sequence[Event], parcels: Sequence[Parcel]) -> None:
        self.courier.send(parcels)
        self.feed.notify()
        for event in events:
            if event.what.type == MOVED:
                # Storing it has dropped the camera's profile.
                self.supervisor.refresh()
            for listener in self.listeners:
                listener(event)


@contextmanager
def open_runtime(settings: Settings) -> Iterator[Runtime]:
    """With its data folder locked and its database up to date, but not yet running."""
    folder = DataFolder(settings.data_dir)
    with folder.locked(), closing(open_database(folder.database)) as database:
        yield Runtime(settings, folder, database)
