"""How tall one class of object appears at each place in a camera's picture."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from watchline.kernels.boxes import Boxes

MIN_TRACKS = 3
_TRIALS = 200
_INLIER_ERROR = 0.12
_MIN_SPREAD = 0.05


@dataclass(frozen=True)
class Perspective:
    """On flat ground, height is a plane over the foot's place. All lengths are shares of the picture."""

    base: float
    across: float
    down: float
    spread: float
    """The standard deviation of real objects' log heights about the plane."""

    def in_pixels(self, size: tuple[int, int]) -> Perspective:
        return Perspective(self.base * size[1], self.across * size[1] / size[0], self.down, self.spread)

    def errors(self, boxes: Boxes) -> NDArray[np.float32]:
        """The log of each box's height over the height expected at its foot."""
        expected = self.base + self.across * (boxes[:, 0] + boxes[:, 2] / 2) + self.down * (boxes[:, 1] + boxes[:, 3])
        errors: NDArray[np.float32] = np.log(boxes[:, 3] / np.maximum(expected, boxes[:, 3] / 100))
        return errors
