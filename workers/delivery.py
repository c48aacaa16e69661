"""Works off the queue of deliveries.

Each destination has room of its own for first attempts, which come straight from the recorder, and for retries, which
come from the database. So neither a backlog nor another destination can hold up a fresh alarm.
"""

import asyncio
import logging
import math
import threading
import time
from collections.abc import Callable, Coroutine, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from sqlalchemy import Connection
from sqlalchemy.exc import DatabaseError

from watchline.store import deliveries, destinations
from watchline.store.database import Database
from watchline.store.deliveries import Parcel, Signal
from watchline.store.destinations import Destination, Source
from watchline.store.events import Event
from watchline.store.times import iso
from watchline.workers.destinations.lane import Lane
from watchline.workers.destinations.sender import Message, Outcome, tls_context

log = logging.getLogger(__name__)
T = TypeVar("T")

RETRY_PAUSES_SECONDS = (1, 4, 10, 30, 60)
"""After the first failure, the second, and so on. The last one repeats."""
RETRIES_AT_ONCE = 8
ATTEMPT_SECONDS = 15.0
TEST_SECONDS = 10.0
_LANE_WAIT_SECONDS = 5.0
TAKEN_SECONDS = _LANE_WAIT_SECONDS + ATTEMPT_SECONDS + 5.0
"""How long a delivery is left to whoever took it."""
_POLL_SECONDS = 1.0
_TEND_SECONDS = 3.0
_STOP_SECONDS = 2.0


def next_attempt(attempts: int, outcome: Outcome, now: float) -> float:
    """When to try again, after this many attempts."""
    pause = RETRY_PAUSES_SECONDS[min(attempts, len(RETRY_PAUSES_SECONDS)) - 1]
    return now + max(pause, outcome.retry_after_seconds)


