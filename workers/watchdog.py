"""Kills workers that hang, so that the supervisor replaces them like any that died."""

import logging
from collections.abc import Iterable

from watchline.workers.bus import WorkerProcess
from watchline.workers.messages import Heartbeat

log = logging.getLogger(__name__)

LOOK_SECONDS = 1.0
SILENT_LOOKS = 20
STARTING_LOOKS = 120
"""Until its first heartbeat a worker is loading, which can take long on a busy machine."""


class Watchdog:
    """For the supervisor's thread. It counts its own looks, so time in which the server stood still is no worker's."""

    def __init__(self) -> None:
        self._looks_left: dict[WorkerProcess, int] = {}
        self._killed: set[WorkerProcess] = set()
        self._due = 0.0

    def hear(self, worker: WorkerProcess, beat: Heartbeat) -> None:
        self._looks_left[worker] = SILENT_LOOKS
        if beat.hung:
            self._kill(worker, f"is stuck on camera {beat.hung[0]}")

    def look(self, workers: Iterable[WorkerProcess], now: float) -> None:
        """Call it at least every LOOK_SECONDS."""
        if now < self._due:
            return
        self._due = now + LOOK_SECONDS
        for worker in workers:
            self._looks_left[worker] = self._looks_left.get(worker, STARTING_LOOKS) - 1
            if self._looks_left[worker] < 0:
                self._kill(worker, "no longer answers")

    def forget(self, worker: WorkerProcess) -> bool:
        """It has ended. Returns whether that was because it hung."""
        self._looks_left.pop(worker, None)
        killed = worker in self._killed
        self._killed.discard(worker)
        return killed

    def _kill(self, worker: WorkerProcess, why: str) -> None:
        if worker not in self._killed:
            log.error("Worker %d %s, and is killed", worker.pid, why)
            self._killed.add(worker)
            worker.kill()
