"""The thread that watches one camera for one epoch."""

import logging
import math
import threading
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import astuple

from watchline.vision.errors import InputError
from watchline.vision.profile import Profile
from watchline.workers.evidence.darkroom import PREVIEW_QUALITY, Darkroom
from watchline.workers.evidence.witness import Witness
from watchline.workers.learning.student import Student
from watchline.workers.messages import Assign, Findings, Health, Plan, Preview, Report, Shown
from watchline.workers.outbox import Outbox
from watchline.workers.sentry import Sentry
from watchline.workers.sources.live import LiveSource, Status
from watchline.workers.watcher import Watcher, offline

log = logging.getLogger(__name__)

LAST_PICTURE_SECONDS = 600.0
"""Between the pictures that are kept in case the server is killed."""
HUNG_ANALYSIS_BEATS = 20
HUNG_SOURCE_BEATS = 90
"""Longer than a source waits for a camera and then for its next attempt."""


class CameraThread(threading.Thread):
    """Any thread may call its methods. It ends when told to, or with a `failure` that only a fresh start can mend."""

    def __init__(
        self,
        order: Assign,
        send: Callable[[Report], None],
        darkroom: Darkroom,
        make_source: Callable[..., LiveSource] = LiveSource,
    ) -> None:
        super().__init__(name=f"camera {order.camera}", daemon=True)
        self.order = order
        self.outbox = Outbox(order.camera, order.epoch, send)
        self.student = Student()
        self.failure: str | None = None
        self._darkroom, self._plan = darkroom, order.plan
        self._analysing = False
        self._kept_time = -math.inf
        self._progress: object = None
        self._beats_without_progress = 0
        setup = order.plan.setup
        try:
            self._witness = Witness(order.camera, setup, darkroom, make_source)
            self._sentry = Sentry(setup, order.view)
            self._source = make_source(setup.url, self._on_status, tape=self._witness.tape)
            self._watcher = Watcher(setup, order.plan.rules, self.outbox.add, self._witness, self.student, self._sentry)
            self.follow(order.plan)
        except Exception as error:
            self._fail(error)

    def run(self) -> None:
        if self.failure:
            return
        try:
            self._witness.start()
            with closing(self._source.pictures()) as pictures:
                for picture in pictures:
                    self._analysing = True
                    self._watcher.see(picture)
                    self._analysing = False
                    if picture.time >= self._kept_time + LAST_PICTURE_SECONDS:
                        self._keep_picture()
            self._keep_picture()
            self._watcher.finish()
        except Exception as error:
            self._fail(error)
        finally:
            self._witness.stop()

    def stop(self) -> None:
        if not self.failure:
            self._source.stop()

    def follow(self, plan: Plan) -> None:
        """Its setup must be the one that the thread began with."""
        if self.failure:
            return
        if plan.profile != self._plan.profile:
            self._watcher.profile = Profile.load(plan.setup.profile) if plan.setup.profile else Profile()
        self._plan, self._watcher.rules, self._witness.silent_until = plan, plan.rules, plan.silent_until
        self._sentry.confirmations = plan.confirmations
        self.student.set_lessons(plan.lessons)

    def conceal(self) -> None:
        """Its masks are out of date. A new epoch follows, and until then no thumbnail or sample leaves this one."""
        self.outbox.conceal()
        self.student.set_lessons(())

    def still(self, width_px: int | None = None) -> bytes | None:
        """The current picture as a JPEG."""
        frame = None if self.failure else self._watcher.frame
        return None if frame is None else self._darkroom.still(self.order.camera, frame, width_px)

    def preview(self, shown: Shown, width_px: int) -> Preview | None:
        """The current picture and its tracks, if they are news."""
        frame = None if self.failure else self._watcher.frame
        if frame is None or frame.time == shown.time:
            return None
        outlines, order = self._watcher.trails.at(frame.time), self.order
        if not (outlines or shown.stale):
            return None
        jpeg = self._darkroom.still(order.camera, frame, width_px, PREVIEW_QUALITY)
        return Preview(order.camera, order.epoch, frame.time, jpeg, outlines, order.plan.setup.analysis.overhead)

    def is_hung(self) -> bool:
        """Ask once a heartbeat. It counts those and not seconds, or a machine that was paused would seem hung."""
        if not self.is_alive() or self.failure:
            return False
        progress = astuple(self._source.counts)
        self._beats_without_progress = self._beats_without_progress + 1 if progress == self._progress else 0
        self._progress = progress
        return self._beats_without_progress >= (HUNG_ANALYSIS_BEATS if self._analysing else HUNG_SOURCE_BEATS)

    def health(self) -> Health:
        if self.failure:
            return Health("offline", self.failure)
        status, counts, frame = self._source.status, self._source.counts, self._watcher.frame
        main = self._witness.main.status if self._witness.main else None
        return Health(
            state="starting" if status is None else "online" if status.online else "offline",
            reason=status.reason or None if status else None,
            size_px=frame.size if frame else None,
            last_frame=frame.time if frame else None,
            analysed_fps=round(self._watcher.analysed_fps, 1),
            frames_decoded=counts.decoded,
            frames_analysed=self._watcher.frames_analysed,
            frames_dropped=counts.dropped,
            frames_damaged=counts.damaged,
            reports_waiting=len(self.outbox),
            reports_lost=self.outbox.lost,
            evidence_lost=self._darkroom.lost[self.order.camera],
            main_stream_fault=main.reason or None if main else None,
            profile=self._plan.profile,
            light=self._watcher.light,
            faults=self._sentry.faults,
            crowd=self._watcher.crowd,
            sampled=self.student.progress(),
        )

    def _keep_picture(self) -> None:
        """Not of a camera that keeps no snapshots, by its settings or because it is disarmed."""
        frame = self._watcher.frame
        if frame and self._plan.setup.evidence.snapshots and frame.time >= self._plan.silent_until:
            self._kept_time = frame.time
            self._darkroom.snapshot(self.order.camera, None, frame)

    def _on_status(self, status: Status) -> None:
        if status.online:
            self._watcher.came_online(status.time)
        else:
            self._keep_picture()
            self._watcher.went_offline(status.time, status.reason)
            self._witness.end_clips()

    def _fail(self, error: Exception) -> None:
        if isinstance(error, InputError):
            self.failure = str(error)
        else:
            log.error("The analysis of camera %d failed", self.order.camera, exc_info=error)
            self.failure = f"its analysis failed with {type(error).__name__}: see the server's log"
        self.outbox.add(Findings(events=[offline(time.time(), self.failure)]))
