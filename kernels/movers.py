"""Joins the pieces of foreground that no model claims into detections, and measures what every detection holds."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from watchline.kernels import _movers

TRAIT_VALUES = 9
X, Y, GIRTH, SHAPE, FILL, BULK, BLUR, GLOW, CUT = range(TRAIT_VALUES)
"""The traits of the foreground in a box.

X, Y    Its centre, in pixels.
GIRTH   The root of its area, in pixels.
SHAPE   The log of the box's height over its width.
FILL    Its share of the box.
BULK    Its area over the least that an object has at that place.
BLUR    The width of its outline in pixels, or 0 if part of it is darker than the background.
GLOW    The excess of that blur over a sharp edge's, over its own thickness. It is 1 for an empty box.
CUT     1 where the box touches the picture's edge.
"""


class LeastArea(NamedTuple):
    """Of an object, by the shape of its box, in squares of a person's height."""

    long: float
    compact: float
    upright: float


class Yardstick(NamedTuple):
    base: float
    across: float
    down: float
    """A person whose foot is at (x, y) is base + across * x + down * y pixels tall."""
    least: LeastArea
    known: bool
    """Whether that was measured on people in this view."""


class Gatherer:
    def __init__(self, yardstick: Yardstick, any_size: Iterable[int] = ()) -> None:
        """The detections of the classes in `any_size`, such as dogs or bags, pass as they are."""
        self._gatherer = _movers.Gatherer(sum(1 << label for label in set(any_size)))
        self.use(yardstick)

    def use(self, yardstick: Yardstick) -> None:
        self._gatherer.set_yardstick(*yardstick)

    def gather(
        self,
        difference: NDArray[np.int16],
        mask: NDArray[np.uint8],
        blobs: NDArray[np.float32],
        pieces: NDArray[np.float32],
        found: NDArray[np.float32],
        tracks: NDArray[np.float32],
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """All of a frame's detections, and their traits.

        `pieces` are from `regions.unclaimed`, `found` are the models' detections, and `tracks` are as expected now.
        A model's detection of only part of an unknown track is left out.
        """
        if difference.shape != mask.shape or difference.strides[0] != 2 * mask.strides[0]:
            raise ValueError("the planes need one size, and the difference and the mask one padding")
        if mask.shape[1] > 1 and (difference.strides[1], mask.strides[1]) != (2, 1):
            raise ValueError("the pixels of a row must be adjacent")
        if blobs.shape[1] != 6 or pieces.shape[1] != 7 or found.shape[1] != 6 or tracks.shape[1] != 10:
            raise ValueError("a piece needs seven values, a blob or a detection six and a track ten")
        return self._gatherer.gather(difference, mask, blobs, pieces, found, tracks)
