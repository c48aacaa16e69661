"""A video file, read once from start to end as fast as it is asked for."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Self, cast

import av
from av.video.frame import VideoFrame
from av.video.stream import VideoStream

from watchline.vision.errors import InputError
from watchline.workers.sources.address import Address, redact, require_file
from watchline.workers.sources.clocks import FileClock
from watchline.workers.sources.decoding import Decoder, has_flag, open_video
from watchline.workers.sources.picture import Converter, Orientation, Picture


def nominal_fps(stream: VideoStream) -> float:
    """The rate that a stream states, or the usual one if it states none that is credible."""
    rates = (stream.guessed_rate, stream.average_rate)
    return next((float(rate) for rate in rates if rate and rate <= 480), 25.0)


class VideoFile:
    """Use it in a `with` block. A file without one sound picture raises InputError at once."""

    size: tuple[int, int]
    """Width and height of the first upright frame."""
    fps: float
    frame_count: int | None
    """As the file states it, so good for a progress bar only."""
    frames_read: int
    """So far, with the damaged ones."""
    damaged: int
    cut_short: bool
    """Whether reading ended at a fault in the file, or well before the end that the file states."""

    def __init__(self, path: str | Path) -> None:
        shown = redact(str(path))
        require_file(Path(path), shown)
        try:
            self._container, self._stream = open_video(Address("file", str(path)))
        except InputError as error:
            raise InputError(f"{shown}: {error}") from None
        except av.FFmpegError as error:
            cause = error.strerror if isinstance(error, OSError) else "not a video file, or a damaged one"
            raise InputError(f"{shown}: {cause}") from None

        self.fps = nominal_fps(self._stream)
        seconds = (self._container.duration or 0) / av.time_base
        self.frame_count = self._stream.frames or round(seconds * self.fps) or None
        self.frames_read = self.damaged = 0
        self.cut_short = False
        # AVI stores no presentation times, and those that FFmpeg guesses for it come out of order.
        self._stamped_in_decoding_order = self._container.format.name == "avi"
        self._tick_seconds = float(self._stream.time_base or 0)
        self._decoded = self._decode()
        self._ahead: deque[tuple[int, VideoFrame]] = deque()
        if (first := self._peek()) is None:
            self.close()
            raise InputError(f"{shown}: none of its pictures can be decoded")
        self._convert = Converter(Orientation.of(first))
        self.size = self._convert(first, 0.0).size

    def pictures(self) -> Iterator[Picture]:
        """Every sound picture, with rising times from 0."""
        clock = FileClock(self.fps, gaps_are_real=not has_flag(self._container, av.format.Flags.ts_discont))
        previous = 0
        while entry := self._ahead.popleft() if self._ahead else next(self._decoded, None):
            number, decoded = entry
            for _ in range(number - previous - 1):
                clock.tick(None, self._next_stamp)
            previous = number
            time = clock.tick(self._stamp(decoded), self._next_stamp)
            yield Picture(time, number, partial(self._convert, decoded, time))

    def close(self) -> None:
        self._container.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _decode(self) -> Iterator[tuple[int, VideoFrame]]:
        decoder = Decoder(self._stream.codec_context)
        for packet in self._packets():
            for decoded in decoder.decode(packet):
                self.frames_read += 1
                if decoded is None:
                    self.damaged += 1
                else:
                    yield self.frames_read, decoded

    def _packets(self) -> Iterator[av.Packet[VideoStream]]:
        count = last_ticks = 0
        try:
            for packet in self._container.demux(self._stream):
                # An empty packet, which some files hold for a repeated picture, would end the decoding.
                if packet.size:
                    count, last_ticks = count + 1, (packet.pts or last_ticks) + (packet.duration or 0)
                    yield packet
            self.cut_short = self._states_more(count, last_ticks * self._tick_seconds)
        except av.FFmpegError:
            self.cut_short = True
        yield cast("av.Packet[VideoStream]", av.Packet())

    def _states_more(self, count: int, seconds: float) -> bool:
        name = self._container.format.name
        if "matroska" in name:
            # Only the whole file states a length, and its sound may go on a little longer.
            return seconds < 0.95 * (self._container.duration or 0) / av.time_base - 2
        return "mp4" in name and count < self._stream.frames - 1

    def _peek(self) -> VideoFrame | None:
        if not self._ahead and (entry := next(self._decoded, None)):
            self._ahead.append(entry)
        return self._ahead[0][1] if self._ahead else None

    def _next_stamp(self) -> float | None:
        following = self._peek()
        return None if following is None else self._stamp(following)

    def _stamp(self, decoded: VideoFrame) -> float | None:
        ticks = decoded.dts if self._stamped_in_decoding_order else decoded.pts
        return None if ticks is None else ticks * self._tick_seconds
