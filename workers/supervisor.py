"""Keeps the workers watching the cameras, with the settings and rules, that the database lists."""

import logging
import queue
import threading
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, cast

from watchline.store import cameras, views
from watchline.store.camera_options import Masks
from watchline.store.database import Database
from watchline.store.folder import DataFolder
from watchline.store.lessons import Lesson
from watchline.workers.bus import WorkerProcess
from watchline.workers.messages import (
    Amend,
    Answer,
    Assign,
    FromWorker,
    Health,
    Heartbeat,
    Hide,
    Plan,
    Preview,
    Release,
    Released,
    Report,
    Shown,
    Stop,
    WantPreviews,
    WantShot,
    WantStill,
)
from watchline.workers.plans import Planner
from watchline.workers.recorder import Recorder
from watchline.workers.watchdog import LOOK_SECONDS, Watchdog
from watchline.workers.worker_calls import Calls

log = logging.getLogger(__name__)

FIRST_RESTART_SECONDS = 0.25
LONGEST_RESTART_SECONDS = 30.0
STOP_SECONDS = 6.0
SETTLE_SECONDS = 10.0
PREVIEW_SECONDS = 1.0
"""How long one slow worker may hold up the other workers' pictures."""


@dataclass
class _Post:
    """A camera in the hands of a worker."""

    worker: WorkerProcess
    plan: Plan
    started: float
    releasing: bool = False


_News = tuple[WorkerProcess, Released | Heartbeat | None] | threading.Event | Literal["changed", "stop"]


