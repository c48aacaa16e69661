"""Finds one class of object in the frames of one camera."""

import numpy as np
from numpy.typing import NDArray

from watchline.kernels.boxes import Boxes
from watchline.kernels.hog import Picture, Regions, Window
from watchline.kernels.regions import Planner, Sizes
from watchline.vision.model import SCALE_STEP, Model, confidence, one_each
from watchline.vision.perspective import Perspective
from watchline.vision.silhouette import with_silhouette

WEAKEST_MARGIN = -0.7
BUDGET_CELLS = 5000
"""HOG cells a frame for finding new objects. Following a track takes about 300 more."""
SMALLEST_SHARE = 0.6
"""Of the model's own height. Smaller objects show too little to be told apart, and stay `unknown`."""
TOLERANCE_SPREADS = 1.5
MISFIT_PENALTY = 0.07
MAX_MISFIT_PENALTY = 1.2
STRIDE_ASPECT = 0.41
"""A walker's outline narrows and widens with each step. Its box is never narrower than a whole stride needs."""
_UPRIGHT_ASPECT = 0.6
EXPLORE_EVERY = 4
"""Frames. The search then ignores the perspective, so that a child or someone on a stair is still found."""


class Finder:
    def __init__(self, model: Model, size: tuple[int, int], perspective: Perspective | None = None) -> None:
        self._template = with_silhouette(model).template
        self._perspective = perspective and perspective.in_pixels(size)
        self._planners = [planner(model.window, size, known) for known in (None, perspective)]
        self._frames = 0

    def find(self, picture: Picture, tracks: NDArray[np.float32], pieces: NDArray[np.float32]) -> Boxes:
        """Boxes and their confidence, near the expected `tracks` and on the unclaimed `pieces` of foreground."""
        self._frames += 1
        return self.find_in(
            picture, self._planners[self._frames % EXPLORE_EVERY > 0].plan(tracks, pieces, BUDGET_CELLS)
        )

    def find_in(self, picture: Picture, regions: Regions) -> Boxes:
        found = self._template.scan(picture, regions, WEAKEST_MARGIN)[:, :5]
        if not len(found):
            return found
        if self._perspective:
            found[:, 4] -= np.minimum(MISFIT_PENALTY * self._perspective.misfit(found), MAX_MISFIT_PENALTY)
            found = found[found[:, 4] >= WEAKEST_MARGIN]
        found = one_each(found)
        if self._template.window.aspect < _UPRIGHT_ASPECT:
            more = np.maximum(STRIDE_ASPECT * found[:, 3] - found[:, 2], 0)
            found[:, 0] -= more / 2
            found[:, 2] += more
        found[:, 4] = confidence(found[:, 4])
        return found


def planner(window: Window, size: tuple[int, int], perspective: Perspective | None) -> Planner:
    plane = (0.0, 0.0, 0.0, 0.0)
    if perspective:
        known = perspective.in_pixels(size)
        plane = (known.base, known.across, known.down, max(TOLERANCE_SPREADS * known.spread, SCALE_STEP**0.5 - 1))
    return Planner(window, Sizes(*plane, SMALLEST_SHARE * window.height_px, 1.2 * size[1], SCALE_STEP))
