"""One destination's way out, which it shares with no other."""

import asyncio
import logging
import math
from collections.abc import Callable, Sequence
from contextlib import suppress

from watchline.store.destinations import Destination, Kind, Source
from watchline.vision.errors import InputError
from watchline.workers.destinations.milestone import MilestoneSender
from watchline.workers.destinations.mqtt import MqttSender
from watchline.workers.destinations.nx import NxSender
from watchline.workers.destinations.sender import Message, Outcome, Sender
from watchline.workers.destinations.webhook import WebhookSender

log = logging.getLogger(__name__)

FRESH_AT_ONCE = 32
_TEND_SECONDS = 15.0
_CLOSE_SECONDS = 2.0
_SENDERS: dict[Kind, Callable[[Destination], Sender]] = {
    "webhook": WebhookSender,
    "mqtt": MqttSender,
    "milestone": MilestoneSender,
    "nx": NxSender,
}


class Lane:
    """Serves one version of a destination, and begins once the lane of the version before has closed."""

    def __init__(self, destination: Destination, before: asyncio.Task[None] | None = None) -> None:
        self.destination = destination
        self.places = asyncio.Semaphore(FRESH_AT_ONCE)
        """For first attempts."""
        self.last_heartbeat = -math.inf
        self._sender = _SENDERS[destination.kind](destination)
        self._before = before
        self._tending: asyncio.Task[None] | None = None
        self._closed = False

    async def send(self, message: Message, now: float, limit_seconds: float) -> Outcome:
        try:
            async with asyncio.timeout(limit_seconds):
                await self._turn()
                if self._closed:
                    return Outcome("the destination was changed meanwhile")
                return await self._sender.send(message, now)
        except TimeoutError:
            return Outcome(f"no answer within {limit_seconds:.0f} s")
        except InputError as error:
            return Outcome(str(error))
        except Exception as error:
            # Only its type, because a library's text may quote the URL or a header.
            log.error("Destination %d: sending failed with %s", self.destination.id, type(error).__name__)
            return Outcome(f"sending failed ({type(error).__name__})")

    def tend(self, sources: Sequence[Source]) -> None:
        """Returns at once."""

        async def work() -> None:
            with suppress(TimeoutError, InputError):
                async with asyncio.timeout(_TEND_SECONDS):
                    await self._turn()
                    await self._sender.tend(sources)

        if self._tending is None or self._tending.done():
            self._tending = asyncio.create_task(work())

    async def close(self, successor: Destination | None) -> None:
        self._closed = True
        if self._tending is not None:
            self._tending.cancel()
        await self._turn()
        with suppress(TimeoutError):
            async with asyncio.timeout(_CLOSE_SECONDS):
                await self._sender.close(successor)

    async def _turn(self) -> None:
        if self._before is not None and not self._before.done():
            await asyncio.wait([self._before])
