"""Tracks as arrays: a motion model, assignment, confirmation, and linking across occlusions."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from watchline.kernels import _tracker
from watchline.kernels.looks import LOOK_VALUES
from watchline.kernels.movers import TRAIT_VALUES

MAX_CLASSES = 16
BLOB = -1
"""The class of a detection that is only foreground, and of a track that no model has claimed."""
REST_SECONDS = _tracker.REST
"""An object that is still for longer is resting: it may go unseen without harm, and gets a point a second."""

# The columns of `Tracks.expected`, after the box and the standard deviations of its centre's x and y.
LABEL, CONFIRMED, UNSEEN_SECONDS, STILL_SECONDS = 6, 7, 8, 9


class Step(NamedTuple):
    points: bytes
    """Records laid out as `vision.tracks.POINT`."""
    ended: list[int]
    views: list[tuple[int, tuple[float, float, float, float]]]
    """Tracks that show better in this frame than ever before, and their boxes."""
    settled: float


class Tracks:
    """At most 1,000 at a time. Without an `unknown_label`, blobs can only continue tracks that have a class."""

    def __init__(self, size: tuple[int, int], unknown_label: int | None) -> None:
        self._tracks = _tracker.Tracks(*size, -1 if unknown_label is None else unknown_label)

    def resize(self, size: tuple[int, int]) -> None:
        self._tracks.resize(*size)

    def expected(self, time: float) -> NDArray[np.float32]:
        """A row for each track, confirmed or not, as it is expected at `time`."""
        self._tracks.advance(time)
        return self._tracks.expected()

    def step(
        self,
        time: float,
        detections: NDArray[np.float32],
        looks: NDArray[np.float32] | None,
        traits: NDArray[np.float32] | None = None,
    ) -> Step:
        """`detections` has rows of left, top, width, height, score from 0 to 1, and class."""
        if detections.shape[1:] != (6,) or (looks is not None and looks.shape != (len(detections), LOOK_VALUES)):
            raise ValueError("each detection needs six values, and a look if any has one")
        if traits is not None and traits.shape != (len(detections), TRAIT_VALUES):
            raise ValueError("each detection needs traits if any has them")
        self._tracks.advance(time)
        gains = self._tracks.gains(detections, looks, traits)
        pairs = linear_sum_assignment(gains, maximize=True)
        return Step(*self._tracks.update(detections, looks, traits, gains, *pairs))

    def finish(self) -> Step:
        return Step(*self._tracks.finish())
