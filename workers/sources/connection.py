"""One connection to a camera, read by a thread of its own.

That thread only receives packets. So their arrival times stay true while analysis is busy, and whoever wants to
stop never has to wait for the network.
"""

from __future__ import annotations

import queue
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from watchline.workers.sources.address import Address
from watchline.workers.sources.decoding import CLOSED, SILENT, has_flag, is_refusal, open_video, reason
from watchline.workers.sources.file import nominal_fps

_MOST_WAITING_PACKETS = 256
_LONGEST_PAUSE_SECONDS = 2.0


class Disconnected(Exception):
    """The message says why, and holds no secret."""

    def __init__(self, message: str, refused: bool = False) -> None:
        super().__init__(message)
        self.refused = refused


@dataclass(slots=True)
class Arrival:
    packet: av.Packet[VideoStream]
    monotonic: float
    lost_before: int
    """Packets that found the queue full since the one before."""


class Connection:
    """Starts connecting at once, and must be closed. A recording is played in real time."""

    is_recording = False
    """Whether the source has an end, at which it should simply start again."""
    has_stamps = True

    def __init__(self, address: Address, silence_seconds: float) -> None:
        self._address = address
        self._silence_seconds = silence_seconds
        self._queue: queue.SimpleQueue[Arrival | Disconnected | None] = queue.SimpleQueue()
        self._closed = threading.Event()
        self._finished_reading = False
        self._thread = threading.Thread(target=self._run, name="receiver", daemon=True)
        self._thread.start()

    def arrivals(self) -> Iterator[Arrival]:
        """Packets until a recording ends or `interrupt` is called. Any other end raises Disconnected."""
        while True:
            try:
                item = self._queue.get(timeout=self._silence_seconds)
            except queue.Empty:
                raise Disconnected(SILENT) from None
            if item is None:
                return
            if isinstance(item, Disconnected):
                raise item
            yield item

    def interrupt(self) -> None:
        """End `arrivals`, from any thread."""
        self._queue.put(None)

    def close(self) -> None:
        """Call it from the thread that decodes, which must not touch the stream afterwards."""
        self._closed.set()
        # A receiver that is stuck on a silent camera ends by its own timeout.
        self._thread.join(1.0 if self._finished_reading else 0.2)

    def _run(self) -> None:
        container, ending = None, None
        try:
            timeout = None if self._address.kind == "file" else self._silence_seconds
            container, stream = open_video(self._address, timeout)
            self._receive(container, stream)
            if not self.is_recording:
                ending = Disconnected(CLOSED)
        except Exception as error:
            unreadable = self._address.kind == "file" and isinstance(error, av.FFmpegError)
            is_page = self._address.kind == "http" and container is None and isinstance(error, av.InvalidDataError)
            cause = "not a readable video file" if unreadable else reason(error, container is not None)
            ending = Disconnected(cause, is_page or is_refusal(error))
        self._finished_reading = True
        self._queue.put(ending)
        if container is not None:
            self._closed.wait()
            container.close()

    def _receive(self, container: InputContainer, stream: VideoStream) -> None:
        layout, kind = container.format, self._address.kind
        # FFmpeg invents 25 stamps a second for formats that have none.
        self.has_stamps = not (has_flag(container, av.format.Flags.no_timestamps) or layout.name.endswith("_pipe"))
        self.is_recording = kind == "file" or (kind == "http" and self.has_stamps and bool(container.duration))
        packets: Iterator[av.Packet[VideoStream]] = (packet for packet in container.demux(stream) if packet.size)
        if self.is_recording or layout.name == "hls":
            packets = self._in_real_time(packets, stream)
        lost = 0
        for packet in packets:
            if self._closed.is_set():
                return
            if self._queue.qsize() < _MOST_WAITING_PACKETS:
                self._queue.put(Arrival(packet, time.monotonic(), lost))
                lost = 0
            else:
                lost += 1

    def _in_real_time(
        self, packets: Iterator[av.Packet[VideoStream]], stream: VideoStream
    ) -> Iterator[av.Packet[VideoStream]]:
        usual_step, tick_seconds = 1 / nominal_fps(stream), float(stream.time_base or 0)
        due, previous = time.monotonic(), None
        for packet in packets:
            step = 0.0 if packet.dts is None or previous is None else (packet.dts - previous) * tick_seconds
            previous = packet.dts
            now = time.monotonic()
            due = max(due + min(step if step > 0 else usual_step, _LONGEST_PAUSE_SECONDS), now - _LONGEST_PAUSE_SECONDS)
            self._closed.wait(due - now)
            yield packet
