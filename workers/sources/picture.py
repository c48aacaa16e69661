"""Turns decoded pictures into frames, and only those that someone asks for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np
from av.video.frame import VideoFrame
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange, VideoReformatter

from watchline.vision.frame import Frame, Pixels

_USED_AS_THEY_ARE = ("yuv420p", "yuvj420p")


@dataclass(slots=True)
class Picture:
    """A decoded picture that has cost nothing else yet."""

    time: float
    number: int
    """From 1. Pictures that were damaged or dropped leave gaps."""
    frame: Callable[[], Frame]
    """Makes the upright frame."""


@dataclass(frozen=True, slots=True)
class Orientation:
    """What makes a stream's pictures upright."""

    transposed: bool = False
    flip_code: int | None = None
    """OpenCV's, for after the transposing."""

    @classmethod
    def of(cls, picture: VideoFrame) -> "Orientation":
        matrix = picture.side_data.get("DISPLAYMATRIX")
        # The matrix shows the stored pixel (x, y) at (ax + cy, bx + dy).
        a, b, _, c, d = (1, 0, 0, 0, 1) if matrix is None else np.frombuffer(matrix, np.int32)[:5].tolist()
        transposed = abs(b) > abs(a)
        mirrored, upside_down = (c < 0, b < 0) if transposed else (a < 0, d < 0)
        return cls(transposed, {(True, True): -1, (True, False): 1, (False, True): 0}.get((mirrored, upside_down)))

    def undo(self, plane: Pixels) -> Pixels:
        turned = cv2.transpose(plane) if self.transposed else plane
        return cast(Pixels, turned if self.flip_code is None else cv2.flip(turned, self.flip_code))


UPRIGHT = Orientation()


class Converter:
    """Converts the pictures of one stream."""

    def __init__(self, orientation: Orientation) -> None:
        self.orientation = orientation
        self._reformatter = VideoReformatter()
        self._turned = orientation != UPRIGHT

    def __call__(self, decoded: VideoFrame, time: float) -> Frame:
        name = decoded.format.name
        stated = decoded.color_range
        full_range = stated == ColorRange.JPEG or (not stated and name.startswith(("yuvj", "gray")))
        interlaced = decoded.interlaced_frame and decoded.height >= 4
        if name not in _USED_AS_THEY_ARE:
            full_range = full_range or decoded.format.is_rgb or decoded.format.has_palette
            levels = ColorRange.JPEG if full_range else ColorRange.MPEG
            decoded = self._reformatter.reformat(
                decoded, format="yuv420p", src_color_range=levels, dst_color_range=levels, threads=1
            )
        y, u, v = map(_view, decoded.planes)
        if interlaced:
            y, u, v = map(_one_field, (y, u, v))
        if self._turned:
            y, u, v = map(self.orientation.undo, (y, u, v))
        return Frame(y, u, v, time, full_range)


def _view(plane: VideoPlane) -> Pixels:
    stride = plane.line_size
    rows: Pixels = np.ndarray((plane.height, plane.width), np.uint8, cast(bytes, plane), 0, (abs(stride), 1))
    return rows if stride > 0 else rows[::-1].copy()


def _one_field(plane: Pixels) -> Pixels:
    """The two fields show different moments, and the comb between them would swamp a mover's gradients."""
    return cast(Pixels, cv2.resize(plane[::2], (plane.shape[1], plane.shape[0])))
