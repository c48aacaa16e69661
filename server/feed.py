"""Wakes the live streams when events were committed. They read the events from the database, so none is skipped."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress


class Feed:
    def __init__(self) -> None:
        self.closed = False
        self._wakers: set[Callable[[], object]] = set()

    @contextmanager
    def listen(self) -> Iterator[asyncio.Event]:
        loop, news = asyncio.get_running_loop(), asyncio.Event()

        def wake() -> None:
            with suppress(RuntimeError):  # The loop closed before the stream could leave.
                loop.call_soon_threadsafe(news.set)

        self._wakers.add(wake)
        try:
            yield news
        finally:
            self._wakers.remove(wake)

    def notify(self) -> None:
        """For any thread."""
        for wake in self._wakers.copy():
            wake()

    def close(self) -> None:
        """End the streams, which would otherwise hold up the server's exit."""
        self.closed = True
        self.notify()