class Supervisor:
    """One thread owns the workers and their posts. Other threads only look, or send it news."""

    def __init__(
        self, database: Database, folder: DataFolder, recorder: Recorder, most_workers: int, time_zone: str
    ) -> None:
        self.fault: str | None = None
        """Why the workers lag behind the database just now."""
        self._database, self._folder, self._recorder = database, folder, recorder
        self._most_workers, self._planner = most_workers, Planner(time_zone)
        self._news: queue.SimpleQueue[_News] = queue.SimpleQueue()
        self._workers: list[WorkerProcess] = []
        self._posts: dict[int, _Post] = {}
        self._health: dict[int, Health] = {}
        self._orphans: set[int] = set()
        self._restart_seconds: dict[int, float] = {}
        self._held_until: dict[int, float] = {}
        self._used: set[WorkerProcess] = set()
        self._masks: dict[int, Masks] = {}
        self._calls = Calls()
        self._watchdog = Watchdog()
        self._thread = threading.Thread(target=self._run, name="supervisor", daemon=True)

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    @property
    def pids(self) -> list[int]:
        return [worker.pid for worker in self._workers]

    def start(self) -> None:
        self.refresh()
        self._thread.start()

    def stop(self) -> None:
        """Returns once the open tracks are finished and committed, or the workers' time for that is up."""
        self._news.put("stop")
        self._thread.join()

    def refresh(self) -> None:
        """Call it after committing a change to cameras or rules."""
        self._news.put("changed")

    def health(self, camera: int) -> Health:
        return self._health.get(camera) or Health("starting")

    def all_health(self) -> dict[int, Health]:
        return self._health.copy()

    def settle(self) -> None:
        """Wait until the workers have heard of every change so far, and what they sent before that is stored."""
        if self.running:
            self._news.put(done := threading.Event())
            done.wait(SETTLE_SECONDS)
            self._calls.ask(list(self._used), None)
            self._recorder.flush()

    def still(self, camera: int, width_px: int | None = None) -> bytes | None:
        """The camera's current picture as a JPEG, if it has one."""
        return cast(bytes | None, self._ask(WantStill(camera, width_px)))

    def previews(self, shown: Mapping[int, Shown], width_px: int) -> list[Preview]:
        """Of those cameras that have something new to show."""
        workers = {post.worker for camera in shown if (post := self._posts.get(camera))}
        answers = self._calls.ask(list(workers), WantPreviews(shown, width_px), PREVIEW_SECONDS)
        return [preview for answer in answers for preview in answer or ()]

    def shot(self, camera: int, lesson: Lesson, number: int) -> object:
        """One of the lesson's sample, or None."""
        return self._ask(WantShot(camera, lesson, number))

    def _ask(self, question: WantStill | WantShot) -> object:
        post = self._posts.get(question.camera)
        return self._calls.ask([post.worker], question)[0] if post else None

    def _on_message(self, worker: WorkerProcess, message: FromWorker | None) -> None:
        """In the worker's reader thread, so that neither an alarm nor a picture waits for this class's own."""
        if isinstance(message, Report):
            self._recorder.submit(message, worker.send)
        elif isinstance(message, Answer):
            self._calls.hear(message)
        else:
            self._news.put((worker, message))

    def _run(self) -> None:
        # Started ahead, so that the first camera need not wait for it to load.
        self._least_busy_worker()
        changed = False
        waiting: list[threading.Event] = []
        while True:
            news = self._next_news(FIRST_RESTART_SECONDS if changed or self._held_until else LOOK_SECONDS)
            if news == "stop":
                break
            now = time.monotonic()
            changed |= news == "changed"
            if isinstance(news, tuple):
                changed |= self._hear(*news, now)
            elif isinstance(news, threading.Event):
                waiting.append(news)
            self._watchdog.look(self._workers, now)
            for camera in [camera for camera, until in self._held_until.items() if until <= now]:
                del self._held_until[camera]
                changed = True
            if changed and self._news.empty():
                try:
                    self._reconcile(now)
                    changed, self.fault = False, None
                except Exception as error:
                    fault = str(getattr(error, "orig", error))
                    if fault != self.fault:
                        log.error("Cameras cannot be handed out just now: %s", fault)
                    self.fault = fault
            while waiting and not changed:
                waiting.pop().set()
        self._stop_workers()

    def _next_news(self, wait_seconds: float) -> _News | None:
        try:
            return self._news.get(timeout=wait_seconds)
        except queue.Empty:
            return None

    def _hear(self, worker: WorkerProcess, message: Released | Heartbeat | None, now: float) -> bool:
        """Returns whether a camera has lost its worker."""
        if isinstance(message, Heartbeat):
            self._health.update(message.cameras)
            self._watchdog.hear(worker, message)
            return False
        if isinstance(message, Released):
            self._vacate(message.camera, message.failure, now)
            return True
        log.warning("Worker %d ended with status %s and is replaced", worker.pid, worker.exit_status)
        self._workers.remove(worker)
        self._used.discard(worker)
        # What it sent before it died must be stored before its epoch ends.
        self._recorder.flush()
        failure = "its worker process hung" if self._watchdog.forget(worker) else "its worker process ended"
        for camera in [camera for camera, post in self._posts.items() if post.worker is worker]:
            self._vacate(camera, failure, now)
        return True

    def _vacate(self, camera: int, failure: str | None, now: float) -> None:
        post = self._posts.pop(camera)
        if failure is None:
            self._health.pop(camera, None)
            return
        self._health[camera] = Health("offline", failure)
        self._orphans.add(camera)
        if now - post.started > LONGEST_RESTART_SECONDS:
            self._restart_seconds.pop(camera, None)
        pause = self._restart_seconds.get(camera, FIRST_RESTART_SECONDS)
        self._restart_seconds[camera] = min(2 * pause, LONGEST_RESTART_SECONDS)
        self._held_until[camera] = now + pause

    def _reconcile(self, now: float) -> None:
        with self._database.read() as connection:
            present = cameras.find(connection)
            wanted = self._planner.plans(connection, [camera for camera in present if camera.enabled], time.time())
        for each in present:
            if self._masks.get(each.id, each.privacy_masks) != each.privacy_masks:
                for worker in self._workers:
                    worker.send(Hide(each.id, each.privacy_masks))
            self._masks[each.id] = each.privacy_masks

        for camera in list(self._orphans):
            self._recorder.take_over(camera)
            self._orphans.remove(camera)
        for camera, post in self._posts.items():
            plan = wanted.get(camera)
            if post.releasing or plan == post.plan:
                continue
            if plan is None or plan.setup != post.plan.setup:
                post.releasing = True
                post.worker.send(Release(camera))
            else:
                post.plan = plan
                post.worker.send(Amend(camera, plan))
        for camera, plan in wanted.items():
            if camera not in self._posts and camera not in self._held_until:
                self._assign(camera, plan, now)

    def _assign(self, camera: int, plan: Plan, now: float) -> None:
        epoch, worker = self._recorder.take_over(camera), self._least_busy_worker()
        with self._database.read() as connection:
            worker.send(Assign(camera, epoch, plan, views.get(connection, camera)))
        self._posts[camera] = _Post(worker, plan, now)
        self._used.add(worker)

    def _least_busy_worker(self) -> WorkerProcess:
        load = Counter(post.worker for post in self._posts.values())
        if len(self._workers) < self._most_workers and all(load[worker] for worker in self._workers):
            self._workers.append(WorkerProcess(self._on_message, self._folder.evidence.root))
        return min(self._workers, key=load.__getitem__)

    def _stop_workers(self) -> None:
        for worker in self._workers:
            if worker in self._used:
                worker.send(Stop())
            else:
                worker.kill()
        deadline = time.monotonic() + STOP_SECONDS
        while self._workers:
            news = self._next_news(max(0.1, deadline - time.monotonic()))
            if isinstance(news, tuple) and news[1] is None:
                self._workers.remove(news[0])
            elif time.monotonic() > deadline:
                for worker in self._workers:
                    worker.kill()
