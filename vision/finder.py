"""Finds one class of object in the frames of one camera."""

import numpy as np
from numpy.typing import NDArray

from watchline.kernels.boxes import Boxes
from watchline.kernels.hog import Picture
from watchline.kernels.regions import Planner, Sizes
from watchline.vision.model import SCALE_STEP, Model, one_each
from watchline.vision.perspective import Perspective
from watchline.vision.silhouette import with_silhouette

WEAKEST_MARGIN = -0.7
BUDGET_CELLS = 5000
"""HOG cells a frame for finding new objects. Following a track takes about 300 more."""
SMALLEST_SHARE = 0.6
"""Of the model's own height. Smaller objects show too little to be told apart, and stay `unknown`."""
SIZE_PENALTY = 0.1
TOLERANCE_SPREADS = 1.5


class Finder:
    def __init__(self, model: Model, size: tuple[int, int], perspective: Perspective | None = None) -> None:
        self._model = with_silhouette(model)
        self._perspective = perspective and perspective.in_pixels(size)
        plane = (0.0, 0.0, 0.0, 0.0)
        if known := self._perspective:
            plane = (known.base, known.across, known.down, max(TOLERANCE_SPREADS * known.spread, SCALE_STEP**0.5 - 1))
        self._smallest_px = SMALLEST_SHARE * model.height_px
        self._planner = Planner(model.window, Sizes(*plane, self._smallest_px, 1.2 * size[1], SCALE_STEP))

    def find(self, picture: Picture, tracks: NDArray[np.float32], pieces: NDArray[np.float32]) -> Boxes:
        """Boxes and their margins, near the expected `tracks` and on the unclaimed `pieces` of foreground."""
        found = self._model.template.scan(picture, self._planner.plan(tracks, pieces, BUDGET_CELLS), WEAKEST_MARGIN)
        if self._perspective:
            found[:, 4] -= SIZE_PENALTY * np.square(self._perspective.errors(found) / self._perspective.spread)
        return one_each(found[found[:, 4] >= WEAKEST_MARGIN])
