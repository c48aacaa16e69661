"""Writes pictures to a video file, each at its own time."""

from fractions import Fraction
from pathlib import Path
from typing import Literal

import av
from av.video.reformatter import ColorRange

from watchline.vision.errors import InputError
from watchline.vision.frame import Pixels

Purpose = Literal["masks", "viewing"]

_SUFFIXES = {"masks": (".mkv",), "viewing": (".mp4", ".mkv", ".mov")}
_TICK = Fraction(1, 1000)


def check_suffix(path: Path, purpose: Purpose) -> None:
    if path.suffix.lower() not in _SUFFIXES[purpose]:
        raise InputError(f"{path}: the name must end in {' or '.join(_SUFFIXES[purpose])}")


class VideoWriter:
    """Masks are grey pictures, kept without loss. For viewing, BGR pictures become H.264 that browsers play."""

    def __init__(self, path: Path, purpose: Purpose, size: tuple[int, int], fps: float) -> None:
        self._container = av.open(f"file:{path}", "w", container_options={"movflags": "+faststart"})
        rate = Fraction(fps).limit_denominator(1001)
        if purpose == "masks":
            self._stream = self._container.add_stream("ffv1", rate)
            self._stream.pix_fmt, self._stream.codec_context.color_range = "gray", ColorRange.JPEG
        else:
            self._stream = self._container.add_stream("h264", rate, {"preset": "veryfast"})
            self._stream.pix_fmt, size = "yuv420p", (size[0] + size[0] % 2, size[1] + size[1] % 2)
        self._stream.width, self._stream.height = size
        self._stream.codec_context.time_base = _TICK
        self._last_tick = -1

    def write(self, picture: Pixels, time: float) -> None:
        frame = av.VideoFrame.from_ndarray(picture, "gray" if picture.ndim == 2 else "bgr24")
        frame.pts = self._last_tick = max(round(time / _TICK), self._last_tick + 1)
        frame.time_base = _TICK
        self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        with self._container:
            self._container.mux(self._stream.encode())