class Courier:
    """Runs an event loop in a thread of its own, where a busy API cannot slow it."""

    def __init__(
        self, database: Database, show: Callable[[Event], Mapping[str, Any]], clock: Callable[[], float] = time.time
    ) -> None:
        """`show` gives an event as the API does."""
        self._database, self._show, self._clock = database, show, clock
        self._loop = asyncio.new_event_loop()
        # Name look-ups run in the default pool, and those of a dead name server must not fill it.
        self._loop.set_default_executor(ThreadPoolExecutor(256))
        self._store_thread = ThreadPoolExecutor(1)
        tls_context("http", True)  # Loading the certificates is slow and can fail, so it is done before any alarm.
        self._lanes: dict[int, Lane] = {}
        self._retrying: set[int] = set()
        self._tended = -math.inf
        self._tasks: set[asyncio.Task[None]] = set()
        self._stopping = asyncio.Event()
        self._thread = threading.Thread(target=lambda: self._loop.run_until_complete(self._run()), daemon=True)

    def start(self) -> None:
        """Call it before the recorder starts."""
        with self._database.write() as connection:
            deliveries.release_unattempted(connection, self._clock())
        self._thread.start()

    def stop(self) -> None:
        """Attempts under way get a moment to finish. The others stay in the queue."""
        self._loop.call_soon_threadsafe(self._stopping.set)
        self._thread.join()
        self._store_thread.shutdown()
        self._loop.close()

    def send(self, parcels: Sequence[Parcel]) -> None:
        """Make the first attempt at deliveries that were just committed. For any thread; it does not wait."""
        for parcel in parcels:
            self._loop.call_soon_threadsafe(self._spawn, self._first_attempt, parcel)

    async def test(self, destination: Destination) -> Outcome:
        """In the caller's event loop, over a new connection and with a new login, whether or not it is enabled."""
        parcel, lane = await asyncio.to_thread(self._queue_signal, destination, "test"), Lane(destination)
        try:
            outcome = await lane.send(self._message(parcel), self._clock(), TEST_SECONDS)
        finally:
            await lane.close(destination)
        await asyncio.to_thread(self._settle, parcel, outcome)
        return outcome

    def _spawn(self, work: Callable[[T], Coroutine[Any, Any, None]], subject: T) -> asyncio.Task[None]:
        task = self._loop.create_task(work(subject))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _run(self) -> None:
        while not self._stopping.is_set():
            await self._poll()
            await self._pause(_POLL_SECONDS)
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=_STOP_SECONDS)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await asyncio.gather(*(lane.close(lane.destination) for lane in self._lanes.values()))

    async def _pause(self, seconds: float) -> None:
        try:
            await asyncio.wait_for(self._stopping.wait(), seconds)
        except TimeoutError:
            return

    async def _poll(self) -> None:
        known = set(self._lanes)
        if (survey := await self._in_store(self._survey)) is None:
            return
        enabled, waiting, sources = survey
        for number in known.difference(destination.id for destination in enabled):
            self._spawn(self._lanes.pop(number).close, None)
        for lane in map(self._lane, enabled):
            if sources is not None:
                lane.tend(sources)
            period, now = lane.destination.heartbeat_seconds, self._clock()
            # Either way, so that a clock that is set back does not silence it.
            if period is not None and abs(now - lane.last_heartbeat) >= period - _POLL_SECONDS / 2:
                lane.last_heartbeat = now
                self._spawn(self._heartbeat, lane.destination)
        for number in set(waiting) - self._retrying:
            self._retrying.add(number)
            self._spawn(self._retry, number)

    def _survey(self) -> tuple[list[Destination], list[int], list[Source] | None]:
        with self._database.read() as connection:
            enabled, sources = destinations.enabled(connection), None
            if time.monotonic() >= self._tended + _TEND_SECONDS and any(each.kind == "mqtt" for each in enabled):
                self._tended, sources = time.monotonic(), destinations.sources(connection)
            return enabled, deliveries.waiting_destinations(connection, self._clock()), sources

    def _lane(self, destination: Destination) -> Lane:
        lane = self._lanes.get(destination.id)
        if lane is None or lane.destination.version < destination.version:
            closing = self._spawn(lane.close, destination) if lane else None
            lane = self._lanes[destination.id] = Lane(destination, closing)
        return lane

    async def _heartbeat(self, destination: Destination) -> None:
        """It passes through the database, so none goes out while alarms could not."""
        if parcel := await self._in_store(lambda: self._queue_signal(destination, "heartbeat")):
            await self._first_attempt(parcel)

    async def _first_attempt(self, parcel: Parcel) -> None:
        places = self._lane(parcel.destination).places
        try:
            async with asyncio.timeout(_LANE_WAIT_SECONDS):
                await places.acquire()
        except TimeoutError:
            return  # It falls due, and then goes with the retries.
        try:
            await self._attempt(parcel)
        finally:
            places.release()

    async def _retry(self, destination: int) -> None:
        """Work off the backlog while the destination answers. A dead one gets one round for each poll."""
        try:
            while not self._stopping.is_set():
                parcels = await self._in_store(lambda: self._take(destination)) or ()
                if not any(await asyncio.gather(*map(self._attempt, parcels))):
                    return
        finally:
            self._retrying.remove(destination)

    def _message(self, parcel: Parcel) -> Message:
        delivery = parcel.delivery
        data = self._show(parcel.event) if parcel.event else {"type": delivery.subject, "time": iso(delivery.created)}
        return Message(delivery.message, delivery.subject, data)

    async def _attempt(self, parcel: Parcel) -> bool:
        outcome = await self._lane(parcel.destination).send(self._message(parcel), self._clock(), ATTEMPT_SECONDS)
        await self._in_store(lambda: self._settle(parcel, outcome))
        return outcome.delivered

    async def _in_store(self, work: Callable[[], T]) -> T | None:
        """While the database is away, a delivery at worst falls due once more."""
        try:
            return await self._loop.run_in_executor(self._store_thread, work)
        except DatabaseError as error:
            log.warning("The delivery queue cannot be used just now: %s", error.orig)
            return None

    def _queue_signal(self, destination: Destination, signal: Signal) -> Parcel:
        with self._database.write(flush=False) as connection:
            now = self._clock()
            return deliveries.enqueue_signal(connection, destination, signal, now, now + TAKEN_SECONDS)

    def _take(self, destination: int) -> list[Parcel]:
        with self._database.write(flush=False) as connection:
            now = self._clock()
            if count := deliveries.give_up(connection, destination, now):
                log.error("Destination %d: gave up %d deliveries", destination, count)
            return deliveries.take(connection, destination, now, now + TAKEN_SECONDS, RETRIES_AT_ONCE)

    def _settle(self, parcel: Parcel, outcome: Outcome) -> None:
        with self._database.write(flush=False) as connection:
            settle(connection, parcel, outcome, self._clock())


def settle(connection: Connection, parcel: Parcel, outcome: Outcome, now: float) -> None:
    delivery = parcel.delivery
    if outcome.delivered:
        deliveries.settle(connection, delivery, "delivered", outcome.text, None, now)
    elif parcel.event is None:
        deliveries.settle(connection, delivery, "failed", outcome.text, None, now)
    elif outcome.gone:
        log.warning("Destination %d answered 410 Gone and is disabled", delivery.destination)
        deliveries.settle(connection, delivery, "failed", outcome.text, None, now)
        destinations.disable(connection, delivery.destination)
    else:
        if delivery.attempts == 0:
            log.warning(
                "Destination %d: event %d will be retried (%s)", delivery.destination, delivery.event, outcome.text
            )
        due = next_attempt(delivery.attempts + 1, outcome, now)
        deliveries.settle(connection, delivery, "pending", outcome.text, due, now)
