"""Turns foreground that no model claims into detections of the class `unknown`."""

import numpy as np
from numpy.typing import NDArray

from watchline.kernels.boxes import covered
from watchline.kernels.regions import AREA, NEIGHBOUR_HEIGHT, SOLIDITY
from watchline.kernels.tracker import BLOB
from watchline.vision.background import Foreground
from watchline.vision.frame import Frame
from watchline.vision.perspective import Perspective

MIN_AREA_PX = 60
_STRONG = 0.5


class Movers:
    def __init__(self, size: tuple[int, int], people: Perspective | None) -> None:
        self._people = people and people.in_pixels(size)

    def find(
        self, frame: Frame, foreground: Foreground, pieces: NDArray[np.float32], found: NDArray[np.float32]
    ) -> NDArray[np.float32]:
        """Detections for the unclaimed `pieces` of foreground that the models' detections in `found` leave over."""
        pieces = pieces[(pieces[:, NEIGHBOUR_HEIGHT] == 0) & (pieces[:, AREA] >= MIN_AREA_PX)]
        if len(pieces):
            pieces = pieces[covered(pieces, found[found[:, 4] >= _STRONG]).sum(axis=1) < 0.5]
        movers = np.full((len(pieces), 6), BLOB, np.float32)
        movers[:, :4], movers[:, 4] = pieces[:, :4], pieces[:, SOLIDITY]
        return movers
