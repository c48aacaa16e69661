"""The thread that watches one camera for one epoch."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import closing

import cv2

from watchline.vision.errors import InputError
from watchline.workers.messages import Assign, Health, Report, RuleSet
from watchline.workers.outbox import Outbox
from watchline.workers.sources.live import LiveSource, Status
from watchline.workers.watcher import Watcher, offline

log = logging.getLogger(__name__)

SourceMaker = Callable[[str, Callable[[Status], None]], LiveSource]


class CameraThread(threading.Thread):
    """Any thread may call its methods. It ends when told to, or with a `failure` that only a fresh start can mend."""

    def __init__(self, order: Assign, send: Callable[[Report], None], make_source: SourceMaker = LiveSource) -> None:
        super().__init__(name=f"camera {order.camera}", daemon=True)
        self.order = order
        self.outbox = Outbox(order.camera, order.epoch, send)
        self.failure: str | None = None
        try:
            self._source = make_source(order.setup.url, self._on_status)
            self._watcher = Watcher(order.setup, order.rules, self.outbox.add)
        except Exception as error:
            self._fail(error)

    def run(self) -> None:
        if self.failure:
            return
        try:
            with closing(self._source.pictures()) as pictures:
                for picture in pictures:
                    self._watcher.see(picture)
            self._watcher.finish()
        except Exception as error:
            self._fail(error)

    def stop(self) -> None:
        if not self.failure:
            self._source.stop()

    def set_rules(self, rules: RuleSet) -> None:
        if not self.failure:
            self._watcher.rules = rules

    def still(self) -> bytes | None:
        """The current picture as a JPEG."""
        frame = None if self.failure else self._watcher.frame
        return (
            None if frame is None else cv2.imencode(".jpg", frame.to_bgr(), [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
        )

    def health(self) -> Health:
        if self.failure:
            return Health("offline", self.failure)
        status, counts, frame = self._source.status, self._source.counts, self._watcher.frame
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
        )

    def _on_status(self, status: Status) -> None:
        if status.online:
            self._watcher.came_online(status.time)
        else:
            self._watcher.went_offline(status.time, status.reason)

    def _fail(self, error: Exception) -> None:
        if isinstance(error, InputError):
            self.failure = str(error)
        else:
            log.error("The analysis of camera %d failed", self.order.camera, exc_info=error)
            self.failure = f"its analysis failed with {type(error).__name__}: see the server's log"
        self.outbox.add(offline(time.time(), self.failure))
