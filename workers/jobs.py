"""Runs long pieces of work one at a time, each in a fresh process of low priority."""

import logging
import queue
import threading
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection
from sqlalchemy.exc import DatabaseError

from watchline.store import jobs
from watchline.store.database import Database
from watchline.store.jobs import Job
from watchline.vision.errors import InputError
from watchline.workers.side_process import Line, SideProcess, WorkFailed

log = logging.getLogger(__name__)

NICENESS = 10
RETRY_SECONDS = 5.0

Finish = Callable[[Connection, Any], dict[str, Any] | None]


@dataclass(frozen=True, slots=True)
class _Order:
    job: int
    work: Callable[[Line], Any]
    answer: Callable[[Any], Any] | None
    finish: Finish | None
    after: Callable[[], None] | None


class JobRunner:
    def __init__(self, database: Database) -> None:
        self.progress: dict[int, tuple[str, float | None]] = {}
        """The step and the share done, of the job that runs."""
        self._database = database
        self._orders: queue.SimpleQueue[_Order | None] = queue.SimpleQueue()
        self._running: tuple[int, SideProcess] | None = None
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="jobs", daemon=True)

    def start(self) -> None:
        with self._database.write() as connection:
            jobs.abandon(connection, time.time())
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._orders.put(None)
        if running := self._running:
            running[1].kill()
        self._thread.join()

    def submit(
        self,
        kind: str,
        camera: int | None,
        work: Callable[[Line], Any],
        answer: Callable[[Any], Any] | None = None,
        finish: Finish | None = None,
        after: Callable[[], None] | None = None,
    ) -> Job:
        """Queue `work`, which must be picklable. The other functions run in this process.

        `answer` replies to the work's questions. `finish` stores what the work returned, in the transaction that marks
        the job done, and gives the job's result. `after` is called at the very end, however the job ended.
        """
        with self._database.write() as connection:
            job = jobs.add(connection, kind, camera, time.time())
        self._orders.put(_Order(job.id, work, answer, finish, after))
        return job

    def cancel(self, job: int, error: str | None = None) -> bool:
        """With an `error`, it counts as failed. Returns False for a job that had ended already."""
        with self._database.write() as connection:
            cancelled = jobs.end(connection, job, "failed" if error else "cancelled", time.time(), error)
        if (running := self._running) and running[0] == job:
            running[1].kill()
        return cancelled

    def _run(self) -> None:
        while order := self._orders.get():
            try:
                if not self._stopping.is_set():
                    self._do(order)
            except (InputError, WorkFailed) as error:
                self._fail(order, str(error))
            except Exception as error:
                log.exception("Job %d failed", order.job)
                self._fail(order, f"it failed with {type(error).__name__}: see the server's log")
            self._running, self.progress = None, {}
            try:
                if order.after:
                    order.after()
            except Exception:
                log.exception("Tidying up after job %d failed", order.job)

    def _do(self, order: _Order) -> None:
        def note(step: str, share: float | None) -> None:
            self.progress = {order.job: (step, share)}

        with closing(SideProcess(NICENESS)) as process:
            # Set first, so that whoever cancels or stops either finds the process or is noticed below.
            self._running = order.job, process
            with self._database.write(flush=False) as connection:
                if self._stopping.is_set() or not jobs.start(connection, order.job, time.time()):
                    return
            value = process.run(order.work, order.answer, note)
        with self._database.write() as connection:
            if jobs.end(connection, order.job, "done", time.time()):
                jobs.set_result(connection, order.job, order.finish(connection, value) if order.finish else value)

    def _fail(self, order: _Order, error: str) -> None:
        """A job that a stop cut off is left to the next start, which says so."""
        while not self._stopping.is_set():
            try:
                with self._database.write() as connection:
                    jobs.end(connection, order.job, "failed", time.time(), error)
                return
            except DatabaseError:
                self._stopping.wait(RETRY_SECONDS)
