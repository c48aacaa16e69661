"""What a fixed camera's scene looks like when nothing is in it, and what differs from that now.

The kernel does the work on pixels. This file keeps the clock: how fast to learn, and when to start again.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from watchline.kernels.background import CELL_PX, Light, Scene
from watchline.vision.frame import Frame, Pixels

MEMORY_SECONDS = 10.0
"""How long the open background takes to follow a slow change. A younger model averages all that it has seen."""
FIRST_FRAME_SECONDS = 1.0
"""How much the first frame counts in that average."""
LEARNING_PERIOD_SECONDS = 0.5
"""Each cell learns this often, a band of rows with each frame, so that a higher frame rate costs no more learning."""
FIRST_GHOST_SECONDS = 0.2
GHOST_SECONDS = 1.0
"""How long a region must be still before it can be healed as a ghost: at the start, when they are likely, and later."""
LONGEST_STEP_SECONDS = 1.0
"""A gap in the stream teaches no more than this."""
RELIGHT_LEVELS = 1.5
"""The least change of exposure, in grey levels, that is worth a pass over the whole model."""
DISTURBED_JUMP = 0.35
DISTURBED_SHARE = 0.8
"""The picture is disturbed when that share of it changes from one frame to the next, or this share differs at all."""
DISTURBED_LEVELS = 5.0
"""It is also disturbed when the typical cell's error doubles and grows by this much: that is no longer noise."""
KNOCK_JUMP = 0.04
KNOCK_PX = 5.0
"""And when this smaller share changes because the picture has moved by more than shaking accounts for."""
FLASH_SECONDS = 0.4
"""A disturbance that ends within this time leaves the model as it was."""


@dataclass(frozen=True, slots=True)
class Foreground:
    """What differs from the background in one frame."""

    mask: Pixels
    """255 for foreground and 0 elsewhere, at the frame's size. Its rows are padded, and the next frame reuses it."""
    cells: Pixels
    """The share of foreground in each block of 4x4 pixels, from 0 to 255."""
    blobs: NDArray[np.float32]
    """The 128 largest regions, largest first: left, top, width, height, area in pixels, and solidity.

    Solidity runs from 0 to 1. It is high when the outline is an edge in the frame and none in the background.
    """
    disturbed: bool
    """The whole picture changed, as in a flash or when the camera is moved. The rest is then empty."""
    difference: NDArray[np.int16]
    """The frame's luma less the background's, laid out and reused like the mask. It is valid only in and near that."""


class Background:
    """The model of one camera at one picture size. It is useful from the second frame on."""

    def __init__(self, size: tuple[int, int]) -> None:
        self.size = size
        self._scene = Scene(*size)
        self._rows = -(-size[1] // CELL_PX)
        self._frame: Frame | None = None
        self._age_seconds = 0.0
        self._next_row = 0.0
        self._changed_share = self._noise = math.inf
        self._disturbed_seconds: float | None = None

    def apply(self, frame: Frame, hold: NDArray[np.float32] | None = None) -> Foreground:
        """Find the frame's foreground and learn from the rest.

        `hold` has rows of left, top, width and height. Foreground within them is never absorbed, however long it
        stays, though a ghost there still heals.
        """
        light = self._scene.look(frame.y, frame.u, frame.v, 0 if frame.full_range else 16)
        previous, self._frame = self._frame, frame
        if previous is None:
            self._restart()
            return self._foreground()
        seconds = min(max(frame.time - previous.time, 0.0), LONGEST_STEP_SECONDS)
        if not self._agrees(light):
            self._wait_out(seconds)
            return self._foreground(disturbed=True)
        self._disturbed_seconds = None
        self._age_seconds += seconds
        blobs = self._scene.segment(seconds, min(FIRST_GHOST_SECONDS + self._age_seconds / 20, GHOST_SECONDS))
        if hold is not None and len(hold):
            self._scene.hold(hold)
        self._learn(seconds)
        return self._foreground(blobs)

    @property
    def age_seconds(self) -> float:
        """For how long the model has learned since it last started again."""
        return self._age_seconds

    def absorb(self, box: Iterable[float]) -> None:
        """Make background of what the last frame showed within left, top, width and height."""
        if self._frame is not None:
            self._scene.absorb(*box)

    def picture(self) -> Frame:
        """A copy of the scene without its foreground."""
        if self._frame is None:
            raise ValueError("the background has seen no frame yet")
        return Frame(*self._scene.picture(), self._frame.time, self._frame.full_range)

    def _agrees(self, light: Light) -> bool:
        """Follow the exposure, compare, and tell whether the frame still shows the scene that the model knows."""
        paler, richer = sorted((light.seen_colour, light.expected_colour))
        if richer > 4 * paler + 2:  # to or from infrared
            return False
        if light.luma_noise > 2 * self._noise + DISTURBED_LEVELS:
            return False
        if light.shift > RELIGHT_LEVELS:
            if not 0.5 < light.gain < 2:
                return False
            self._scene.relight(light.gain, light.offset)
        share = self._scene.compare(light.luma_noise, light.chroma_noise)
        if share > min(self._changed_share + DISTURBED_JUMP, DISTURBED_SHARE):
            return False
        if share > self._changed_share + KNOCK_JUMP and self._displacement_px() > KNOCK_PX:
            return False
        self._changed_share, self._noise = share, light.luma_noise
        return True

    def _displacement_px(self) -> float:
        """How far the frame is shifted against the model, or 0 if no shift stands out."""
        seen, expected = (self._scene.planes[name] for name in ("seen_y", "mean0_y"))
        if min(seen.shape) < 16:
            return 0.0
        window = cv2.createHanningWindow(seen.shape[::-1], cv2.CV_32F)
        (across, down), peak = cv2.phaseCorrelate(seen.copy(), expected.copy(), window)
        cells = math.hypot(across, down)
        # Traffic on a bare road gives middling peaks too, but far off.
        if peak <= (0.3 if cells < 6 else 0.6):
            return 0.0
        # So does the edge of a beam, but undoing that shift spoils the rest of the picture.
        undone = cv2.warpAffine(seen, np.array([[1, 0, across], [0, 1, down]], np.float32), seen.shape[::-1])
        return CELL_PX * cells if np.median(abs(undone - expected)) < np.median(abs(seen - expected)) else 0.0

    def _wait_out(self, seconds: float) -> None:
        self._disturbed_seconds = 0.0 if self._disturbed_seconds is None else self._disturbed_seconds + seconds
        if self._disturbed_seconds >= FLASH_SECONDS:
            self._restart()

    def _restart(self) -> None:
        self._scene.restart()
        self._age_seconds = 0.0
        # Nothing is sudden in the next frame, or a view full of waves would start again for ever.
        self._changed_share = self._noise = math.inf
        self._disturbed_seconds = None

    def _learn(self, seconds: float) -> None:
        if seconds == 0:
            return
        period = max(seconds, min(LEARNING_PERIOD_SECONDS, self._age_seconds / 10))
        rate = min(period / min(self._age_seconds + FIRST_FRAME_SECONDS, MEMORY_SECONDS), 0.5)
        first, end = int(self._next_row), self._next_row + self._rows * seconds / period
        self._scene.learn(first, int(end) - first, rate, period)
        self._next_row = end % self._rows

    def _foreground(self, blobs: NDArray[np.float32] | None = None, disturbed: bool = False) -> Foreground:
        planes = self._scene.planes
        blobs = np.zeros((0, 6), np.float32) if blobs is None else blobs
        return Foreground(planes["mask"], planes["share"].copy(), blobs, disturbed, planes["difference"])
