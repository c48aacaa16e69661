"""Keeps the parts of blocks in memory, because an operator who moves a line asks for the same month again."""

import random
import threading
from collections.abc import Hashable

_OVERHEAD_BYTES = 200


class Cache:
    """Makes room at random: dropping the oldest would, in a scan of more than fits, drop each part before its reuse."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._lock = threading.Lock()
        self._parts: dict[Hashable, bytes] = {}
        self._keys: list[Hashable] = []
        self._bytes = 0

    def get(self, key: Hashable) -> bytes | None:
        return self._parts.get(key)

    def put(self, key: Hashable, part: bytes) -> None:
        with self._lock:
            if key in self._parts:
                return
            self._parts[key] = part
            self._keys.append(key)
            self._bytes += len(part) + _OVERHEAD_BYTES
            while self._bytes > self._max_bytes:
                index = random.randrange(len(self._keys))
                self._keys[index], self._keys[-1] = self._keys[-1], self._keys[index]
                self._bytes -= len(self._parts.pop(self._keys.pop())) + _OVERHEAD_BYTES

    def reset(self, max_bytes: int) -> None:
        with self._lock:
            self._parts, self._keys, self._bytes, self._max_bytes = {}, [], 0, max_bytes


parts = Cache(0)
marks = Cache(0)
"""What a rule found in a block's whole tracks, for the next page or the next refresh of a chart."""


def set_size(megabytes: int) -> None:
    """Of both together, for this process."""
    parts.reset(megabytes * 900_000)
    marks.reset(megabytes * 100_000)


set_size(600)  # holds a million tracks, and fills only as far as searches read
