"""Where the detector should look in one frame: around tracks, and on foreground that no track explains."""

from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import NDArray

from watchline.kernels import _regions
from watchline.kernels.boxes import Boxes
from watchline.kernels.hog import Regions, Window

AREA, SOLIDITY, NEIGHBOUR_HEIGHT = 4, 5, 6
"""The columns of a piece, after its box."""


@dataclass(frozen=True)
class Sizes:
    """The object heights worth a search, in pixels."""

    base: float
    across: float
    down: float
    """An object whose foot is at (x, y) is base + across * x + down * y tall."""
    tolerance: float
    """How much taller or shorter it may be, as a share. With 0, only the foreground's own size bounds the search."""
    smallest: float
    largest: float
    step: float


def unclaimed(cells: NDArray[np.uint8], blobs: NDArray[np.float32], claims: Boxes) -> NDArray[np.float32]:
    """What is left of the background model's blobs once the boxes in `claims` are cut out: at most 256 pieces.

    A piece has its box, its area, its blob's solidity, and the height of the tallest claim that it touches, or 0.
    `cells` is the share of foreground in each block of 4 x 4 pixels.
    """
    if blobs.shape[1:] != (6,) or claims.shape[1] < 4:
        raise ValueError("a blob needs six values, and a claim four")
    return _regions.unclaimed(cells.copy(), blobs, np.ascontiguousarray(claims))


def foreground_shares(cells: NDArray[np.uint8], boxes: Boxes) -> NDArray[np.float32]:
    """How much of each box is foreground, from 0 to 1. What lies outside the picture is left out."""
    if boxes.shape[1] < 4:
        raise ValueError("a box needs four values")
    return _regions.shares(cells, np.ascontiguousarray(boxes))


class Planner:
    def __init__(self, window: Window, sizes: Sizes) -> None:
        if not (sizes.smallest > 0 and sizes.step > 1 and sizes.tolerance >= 0):
            raise ValueError("heights must start above 0 and grow")
        self._planner = _regions.Planner(astuple(window), astuple(sizes))

    def plan(self, tracks: NDArray[np.float32], pieces: NDArray[np.float32], budget_cells: float) -> Regions:
        """A region for each track, then regions on the pieces.

        A track is its expected box and the standard deviations of its centre. Where the pieces need more HOG cells
        than the budget, the dearest scales take turns from call to call.
        """
        if tracks.shape[1] < 6 or pieces.shape[1:] != (7,):
            raise ValueError("a track needs six values, and a piece seven")
        return self._planner.plan(tracks, pieces, budget_cells)
