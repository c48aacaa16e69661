"""Posts events to webhooks, after the Standard Webhooks specification.

Each destination has two lanes of its own: one for first attempts, which come straight from the recorder, and one for
retries, which come from the database. So neither a backlog nor another destination can hold up a fresh alarm.
"""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import httpx
from sqlalchemy import Connection
from sqlalchemy.exc import DatabaseError

from watchline.store import deliveries, webhooks
from watchline.store.database import Database
from watchline.store.deliveries import Parcel
from watchline.store.events import Event
from watchline.workers.posting import ATTEMPT_SECONDS, Outcome, post

log = logging.getLogger(__name__)
T = TypeVar("T")

RETRY_PAUSES_SECONDS = (1, 4, 10, 30, 60)
"""After the first failure, the second, and so on. The last one repeats."""
GIVE_UP_SECONDS = 24 * 3600
FRESH_AT_ONCE = 32
RETRIES_AT_ONCE = 8
_LANE_WAIT_SECONDS = 5.0
TAKEN_SECONDS = _LANE_WAIT_SECONDS + ATTEMPT_SECONDS + 5.0
"""How long a delivery is left to whoever took it."""
_POLL_SECONDS = 1.0
_STOP_SECONDS = 2.0


def next_attempt(attempts: int, outcome: Outcome, now: float) -> float:
    """When to try again, after this many attempts."""
    pause = RETRY_PAUSES_SECONDS[min(attempts, len(RETRY_PAUSES_SECONDS)) - 1]
    return now + max(pause, outcome.retry_after_seconds)


class Courier:
    """Runs an event loop in a thread of its own, where a busy API cannot slow it."""

    def __init__(
        self, database: Database, render: Callable[[Event], str], clock: Callable[[], float] = time.time
    ) -> None:
        """`render` makes an event's request body."""
        self._database, self._render, self._clock = database, render, clock
        self._loop = asyncio.new_event_loop()
        # Name look-ups run in the default pool, and those of a dead name server must not fill it.
        self._loop.set_default_executor(ThreadPoolExecutor(256))
        self._store_thread = ThreadPoolExecutor(1)
        self._tls = httpx.create_ssl_context()
        self._lanes: dict[int, tuple[httpx.AsyncClient, asyncio.Semaphore]] = {}
        self._retrying: set[int] = set()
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

    def _spawn(self, work: Callable[[T], Coroutine[Any, Any, None]], subject: T) -> None:
        task = self._loop.create_task(work(subject))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _run(self) -> None:
        while not self._stopping.is_set():
            for webhook in await self._in_store(self._waiting_webhooks) or ():
                if webhook not in self._retrying:
                    self._retrying.add(webhook)
                    self._spawn(self._retry, webhook)
            await self._pause(_POLL_SECONDS)
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=_STOP_SECONDS)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        for client, _ in self._lanes.values():
            await client.aclose()

    async def _pause(self, seconds: float) -> None:
        try:
            await asyncio.wait_for(self._stopping.wait(), seconds)
        except TimeoutError:
            return

    def _lane(self, webhook: int) -> tuple[httpx.AsyncClient, asyncio.Semaphore]:
        if webhook not in self._lanes:
            limits = httpx.Limits(max_connections=None, max_keepalive_connections=4)
            client = httpx.AsyncClient(verify=self._tls, limits=limits, timeout=None)
            self._lanes[webhook] = client, asyncio.Semaphore(FRESH_AT_ONCE)
        return self._lanes[webhook]

    async def _first_attempt(self, parcel: Parcel) -> None:
        _, places = self._lane(parcel.webhook.id)
        try:
            async with asyncio.timeout(_LANE_WAIT_SECONDS):
                await places.acquire()
        except TimeoutError:
            return  # It falls due, and then goes with the retries.
        try:
            await self._attempt(parcel)
        finally:
            places.release()

    async def _retry(self, webhook: int) -> None:
        """Work off the backlog while the destination answers. A dead one gets one round for each poll."""
        try:
            while not self._stopping.is_set():
                parcels = await self._in_store(lambda: self._take(webhook)) or ()
                if not any(await asyncio.gather(*map(self._attempt, parcels))):
                    return
        finally:
            self._retrying.remove(webhook)

    async def _attempt(self, parcel: Parcel) -> bool:
        client, _ = self._lane(parcel.webhook.id)
        outcome = await post(client, parcel.webhook, parcel.delivery.message, self._render(parcel.event), self._clock())
        await self._in_store(lambda: self._settle(parcel, outcome))
        return outcome.delivered

    async def _in_store(self, work: Callable[[], T]) -> T | None:
        """While the database is away, a delivery at worst falls due once more."""
        try:
            return await self._loop.run_in_executor(self._store_thread, work)
        except DatabaseError as error:
            log.warning("The delivery queue cannot be used just now: %s", error.orig)
            return None

    def _waiting_webhooks(self) -> list[int]:
        with self._database.read() as connection:
            return deliveries.waiting_webhooks(connection, self._clock())

    def _take(self, webhook: int) -> list[Parcel]:
        with self._database.write(flush=False) as connection:
            now = self._clock()
            if count := deliveries.give_up(connection, webhook, now, now - GIVE_UP_SECONDS):
                log.error("Webhook %d: gave up %d deliveries", webhook, count)
            return deliveries.take(connection, webhook, now, now + TAKEN_SECONDS, RETRIES_AT_ONCE)

    def _settle(self, parcel: Parcel, outcome: Outcome) -> None:
        with self._database.write(flush=False) as connection:
            settle(connection, parcel, outcome, self._clock())


def settle(connection: Connection, parcel: Parcel, outcome: Outcome, now: float) -> None:
    delivery = parcel.delivery
    if outcome.delivered:
        deliveries.settle(connection, delivery.id, "delivered", outcome.text, None)
    elif outcome.gone:
        log.warning("Webhook %d answered 410 Gone and is disabled", delivery.webhook)
        deliveries.settle(connection, delivery.id, "failed", outcome.text, None)
        webhooks.disable(connection, delivery.webhook)
    else:
        if delivery.attempts == 0:
            log.warning("Webhook %d: event %d will be retried (%s)", delivery.webhook, delivery.event, outcome.text)
        due = next_attempt(delivery.attempts + 1, outcome, now)
        deliveries.settle(connection, delivery.id, "pending", outcome.text, due)
