"""Names and orders the snapshot and the clip of each of one camera's alarms."""

import logging
import threading
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial

from watchline.store.occurrence import Occurrence
from watchline.vision.frame import Frame
from watchline.workers.evidence.darkroom import Darkroom
from watchline.workers.messages import Setup
from watchline.workers.sources.live import LiveSource
from watchline.workers.sources.tape import Tape

log = logging.getLogger(__name__)

CONFIRMING_SECONDS = 8.0
"""Most alarms are confirmed within a second, but a covered camera only after about this long."""


class Witness:
    """An alarm leaves with only the names of its files, so it waits for neither."""

    def __init__(
        self, camera: int, setup: Setup, darkroom: Darkroom, make_source: Callable[..., LiveSource] = LiveSource
    ) -> None:
        self.silent_until = 0.0
        """Until then the camera is disarmed, and its rules raise no alarms. Any thread may set it."""
        self.tape: Tape | None = None
        """For the analysed stream to fill."""
        self.main: LiveSource | None = None
        self._camera, self._settings, self._darkroom = camera, setup.evidence, darkroom
        self._tapes: list[Tape] = []
        self._unsent: Frame | None = None
        self._main_thread = threading.Thread(target=self._record_main, name=f"main stream {camera}", daemon=True)
        if not setup.evidence.clips:
            return
        make_tape = partial(
            Tape, setup.evidence.before_seconds + CONFIRMING_SECONDS, partial(darkroom.clip, camera, setup.masks)
        )
        if setup.main_url:
            main_tape = make_tape()
            self.main = make_source(
                setup.main_url,
                lambda status: None if status.online else main_tape.finish(),
                tape=main_tape,
                decode=False,
            )
            self._tapes.append(main_tape)
        # It stands in while the main stream is away.
        self.tape = make_tape()
        self._tapes.append(self.tape)

    def start(self) -> None:
        if self.main:
            self._main_thread.start()

    def stop(self) -> None:
        if self.main and self._main_thread.is_alive():
            self.main.stop()
            self._main_thread.join()
        self.end_clips()

    def end_clips(self) -> None:
        """No more pictures come for now, so the ordered clips end here."""
        for tape in self._tapes:
            tape.finish()

    def name_files(self, event: Occurrence, frame: Frame) -> Occurrence:
        """`frame` is the masked one that confirmed the event. Call `develop` once the event is on its way."""
        if not event.alarm or (event.rule is not None and event.time < self.silent_until):
            return event
        settings = self._settings
        cuts = (
            tape.cut(event.time - settings.before_seconds, frame.time + settings.after_seconds) for tape in self._tapes
        )
        self._unsent = frame if settings.snapshots else None
        return replace(
            event, snapshot=_name(frame) if settings.snapshots else None, clip=next(filter(None, cuts), None)
        )

    def develop(self) -> None:
        if self._unsent is not None:
            self._darkroom.snapshot(self._camera, _name(self._unsent), self._unsent)
            self._unsent = None

    def _record_main(self) -> None:
        assert self.main is not None
        try:
            with closing(self.main.pictures()) as pictures:
                for _ in pictures:
                    pass
        except Exception:
            log.exception("The main stream of camera %d failed", self._camera)


def _name(frame: Frame) -> int:
    return round(frame.time * 1000)
