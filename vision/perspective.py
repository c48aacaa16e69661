"""How tall one class of object appears at each place in a camera's picture."""

from __future__ import annotations

from dataclasses import astuple, dataclass, replace

import numpy as np
from numpy.typing import NDArray

from watchline.kernels.boxes import Boxes

MIN_TRACKS = 4
_MIN_BOXES = 20
_TRIALS = 200
_INLIER_ERROR = 0.15
_MIN_INLIER_SHARE = 0.6
_MIN_SPREAD = 0.07
"""Adults differ about this much, even if the few that were seen did not."""
_ROLL_PENALTY = 0.05
"""Most cameras are level, so height changes across the picture only where the boxes insist."""


@dataclass(frozen=True)
class Perspective:
    """On flat ground an object whose foot is at (x, y) is base + across * x + down * y tall.

    Lengths are shares of the picture, except in the result of `in_pixels`.
    """

    base: float
    across: float
    down: float
    spread: float
    """The standard deviation of real objects' heights, as a share of their height."""
    seen_y: float
    down_error: float
    """The standard error of `down`. The further a foot is from `seen_y`, the less sure is its height."""

    def __post_init__(self) -> None:
        if not (np.abs(astuple(self)).max() < 1e6 and self.spread > 0):
            raise ValueError("a perspective needs finite values and a positive spread")

    def in_pixels(self, size: tuple[int, int]) -> Perspective:
        width, height = size
        return replace(self, base=self.base * height, across=self.across * height / width, seen_y=self.seen_y * height)

    def heights(self, boxes: Boxes) -> NDArray[np.float32]:
        """The height expected of an object that stands where each box does."""
        weights = np.array([self.across, self.down, self.across / 2, self.down], np.float32)
        return np.asarray(boxes[:, :4] @ weights + self.base, np.float32)

    def misfit(self, boxes: Boxes) -> NDArray[np.float32]:
        """The square of how many standard deviations each box's height is from that expected at its foot."""
        heights, feet = boxes[:, 3], boxes[:, 1] + boxes[:, 3]
        variances = (self.spread * heights) ** 2 + (self.down_error * (feet - self.seen_y)) ** 2
        return np.asarray((heights - self.heights(boxes)) ** 2 / variances, np.float32)


def fit_perspective(boxes: Boxes, tracks: NDArray[np.int64]) -> Perspective | None:
    """Fit by RANSAC, with the same weight for every track. None where the boxes are too few, or fit no plane."""
    _, index, counts = np.unique(tracks, return_inverse=True, return_counts=True)
    if len(counts) < MIN_TRACKS or len(boxes) < _MIN_BOXES:
        return None
    weights = 1 / np.sqrt(counts[index])
    weights /= weights.sum()
    heights = boxes[:, 3].astype(np.float64)
    # Divided by the height, errors are relative, and a perfect plane gives 1 for every box.
    terms = (
        np.column_stack([np.ones(len(boxes)), boxes[:, 0] + boxes[:, 2] / 2, boxes[:, 1] + heights]) / heights[:, None]
    )

    def solve(share: NDArray[np.float64]) -> NDArray[np.float64]:
        steady = np.diag([0, _ROLL_PENALTY**2, 1e-6]) / np.median(heights) ** 2
        return np.asarray(np.linalg.solve(terms.T * share @ terms + steady, terms.T @ share), np.float64)

    def agreeing(plane: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.where(np.abs(terms @ plane - 1) < _INLIER_ERROR, weights, 0)

    random = np.random.default_rng(0)
    planes = (
        solve(np.bincount(random.choice(len(boxes), 4, p=weights), minlength=len(boxes)) / 4) for _ in range(_TRIALS)
    )
    plane = max(planes, key=lambda plane: agreeing(plane).sum())
    for _ in range(3):
        share = agreeing(plane)
        if share.sum() < _MIN_INLIER_SHARE:
            return None
        plane = solve(share / share.sum())
    spread = max(1.48 * float(np.median(np.abs(terms @ plane - 1))), _MIN_SPREAD)
    feet = boxes[:, 1] + heights
    seen_y = float(np.average(feet, weights=share / heights**2))
    leverage = np.average(((feet - seen_y) / heights) ** 2, weights=share) * len(counts)
    base, across, down = plane.tolist()
    return Perspective(base, across, down, spread, seen_y, float(spread / np.sqrt(leverage + 1e-3)))
