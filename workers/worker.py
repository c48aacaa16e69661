"""A worker process: a thread for each of its cameras, and this loop, which takes orders from the bus."""

import logging
import os
import signal
import sys
import time
from pathlib import Path
from typing import assert_never

import cv2

from watchline.store.evidence import EvidenceFolder
from watchline.workers import logs
from watchline.workers.bus import WorkerEnd
from watchline.workers.camera import CameraThread
from watchline.workers.evidence.darkroom import Darkroom
from watchline.workers.messages import (
    Amend,
    Answer,
    Ask,
    Assign,
    Committed,
    Heartbeat,
    Hide,
    Question,
    Release,
    Released,
    Stop,
    ToWorker,
    WantPreviews,
    WantShot,
)

HEARTBEAT_SECONDS = 1.0
LAST_EVIDENCE_SECONDS = 4.0
_RELEASE_POLL_SECONDS = 0.02


class Worker:
    def __init__(self, bus: WorkerEnd, darkroom: Darkroom) -> None:
        self._bus, self._darkroom = bus, darkroom
        self._cameras: dict[int, CameraThread] = {}
        self._releasing: set[int] = set()
        self._stopping = False

    def stop(self) -> None:
        """Safe in a signal handler."""
        self._stopping = True

    def run(self) -> None:
        """Until it is stopped and all its findings are committed. Raises EOFError if the bus closes first."""
        next_beat = 0.0
        while self._cameras or not self._stopping:
            wait_seconds = _RELEASE_POLL_SECONDS if self._releasing else max(0.0, next_beat - time.monotonic())
            if order := self._bus.receive(wait_seconds):
                self._obey(order)
            if self._stopping:
                for camera in self._cameras.keys() - self._releasing:
                    self._release(camera)
            if (now := time.monotonic()) >= next_beat:
                next_beat = now + HEARTBEAT_SECONDS
                self._beat(now)
            self._hand_back()
        deadline = time.monotonic() + LAST_EVIDENCE_SECONDS
        while self._darkroom.busy and time.monotonic() < deadline:
            time.sleep(_RELEASE_POLL_SECONDS)

    def _obey(self, order: ToWorker) -> None:
        match order:
            case Stop():
                self.stop()
            case Assign():
                self._cameras[order.camera] = CameraThread(order, self._bus.send, self._darkroom)
                self._cameras[order.camera].start()
            case Ask():
                self._bus.send(Answer(order.request, self._answer(order.question)))
            case Hide():
                self._darkroom.hide(order.camera, order.masks)
                if thread := self._cameras.get(order.camera):
                    thread.conceal()
                    self._release(order.camera)
            case _ if order.camera not in self._cameras:
                pass
            case Amend():
                self._cameras[order.camera].follow(order.plan)
            case Committed():
                self._cameras[order.camera].outbox.confirm(order)
            case Release():
                self._release(order.camera)
            case _:
                assert_never(order)

    def _answer(self, question: Question) -> object:
        if isinstance(question, WantPreviews):
            wanted = question.cameras.keys() & self._cameras.keys()
            made = (self._cameras[camera].preview(question.cameras[camera], question.width_px) for camera in wanted)
            return list(filter(None, made))
        if question is None or (thread := self._cameras.get(question.camera)) is None:
            return None
        if isinstance(question, WantShot):
            return thread.student.shot(question.lesson, question.number)
        return thread.still(question.width_px)

    def _release(self, camera: int) -> None:
        self._cameras[camera].stop()
        self._releasing.add(camera)

    def _beat(self, now: float) -> None:
        for camera, thread in self._cameras.items():
            thread.outbox.resend_if_ignored(now)
            if thread.failure or thread.outbox.disowned:
                self._release(camera)
        hung = tuple(camera for camera, thread in self._cameras.items() if thread.is_hung())
        self._bus.send(Heartbeat({camera: thread.health() for camera, thread in self._cameras.items()}, hung))

    def _hand_back(self) -> None:
        for camera in list(self._releasing):
            thread = self._cameras[camera]
            if not thread.is_alive() and len(thread.outbox) == 0:
                del self._cameras[camera]
                self._releasing.remove(camera)
                self._bus.send(Released(camera, thread.order.epoch, thread.failure))


def main() -> None:
    logs.configure()
    cv2.setNumThreads(1)
    darkroom = Darkroom(EvidenceFolder(Path(sys.argv[2])))
    worker = Worker(WorkerEnd(int(sys.argv[1])), darkroom)
    signal.signal(signal.SIGTERM, lambda *_: worker.stop())
    try:
        worker.run()
    except EOFError:
        logging.getLogger("watchline.workers").warning("A worker stops, because its server is gone")
    darkroom.close()
    # A receiver may still be inside FFmpeg, waiting for a silent camera, and must not meet a half-finalised Python.
    os._exit(0)


if __name__ == "__main__":
    main()
