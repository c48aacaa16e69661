"""The only writer of tracks and events. It announces nothing before the commit."""

import logging
import math
import queue
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection
from sqlalchemy.exc import DatabaseError, DataError, IntegrityError, ProgrammingError

from watchline.store import cameras, counts, coverage, crowds, deliveries, events, learning, views
from watchline.store.areas import capacity
from watchline.store.database import Database
from watchline.store.deliveries import Parcel
from watchline.store.events import Event
from watchline.store.folder import DataFolder
from watchline.store.tracks import compaction
from watchline.store.tracks import log as track_log
from watchline.workers.delivery import TAKEN_SECONDS
from watchline.workers.messages import MOVED, OFFLINE, ONLINE, Committed, Findings, Report

log = logging.getLogger(__name__)

GATHER_SECONDS = 0.25
"""How long a report without events waits for others to share its transaction."""
MOST_IN_A_TRANSACTION = 16
"""Of reports without events, because an alarm that arrives meanwhile has to wait for them."""
COMPACT_SECONDS = 60.0

Announce = Callable[[Sequence[Event], Sequence[Parcel]], None]


@dataclass(frozen=True, slots=True)
class _Letter:
    report: Report
    reply: Callable[[Committed], None]


class Recorder:
    def __init__(self, database: Database, folder: DataFolder, announce: Announce, time_zone: str = "UTC") -> None:
        """`announce` gets new events and their deliveries, in commit order, and must not block."""
        self.fault: str | None = None
        """Why nothing can be stored just now. The workers keep their reports meanwhile."""
        self._database, self._folder, self._announce = database, folder, announce
        self._time_zone = time_zone
        self._inbox: queue.SimpleQueue[_Letter | threading.Event] = queue.SimpleQueue()
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name="recorder", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping = True
        self.flush()
        self._thread.join()

    def submit(self, report: Report, reply: Callable[[Committed], None]) -> None:
        self._inbox.put(_Letter(report, reply))

    def flush(self) -> None:
        """Wait until every report submitted so far has had its turn."""
        done = threading.Event()
        self._inbox.put(done)
        done.wait()

    def take_over(self, camera: int) -> int:
        """Shut out the camera's last owner, close the tracks that it left open, and return the new epoch."""
        with self._database.write() as connection:
            track_log.close(connection, camera)
            taken = self._folder.epochs(camera)
            while (epoch := cameras.next_epoch(connection, camera)) in taken:
                pass
            return epoch

    def record(self, reports: Sequence[Report], now: float) -> dict[int, Committed]:
        """Store them in one transaction, and return how far each camera now is. A repeat changes nothing."""
        accepted: list[Report] = []
        new: list[Event] = []
        positions = {}
        with self._database.write(flush=any(report.findings.events for report in reports)) as connection:
            for report in reports:
                if cameras.advance(connection, report.camera, report.epoch, report.sequence):
                    accepted.append(report)
                    new += _store(connection, report)
                    positions[report.camera] = Committed(report.camera, report.epoch, report.sequence)
                else:
                    positions[report.camera] = Committed(report.camera, *cameras.position(connection, report.camera))
            new += capacity.follow(connection, new, now, self._time_zone)
            posted = [event for event in new if event.what.alarm or event.what.rule is None]
            parcels = deliveries.enqueue(connection, posted, now, now + TAKEN_SECONDS) if posted else []
        # Before the announcement, whose receiver may fetch a picture at once.
        self._save_thumbnails(accepted)
        if new:
            self._announce(new, parcels)
        return positions

    def _save_thumbnails(self, reports: Sequence[Report]) -> None:
        try:
            for report in reports:
                for thumbnail in report.findings.thumbnails:
                    self._folder.save_thumbnail(report.camera, report.epoch, thumbnail.track, thumbnail.jpeg)
        except OSError as error:
            log.warning("A thumbnail is lost: %s", error.strerror)

    def _run(self) -> None:
        letters: list[_Letter] = []
        gathered = math.inf
        next_compaction = time.monotonic() + COMPACT_SECONDS
        to_compact: list[int] = []
        while True:
            wait_seconds = 0.0 if to_compact else min(gathered, next_compaction) - time.monotonic()
            flushes = self._receive(letters, wait_seconds)
            now = time.monotonic()
            gathered = min(gathered, now + GATHER_SECONDS) if letters else math.inf
            if urgent := {letter.report.camera for letter in letters if letter.report.findings.events}:
                self._commit([letter for letter in letters if letter.report.camera in urgent])
                letters = [letter for letter in letters if letter.report.camera not in urgent]
            elif now >= gathered:
                self._commit(letters[:MOST_IN_A_TRANSACTION])
                del letters[:MOST_IN_A_TRANSACTION]
            elif to_compact or now >= next_compaction:
                next_compaction = now + COMPACT_SECONDS
                to_compact = self._compact(to_compact)
            if flushes:
                self._commit(letters)
                letters, stopping = [], self._stopping
                for done in flushes:
                    done.set()
                if stopping:
                    return

    def _receive(self, letters: list[_Letter], wait_seconds: float) -> list[threading.Event]:
        """Add all that has arrived to `letters`, and return the requests to flush."""
        flushes = []
        try:
            item = self._inbox.get(timeout=max(0.0, wait_seconds))
            while True:
                if isinstance(item, _Letter):
                    letters.append(item)
                else:
                    flushes.append(item)
                item = self._inbox.get_nowait()
        except queue.Empty:
            return flushes

    def _commit(self, letters: Sequence[_Letter]) -> None:
        if not letters:
            return
        try:
            positions = self.record([letter.report for letter in letters], time.time())
        except (IntegrityError, DataError, ProgrammingError):
            self._salvage(letters)
        except DatabaseError as error:
            if self.fault is None:
                log.error("Nothing can be stored, so alarms wait: %s", error.orig)
            self.fault = str(error.orig)
        except Exception:
            self._salvage(letters)
        else:
            if self.fault is not None:
                log.info("The database is back")
            self.fault = None
            for camera, reply in {letter.report.camera: letter.reply for letter in letters}.items():
                reply(positions[camera])

    def _salvage(self, letters: Sequence[_Letter]) -> None:
        """A report that can never be stored must not block its camera, nor take its alarms or other reports along."""
        if len(letters) > 1:
            for letter in letters:
                self._commit([letter])
            return
        report = letters[0].report
        log.exception("Part of a report from camera %d cannot be stored", report.camera)
        events_alone = Findings(events=report.findings.events)
        if report.findings != Findings():
            less = Findings() if report.findings == events_alone else events_alone
            self._commit([replace(letters[0], report=replace(report, findings=less))])

    def _compact(self, due: list[int]) -> list[int]:
        """One step, so that reports get their turn in between. Returns the cameras that are still due."""
        try:
            with self._database.write(flush=False) as connection:
                if not due:
                    return list(compaction.due(connection))
                compaction.compact(connection, due[0])
        except Exception:
            log.exception("Compacting the tracks failed")
        return due[1:]


def _store(connection: Connection, report: Report) -> list[Event]:
    camera, findings = report.camera, report.findings
    if findings.tracks is not None:
        track_log.append(connection, camera, report.epoch, findings.tracks)
    if findings.analysed is not None:
        coverage.add(connection, camera, *findings.analysed)
    if findings.crowd is not None:
        crowds.add(connection, camera, findings.crowd.time, findings.crowd.people)
    if findings.view is not None and cameras.get(connection, camera):
        views.save(connection, camera, findings.view)
    for what in findings.events:
        if what.type == MOVED:
            learning.note_move(connection, camera, what.time)
    counts.tally(connection, findings.events)
    return [
        events.add(connection, camera, report.epoch, what)
        for what in findings.events
        # Every new owner says how it found the camera, which is an event only if that has changed.
        if what.type not in (OFFLINE, ONLINE) or cameras.set_offline(connection, camera, what.type == OFFLINE)
    ]
