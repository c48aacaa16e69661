"""What a fixed camera's scene looks like when nothing is in it, and what differs from that now."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from watchline.vision.frame import Frame, Pixels


@dataclass(frozen=True, slots=True)
class Foreground:
    """What differs from the background in one frame. The arrays are valid until the next frame."""

    mask: Pixels
    """255 for foreground and 0 elsewhere, at the frame's size."""
    cells: Pixels
    """The share of foreground in each block of 4x4 pixels, from 0 to 255."""
    blobs: NDArray[np.float32]
    """Rows of left, top, width, height, area in pixels and solidity from 0 to 1, largest first."""
    disturbed: bool
    """The whole picture changed, so there are no blobs."""


class Background:
    def __init__(self, size: tuple[int, int]) -> None:
        self.size = size
        self._mean: NDArray[np.float32] | None = None

    def apply(self, frame: Frame, hold: NDArray[np.float32] | None = None) -> Foreground:
        if self._mean is None:
            self._mean = frame.y.astype(np.float32)
        self._frame = frame
        differs = cv2.absdiff(frame.y, cv2.convertScaleAbs(self._mean)) > 25
        mask = np.asarray(cv2.medianBlur(differs.view(np.uint8) * 255, 5), np.uint8)
        cv2.accumulateWeighted(frame.y, self._mean, 0.03)
        width, height = self.size
        cells = cv2.resize(mask, ((width + 3) // 4, (height + 3) // 4), interpolation=cv2.INTER_AREA)
        stats = cv2.connectedComponentsWithStats(mask)[2][1:]
        stats = stats[stats[:, 4] >= 24]
        stats = stats[np.argsort(-stats[:, 4])[:64]]
        blobs = np.column_stack([stats, np.ones(len(stats))]).astype(np.float32)
        return Foreground(mask, np.asarray(cells, np.uint8), blobs, False)

    def absorb(self, box: Sequence[float]) -> None:
        left, top, width, height = (max(int(value), 0) for value in box)
        if self._mean is not None:
            self._mean[top : top + height, left : left + width] = self._frame.y[top : top + height, left : left + width]

    def picture(self) -> Frame:
        assert self._mean is not None
        frame = self._frame
        return Frame(self._mean.astype(np.uint8), frame.u.copy(), frame.v.copy(), frame.time, frame.full_range)
