"""The server's part in learning: it turns full samples into jobs, and their outcomes into profiles."""

import logging
import threading
import time
from functools import partial
from typing import Any

from sqlalchemy import Connection

from watchline.store import hard_negatives, learning, profiles
from watchline.store.database import Database
from watchline.store.lessons import Lesson
from watchline.workers.jobs import JobRunner
from watchline.workers.learning.study import study
from watchline.workers.supervisor import Supervisor

log = logging.getLogger(__name__)

LOOK_SECONDS = 1.0


class Tutor:
    """It queues one job at a time, so that other jobs never wait behind a whole site's cameras."""

    def __init__(self, database: Database, supervisor: Supervisor, jobs: JobRunner) -> None:
        self.teaching: int | None = None
        """The camera whose job is queued or running."""
        self._database, self._supervisor, self._jobs = database, supervisor, jobs
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="tutor", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()

    def _run(self) -> None:
        while not self._stopping.wait(LOOK_SECONDS):
            try:
                if self.teaching is None:
                    self._teach_next()
            except Exception:
                self.teaching = None
                log.exception("A camera cannot begin to learn")
                self._stopping.wait(60)

    def _teach_next(self) -> None:
        full = [
            (camera, lesson)
            for camera, health in self._supervisor.all_health().items()
            for lesson, shots in health.sampled.items()
            if shots >= lesson.shots
        ]
        # False alarms go first, and then the cameras that have learned least.
        for camera, lesson in sorted(full, key=lambda each: (not each[1].hurried, each[1].number, each[1].start)):
            with self._database.read() as connection:
                if lesson not in learning.get(connection, camera).lessons:
                    continue
            self.teaching = camera
            self._jobs.submit(
                "learn",
                camera,
                partial(study, lesson.shots),
                answer=partial(self._answer, camera, lesson),
                finish=partial(self._finish, camera, lesson),
                after=partial(self._move_on, camera, lesson),
            )
            return

    def _answer(self, camera: int, lesson: Lesson, question: int | None) -> object:
        if question is not None:
            return self._supervisor.shot(camera, lesson, question)
        with self._database.read() as connection:
            profile = profiles.content(connection, learning.get(connection, camera).profile)
            return profile, hard_negatives.contents(connection, camera, lesson.light)

    def _finish(
        self, camera: int, lesson: Lesson, connection: Connection, outcome: tuple[list[dict[str, Any]], bytes | None]
    ) -> dict[str, Any]:
        verdicts, content = outcome
        profile = learning.conclude(connection, camera, lesson, verdicts, content, time.time())
        if profile is not None:
            log.info("Camera %d has learned its scene by %s: profile %d", camera, lesson.light, profile)
        return {"light": lesson.light, "verdicts": verdicts, "profile": profile}

    def _move_on(self, camera: int, lesson: Lesson) -> None:
        """A lesson whose job failed or was cancelled is over too, or the same sample would be tried for ever."""
        try:
            if not self._stopping.is_set():
                with self._database.write() as connection:
                    learning.conclude(connection, camera, lesson, [], None, time.time())
                self._supervisor.refresh()
        finally:
            self.teaching = None
