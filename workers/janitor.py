"""Deletes what is past its time, and the oldest media when the disk runs low."""

import logging
import math
import shutil
import threading
import time
from collections.abc import Callable, Iterator

from sqlalchemy.exc import DatabaseError

from watchline.store.database import Database
from watchline.store.folder import DataFolder
from watchline.store.retention import policy, purge
from watchline.store.retention.media import Media
from watchline.store.retention.policy import DAY_SECONDS
from watchline.store.times import iso

log = logging.getLogger(__name__)

FIRST_SWEEP_SECONDS = 300.0
"""After the start, by when a clock that came up wrong has usually been set."""
SWEEP_SECONDS = 600.0
SPACE_SECONDS = 5.0
YOUNGEST_DELETED_SECONDS = 600.0
"""However low the disk, the pictures of an alarm that somebody may be looking at stay."""
DATABASE_NEEDS_BYTES = 64 << 20
_WARNED_SECONDS = 3600.0
_FILES_AT_ONCE = 100
_GB = 10**9


class Janitor:
    def __init__(self, database: Database, folder: DataFolder, clock: Callable[[], float] = time.time) -> None:
        self._disk_warning: str | None = None
        self._clock_warning: str | None = None
        self._clock_checked = time.monotonic()
        self._database, self._folder, self._clock = database, folder, clock
        with database.write() as connection:
            policy.begin(connection, clock())
            self.media = Media(folder.media_roots, policy.get(connection).began)
        self._last_loss = self._last_space_check = -math.inf
        self._wanted, self._stopping = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="janitor", daemon=True)

    @property
    def warning(self) -> str | None:
        """Set while the disk is low, for an hour after that cost any media, and while the clock is in doubt."""
        return self._disk_warning or self._clock_warning

    def start(self) -> None:
        kept = self._policy()
        log.info("Keeping %s. With under %g GB free, the oldest pictures and clips go early.", kept, kept.min_free_gb)
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._wanted.set()
        self._thread.join()

    def wake(self) -> None:
        """Apply a changed policy now."""
        self._wanted.set()

    def free_bytes(self) -> int:
        return shutil.disk_usage(self._folder.evidence.root).free

    def disk_bytes(self) -> int:
        return shutil.disk_usage(self._folder.evidence.root).total

    def sweep(self) -> None:
        """Delete by age. It can take long, so it keeps an eye on the disk meanwhile."""
        now = self._believed_time()
        for steps in (self._old_media(now), purge.everything(self._database, now)):
            for _ in self._paced(steps):
                if time.monotonic() > self._last_space_check + SPACE_SECONDS:
                    self.make_room()

    def make_room(self) -> None:
        self._last_space_check = time.monotonic()
        wanted = self._policy().min_free_gb * _GB
        if self.free_bytes() < wanted:
            self._warn(wanted)
            self._work(self._early_media(wanted))
            self._work(self._early_tracks())
        self._warn(wanted)

    def _believed_time(self) -> float:
        """A clock that is years ahead would make everything old."""
        now, before, self._clock_checked = self._clock(), self._clock_checked, time.monotonic()
        with self._database.write() as connection:
            believed = policy.believed_time(connection, now, self._clock_checked - before)
        if believed == now:
            self._clock_warning = None
        elif self._clock_warning is None:
            self._clock_warning = (
                f"the clock has gone from {iso(believed)[:10]} to {iso(now)[:10]}: in case that is wrong, "
                f"deleting by age waits for up to {policy.LEAP_SECONDS // DAY_SECONDS} days"
            )
            log.warning("Retention: %s", self._clock_warning)
        return believed

    def _policy(self) -> policy.Policy:
        with self._database.read() as connection:
            return policy.get(connection).policy

    def _warn(self, wanted: float) -> None:
        free, before = self.free_bytes(), self._disk_warning
        if free < wanted:
            self._disk_warning = (
                f"the disk is low ({free / _GB:.1f} GB free): the oldest pictures and clips are deleted early"
            )
        elif self._clock() < self._last_loss + _WARNED_SECONDS:
            self._disk_warning = "the disk is full to its limit: the oldest pictures and clips are deleted early"
        else:
            self._disk_warning = None
        if self._disk_warning and not before:
            log.warning("Retention: %s", self._disk_warning)

    def _run(self) -> None:
        self._safely(self.make_room)
        self._safely(self._survey)
        next_sweep = time.monotonic() + FIRST_SWEEP_SECONDS
        while not self._stopping.is_set():
            asked = self._wanted.wait(SPACE_SECONDS)
            self._wanted.clear()
            if self._stopping.is_set():
                return
            self._safely(self.make_room)
            if asked or time.monotonic() >= next_sweep:
                self._safely(self.sweep)
                next_sweep = time.monotonic() + SWEEP_SECONDS

    def _safely(self, work: Callable[[], None]) -> None:
        try:
            work()
        except DatabaseError as error:
            log.warning("Retention has to wait for the database: %s", error.orig)
        except Exception:
            log.exception("Retention failed, and will try again")

    def _survey(self) -> None:
        self._work(self.media.survey())
        if self.media.foreign_bytes:
            megabytes = self.media.foreign_bytes / 1e6
            log.warning("%.1f MB of pictures and clips are older than the database. They are left alone.", megabytes)

    def _paced(self, steps: Iterator[None]) -> Iterator[None]:
        """Rests as long as each step took, so it never has more than half of a core or of the database's time."""
        began = time.monotonic()
        for _ in steps:
            if self._stopping.wait(time.monotonic() - began):
                return
            yield
            began = time.monotonic()

    def _work(self, steps: Iterator[None]) -> None:
        for _ in self._paced(steps):
            pass

    def _delete(self, before: float, enough: Callable[[], bool]) -> Iterator[None]:
        yield from self.media.survey()
        refused = 0
        for number, file in enumerate(self.media.oldest_first(before), 1):
            if enough():
                break
            try:
                self.media.delete(file)
            except OSError:
                refused += 1
            if number % _FILES_AT_ONCE == 0:
                yield
        if refused:
            log.warning("%d old pictures or clips cannot be deleted: check their owner and mode", refused)

    def _old_media(self, now: float) -> Iterator[None]:
        days = self._policy().media_days
        return self._delete(-math.inf if days is None else now - days * DAY_SECONDS, lambda: False)

    def _early_media(self, wanted: float) -> Iterator[None]:
        def enough() -> bool:
            # A little more than is needed, or every new clip would set it going again.
            if self.free_bytes() >= wanted * 1.05:
                return True
            self._last_loss = self._clock()
            return False

        return self._delete(self._clock() - YOUNGEST_DELETED_SECONDS, enough)

    def _early_tracks(self) -> Iterator[None]:
        """The last resort, a day at a time. The file does not shrink, but alarms find room in it."""
        while shutil.disk_usage(self._folder.path).free + self._database.spare_bytes() < DATABASE_NEEDS_BYTES:
            with self._database.read() as connection:
                oldest, horizon = purge.oldest_tracks(connection), policy.horizon(connection, "tracks")
            if oldest is None:
                return
            horizon = (max(oldest, horizon) // DAY_SECONDS + 1) * DAY_SECONDS
            if horizon > self._clock() - DAY_SECONDS:
                return
            log.error("The disk is full, so the oldest day of tracks is deleted to leave room for alarms")
            with self._database.write() as connection:
                policy.move_horizon(connection, "tracks", horizon)
            yield from purge.tracks(self._database, horizon)
