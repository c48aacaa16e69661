"""Puts what a live source receives on a tape."""

import time

from av.video.codeccontext import VideoCodecContext
from av.video.frame import VideoFrame

from watchline.workers.sources.clocks import LiveClock
from watchline.workers.sources.connection import Arrival
from watchline.workers.sources.picture import Orientation
from watchline.workers.sources.tape import SIMULATED, Format, Piece, Tape

_SIMULATED_STRETCH_FRAMES = 10


class Tap:
    def __init__(self, tape: Tape) -> None:
        self._tape = tape
        self._clock = LiveClock()
        self._tick_seconds: float | None = None
        self._format: Format | None = None

    def packet(self, arrival: Arrival, has_stamps: bool) -> None:
        """Every one, also those that the analysis has no time for."""
        packet = arrival.packet
        if arrival.lost_before:
            self._tape.interrupt(same_stream=True)
        if self._tick_seconds is None:
            self._tick_seconds = float(packet.stream.time_base or 0)
        ticks = packet.pts if has_stamps else None
        utc = self._clock.tick(None, arrival.monotonic, time.time() - time.monotonic())
        piece = Piece(utc, None if ticks is None else ticks * self._tick_seconds, bytes(packet))
        self._tape.add(piece, packet.is_keyframe)

    def picture(self, decoded: VideoFrame, codec: VideoCodecContext) -> None:
        size = decoded.width, decoded.height
        if self._format is None or size != self._format.size:
            orientation = self._format.orientation if self._format else Orientation.of(decoded)
            self._format = Format(codec.name, codec.extradata or b"", size, decoded.format.name, orientation)
            self._tape.describe(self._format)

    def disconnect(self) -> None:
        self._tick_seconds = self._format = None
        self._tape.interrupt(same_stream=False)

    def simulated(self, url: str, index: int, utc: float) -> None:
        """The simulator sends no packets, but it can draw any frame again from its number."""
        if self._format is None:
            self._format = Format(SIMULATED, url.encode(), (0, 0))
            self._tape.describe(self._format)
        self._tape.add(Piece(utc, None, b"%d" % index), index % _SIMULATED_STRETCH_FRAMES == 0)
