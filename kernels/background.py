"""The background model's arrays, and the stages that work on them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from watchline.kernels import _background

CELL_PX = 4
MOST_PIXELS = 1 << 27
"""Cells are numbered in 32 bits."""

_PICTURE_SCALE = 64


class Light(NamedTuple):
    """How a frame as a whole compares with the model, in grey levels."""

    gain: float
    offset: float
    """The frame's luma is about `gain` times the model's plus `offset`."""
    shift: float
    """The mean change of luma that those two make."""
    luma_noise: float
    chroma_noise: float
    seen_colour: float
    expected_colour: float
    """The median distance from grey of the frame and of the model."""


class Scene(_background.Scene):
    """One camera's model. For each frame call `look`, then `restart`, or else `compare`, `segment` and `learn`.

    `planes` holds views of the arrays by name: those of cells, and `picture` and `mask` of pixels.
    """

    def __init__(self, width: int, height: int) -> None:
        if width < 1 or height < 1 or width * height > MOST_PIXELS:
            raise ValueError(f"a picture has 1 to {MOST_PIXELS} pixels, not {width}x{height}")
        super().__init__(width, height)
        half = ((height + 1) // 2, (width + 1) // 2)
        self._shapes = ((height, width), half, half)

    def look(self, y: NDArray[np.uint8], u: NDArray[np.uint8], v: NDArray[np.uint8], black: float) -> Light:
        """Take the next frame's planes, which must stay unchanged until the one after, and clear the mask."""
        if (y.shape, u.shape, v.shape) != self._shapes:
            raise ValueError(f"expected planes of {self._shapes}, not {(y.shape, u.shape, v.shape)}")
        for plane in (y, u, v):
            if plane.strides[1] != 1 and plane.shape[1] > 1:
                raise ValueError("the pixels of a row must be adjacent bytes")
        return Light(*super().look(y, u, v, black))

    def hold(self, boxes: NDArray[np.float32]) -> None:
        """After `segment`: keep `learn` from taking in what has changed within rows of left, top, width, height."""
        if boxes.ndim != 2 or boxes.shape[1] != 4:
            raise ValueError(f"expected boxes of shape (n, 4), not {boxes.shape}")
        super().hold(boxes.astype(np.float32, copy=False))

    def picture(self) -> tuple[NDArray[np.uint8], NDArray[np.uint8], NDArray[np.uint8]]:
        """The Y, U and V planes of the heaviest components. Colour is known only by cell."""
        rows, columns = self._shapes[1]
        u, v = (
            _to_bytes(self.planes[name] + 128).repeat(2, axis=0).repeat(2, axis=1)[:rows, :columns]
            for name in ("mean0_u", "mean0_v")
        )
        return _to_bytes(self.planes["picture"] / np.float32(_PICTURE_SCALE)), u, v


def _to_bytes(values: NDArray[np.float32]) -> NDArray[np.uint8]:
    return np.asarray(np.clip(values + 0.5, 0, 255), np.uint8)
