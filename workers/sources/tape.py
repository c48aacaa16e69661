"""The last seconds of a stream, as the packets that the camera sent, from which clips are cut."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from watchline.workers.sources.picture import UPRIGHT, Orientation

MOST_BYTES = 32 << 20
"""Of a tape, and half of it for the time before an alarm. A clip that would need more ends early."""
SHARED_SECONDS = 30.0
"""Alarms that follow each other share a clip, while that stays this short."""
SIMULATED = "sim"


@dataclass(frozen=True, slots=True)
class Format:
    codec: str
    """FFmpeg's name, or SIMULATED: then the header is the scene's URL, and each piece holds a frame's number."""
    header: bytes
    size: tuple[int, int]
    pixels: str = "yuv420p"
    orientation: Orientation = UPRIGHT


class Piece(NamedTuple):
    time: float
    """When it arrived."""
    stamp: float | None
    """When to show it, in seconds by the camera's own clock."""
    data: bytes


@dataclass(slots=True)
class Stretch:
    """A keyframe, and the pieces up to the next."""

    format: Format | None
    pieces: list[Piece] = field(default_factory=list)
    size_bytes: int = 0


@dataclass(slots=True)
class _Cut:
    name: int
    first: Stretch
    end: float


class Tape:
    """The source's thread records. Any thread may cut."""

    def __init__(self, kept_seconds: float, on_cut: Callable[[int, Sequence[Stretch]], None]) -> None:
        """`on_cut` gets each finished cut's name and stretches, and must not block."""
        self._kept_seconds, self._on_cut = kept_seconds, on_cut
        self._lock = threading.Lock()
        self._stretches: deque[Stretch] = deque()
        self._open: Stretch | None = None
        self._format: Format | None = None
        self._size_bytes = 0
        self._cuts: deque[_Cut] = deque()
        self._last_name = 0

    def add(self, piece: Piece, is_keyframe: bool) -> None:
        with self._lock:
            while self._cuts and self._cuts[0].end < piece.time:
                self._hand_over()
            if is_keyframe:
                self._open = Stretch(self._format)
                self._stretches.append(self._open)
            if self._open is not None:
                self._open.pieces.append(piece)
                self._open.size_bytes += len(piece.data)
                self._size_bytes += len(piece.data)
                if is_keyframe or self._size_bytes > MOST_BYTES:
                    self._forget(piece.time - self._kept_seconds)

    def describe(self, format: Format) -> None:
        """Say what the pieces are, from the last keyframe on. That is known only some pieces later, once decoded."""
        with self._lock:
            self._format = format
            for stretch in self._stretches:
                if stretch.format is None or stretch is self._open:
                    stretch.format = format

    def interrupt(self, *, same_stream: bool) -> None:
        """Packets were lost, so the next ones are useless until a keyframe."""
        with self._lock:
            self._open = None
            self._format = self._format if same_stream else None
            while not same_stream and self._stretches and self._stretches[-1].format is None:
                self._size_bytes -= self._stretches.pop().size_bytes

    def cut(self, start: float, end: float) -> int | None:
        """Order a clip, and return its name: the time of its first picture in ms. None if nothing is recorded."""
        with self._lock:
            usable = [stretch for stretch in self._stretches if stretch.format is not None]
            if not usable or usable[-1].pieces[-1].time < start - self._kept_seconds:
                return None
            first = next((each for each in reversed(usable) if each.pieces[0].time <= start), usable[0])
            if self._cuts:
                last = self._cuts[-1]
                began = last.first.pieces[0].time
                short = end - began <= SHARED_SECONDS and self._size_bytes <= MOST_BYTES // 2
                if began <= first.pieces[0].time and (end <= last.end or short):
                    last.end = max(last.end, end)
                    return last.name
            self._last_name = max(round(first.pieces[0].time * 1000), self._last_name + 1)
            self._cuts.append(_Cut(self._last_name, first, end))
            return self._last_name

    def finish(self) -> None:
        """The stream has ended, so the ordered clips end here."""
        with self._lock:
            while self._cuts:
                self._hand_over()
            self._stretches.clear()
            self._open, self._size_bytes = None, 0

    def _hand_over(self) -> None:
        cut = self._cuts.popleft()
        start = next(place for place, stretch in enumerate(self._stretches) if stretch is cut.first)
        wanted = list(self._stretches)[start:]
        self._on_cut(cut.name, [replace(each, pieces=each.pieces[:]) for each in wanted if each.format is not None])

    def _forget(self, before: float) -> None:
        stretches = self._stretches
        while stretches:
            needed = any(cut.first is stretches[0] for cut in self._cuts)
            spare = len(stretches) > 1 and (stretches[1].pieces[0].time <= before or self._size_bytes > MOST_BYTES // 2)
            if self._size_bytes <= MOST_BYTES and (needed or not spare):
                return
            if needed:
                self._hand_over()
            else:
                self._size_bytes -= stretches.popleft().size_bytes
        self._open = None
