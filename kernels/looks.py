"""What the pixels in a box are like, for telling objects apart and naming their colours.

A look has 48 values. First come six stripes from top to bottom, each with its mean luma, the luma's standard
deviation, and three times its mean U and V. Then come votes for 12 colour names in the upper half, and in the lower.
Background pixels count for a twentieth. A picture without colour gives no votes.
"""

import numpy as np
from numpy.typing import NDArray

from watchline.kernels import _looks
from watchline.kernels.boxes import Boxes

LOOK_VALUES = 48
COLOUR_NAMES = 12
PALETTE_SHAPE = (32, 64, 64)

Plane = NDArray[np.uint8]


class Palette:
    """The number of a colour name for each Y, U and V, in steps of 8, 4 and 4."""

    def __init__(self, names: NDArray[np.uint8]) -> None:
        if names.shape != PALETTE_SHAPE or names.max() >= COLOUR_NAMES:
            raise ValueError(f"a palette has the shape {PALETTE_SHAPE} and {COLOUR_NAMES} names")
        self._names = np.ascontiguousarray(names)

    def looks(self, y: Plane, u: Plane, v: Plane, mask: Plane, boxes: Boxes) -> NDArray[np.float32]:
        rows, columns = y.shape
        if not (y.size and y.shape == mask.shape and u.shape == v.shape == ((rows + 1) // 2, (columns + 1) // 2)):
            raise ValueError("the planes and the mask must be those of one picture")
        if boxes.shape[1] < 4:
            raise ValueError("a box needs four values")
        return _looks.measure(y, u, v, mask, boxes, self._names)
