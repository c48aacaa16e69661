"""A picture as decoders give it: three 8-bit planes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]


@dataclass(frozen=True, slots=True)
class Frame:
    """One upright YUV 4:2:0 picture.

    Rows may be padded, but the pixels of a row are adjacent. The colour planes have half the size of `y`, rounded
    up. Nothing writes to the planes: the decoder may still be using them.
    """

    y: Pixels
    u: Pixels
    v: Pixels
    time: float
    """Seconds: from the start for a file, from the Unix epoch for a camera. It rises from frame to frame."""
    full_range: bool = False
    """Whether black and white are 0 and 255, rather than 16 and 235."""

    @property
    def size(self) -> tuple[int, int]:
        """Width and height in pixels."""
        return self.y.shape[1], self.y.shape[0]

    @classmethod
    def from_bgr(cls, picture: Pixels, time: float = 0.0) -> Frame:
        """Convert an OpenCV colour picture of any size."""
        y, v, u = cv2.split(cv2.cvtColor(picture, cv2.COLOR_BGR2YCrCb))
        half = ((y.shape[1] + 1) // 2, (y.shape[0] + 1) // 2)
        u, v = (cv2.resize(plane, half, interpolation=cv2.INTER_AREA) for plane in (u, v))
        return cls(cast(Pixels, y), cast(Pixels, u), cast(Pixels, v), time, full_range=True)

    def to_bgr(self) -> Pixels:
        """Convert for people to look at. Analysis never needs it."""
        width, height = self.size
        if not (self.full_range or width % 2 or height % 2):
            stacked = np.concatenate([self.y, self.u, self.v], axis=None).reshape(-1, width)
            return cast(Pixels, cv2.cvtColor(stacked, cv2.COLOR_YUV2BGR_I420))
        planes = cv2.merge([self.y, cv2.resize(self.v, self.size), cv2.resize(self.u, self.size)])
        if not self.full_range:
            planes = cv2.transform(planes, _TO_FULL_RANGE)
        return cast(Pixels, cv2.cvtColor(planes, cv2.COLOR_YCrCb2BGR))

    def shrunk(self, max_side_px: int) -> Frame:
        """The picture made smaller by the least whole factor at which its longer side fits."""
        return self._shrunk_by(-(-max(self.size) // max_side_px))

    def narrowed(self, max_width_px: int) -> Frame:
        """Likewise, until its width fits."""
        return self._shrunk_by(-(-self.size[0] // max_width_px))

    def _shrunk_by(self, factor: int) -> Frame:
        if factor == 1:
            return self
        width, height = (max(side // factor, 1) for side in self.size)
        half = (width + 1) // 2, (height + 1) // 2
        y, u, v = _shrink(self.y, (width, height)), _shrink(self.u, half), _shrink(self.v, half)
        return Frame(y, u, v, self.time, self.full_range)

    def crop(self, left: float, top: float, width: float, height: float) -> Frame:
        """A view of the box, moved to even coordinates and cut to the picture. It holds at least one pixel."""
        columns, rows = self.size
        x0, y0 = min(max(int(left), 0), columns - 1) & ~1, min(max(int(top), 0), rows - 1) & ~1
        x1, y1 = max(int(left + width), x0 + 1), max(int(top + height), y0 + 1)
        half = np.s_[y0 // 2 : (y1 + 1) // 2, x0 // 2 : (x1 + 1) // 2]
        return Frame(self.y[y0:y1, x0:x1], self.u[half], self.v[half], self.time, self.full_range)


def _shrink(plane: Pixels, size: tuple[int, int]) -> Pixels:
    # OpenCV averages quickly only by exact halves, and its linear filter is nearly as good below a half.
    while plane.shape[1] >= 2 * size[0] and plane.shape[0] >= 2 * size[1]:
        rows, columns = plane.shape[0] // 2, plane.shape[1] // 2
        plane = cast(
            Pixels, cv2.resize(plane[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA)
        )
    return plane if plane.shape[::-1] == size else cast(Pixels, cv2.resize(plane, size))


_LUMA_GAIN, _CHROMA_GAIN = 255 / 219, 255 / 224
_TO_FULL_RANGE = np.array(
    [
        [_LUMA_GAIN, 0, 0, -16 * _LUMA_GAIN],
        [0, _CHROMA_GAIN, 0, 128 * (1 - _CHROMA_GAIN)],
        [0, 0, _CHROMA_GAIN, 128 * (1 - _CHROMA_GAIN)],
    ]
)
