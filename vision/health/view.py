"""What a camera should see in one light, and how a glance compares with that.

A view is known by landmarks: small patches around its corners. People, vehicles and beams of light hide some of them.
Only a move of the camera shifts them together.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from watchline.vision.frame import Pixels
from watchline.vision.health.glance import ALIKE, SIZE, Floats, Glance, correlations, share_alike

MIN_LANDMARKS = 10
_MAX_LANDMARKS = 60
_WEAKEST_CORNER = 2e-5
_SPACING_PX = 12
_RADIUS_PX = 7
_SEARCH_PX = 10
_SAME = 0.8
"""The correlation of a landmark that is where it was, to within a pixel."""
_PLAINLY_IN_PLACE = 0.45
_MIN_IN_PLACE = 0.17
"""A share of the landmarks. It is more than a burnt-in clock holds, and less than a bus leaves."""
_MIN_SHIFTED = 0.25
_AGREEMENT_PX = 1.0
_IDENTITY = np.eye(2, 3)

Matrix = NDArray[np.float64]


@dataclass(frozen=True)
class Placement:
    """Where a view was found in a glance."""

    matrix: Matrix
    """From the view's pixels to the glance's."""
    plain: bool = False
    """So many landmarks were in place that no search was needed."""

    @cached_property
    def motion(self) -> NDArray[np.float64]:
        """The turn to the right and down as shares of the picture, the zoom as a share, and the roll in radians."""
        (a, b, _), (c, d, _) = self.matrix
        centre = np.divide(SIZE, 2)
        return np.array([*((self.matrix @ (*centre, 1) - centre) / SIZE), (a + d) / 2 - 1, (c - b) / 2])

    def undone(self, glance: Glance) -> Glance:
        """The glance, moved back to where the view is. A view that learns from it does not follow a creeping camera."""
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        levels = cv2.warpAffine(glance.levels, self.matrix, SIZE, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        return Glance(cast(Pixels, levels), glance.aspect)


_PLAINLY_THERE = Placement(_IDENTITY, plain=True)


class View:
    def __init__(self, glance: Glance, sharpness: float | None = None) -> None:
        self.glance = glance
        self._scenery = _scenery(glance.levels)
        self._places = _landmarks(glance, self._scenery)
        steps = np.arange(-_RADIUS_PX, _RADIUS_PX + 1)
        self._pixels = (self._places @ (1, SIZE[0]))[:, None] + (steps[:, None] * SIZE[0] + steps).ravel()
        self._patches = self._cut(glance.detail)
        self.sharpness = self.sharpness_of(glance) if sharpness is None else sharpness
        """What is usual in this view."""

    def __len__(self) -> int:
        return len(self._places)

    def blended(self, glance: Glance, share: float) -> View:
        mixed = cast(Pixels, cv2.addWeighted(self.glance.levels, 1 - share, glance.levels, share, 0))
        return View(Glance(mixed, glance.aspect), self.sharpness)

    def sharpness_of(self, glance: Glance) -> float:
        """The share of fine detail at the strongest landmarks, where noise adds least."""
        if not len(self):
            return 0.0
        fine, detail = (np.vecdot(patches, patches) for patches in map(self._cut, (glance.fine, glance.detail)))
        strongest = np.argsort(detail)[2 * len(self) // 3 :]
        return float(np.sqrt(np.sort(fine[strongest] / (detail[strongest] + 1e-9))[len(strongest) // 2]))

    def contrast_of(self, glance: Glance) -> float:
        """How strong the glance's detail is beside the view's. The few strongest parts may be burnt-in text."""
        seen, known = (np.quantile(np.abs(each.detail[self._scenery]), 0.75) for each in (glance, self.glance))
        return float(seen / (known + 1e-6))

    def share_left_in(self, glance: Glance) -> float:
        """How much of the picture still shows this view."""
        return share_alike(self.glance.detail * self._scenery, glance.detail)

    def layout_likeness(self, glance: Glance) -> float:
        return float(correlations(self.glance.layout.ravel(), glance.layout.ravel()))

    def find_in(self, glance: Glance) -> Placement | None:
        if np.count_nonzero(correlations(self._patches, self._cut(glance.detail)) > _SAME) >= (
            _PLAINLY_IN_PLACE * len(self)
        ):
            return _PLAINLY_THERE
        found = self._search(glance, np.zeros(2, int))
        in_place = np.abs(found - self._places).max(axis=1) <= _AGREEMENT_PX
        placement = self._agreement(found, in_place, glance.aspect)
        if placement is None and in_place.sum() >= max(_MIN_IN_PLACE * len(self), 3):
            return Placement(_IDENTITY)
        if placement is None:
            shift, _ = cv2.phaseCorrelate(self.glance.detail * self._scenery, glance.detail * self._scenery)
            placement = self._agreement(self._search(glance, np.rint(shift).astype(int)), in_place, glance.aspect)
        return placement

    def _cut(self, band: Floats) -> Floats:
        return band.take(self._pixels)

    def _search(self, glance: Glance, shift: NDArray[np.int64]) -> NDArray[np.float64]:
        """Each landmark's best place near its own plus `shift`, or NaN."""
        side, reach = 2 * _RADIUS_PX + 1, _RADIUS_PX + _SEARCH_PX
        corners = np.maximum(self._places + shift - reach, 0).tolist()
        ends = np.maximum(self._places + shift + reach + 1, 0).tolist()
        found = np.full(self._places.shape, np.nan)
        for index, ((left, top), (right, bottom)) in enumerate(zip(corners, ends, strict=True)):
            area = glance.detail[top:bottom, left:right]
            if min(area.shape) < side + 2:
                continue
            scores = cv2.matchTemplate(area, self._patches[index].reshape(side, side), cv2.TM_CCORR_NORMED)
            _, best, _, (x, y) = cv2.minMaxLoc(scores)
            if best > ALIKE and 0 < x < scores.shape[1] - 1 and 0 < y < scores.shape[0] - 1:
                across, down = _summit(*scores[y, x - 1 : x + 2].tolist()), _summit(*scores[y - 1 : y + 2, x].tolist())
                found[index] = left + x + across + _RADIUS_PX, top + y + down + _RADIUS_PX
        return found

    def _agreement(self, found: NDArray[np.float64], in_place: NDArray[np.bool_], aspect: float) -> Placement | None:
        """The turn, zoom and roll that explain many landmarks, and far more than stayed in place against it."""
        seen, enough = np.isfinite(found[:, 0]), max(_MIN_SHIFTED * len(self), 6)
        if seen.sum() < enough:
            return None
        square = np.array([1, SIZE[0] / SIZE[1] / aspect])
        matrix, agreeing = cv2.estimateAffinePartial2D(
            self._places[seen] * square, found[seen] * square, ransacReprojThreshold=_AGREEMENT_PX, maxIters=200
        )
        if matrix is None or agreeing.sum() < max(enough, 2.5 * in_place[seen][agreeing.ravel() == 0].sum()):
            return None
        return Placement(np.asarray(matrix * (*square, 1) / square[:, None], np.float64))


def _scenery(levels: Pixels) -> NDArray[np.bool_]:
    """All but privacy masks and their edges, which stay sharp and in place whatever happens to the camera."""
    unevenness = cv2.morphologyEx(levels, cv2.MORPH_GRADIENT, np.ones((11, 11), np.uint8))
    scenery = cv2.erode(unevenness, np.ones((25, 25), np.uint8)) > 0
    return scenery if scenery.mean() > 0.2 else np.ones_like(scenery)


def _landmarks(glance: Glance, scenery: NDArray[np.bool_]) -> NDArray[np.int64]:
    """Corners all over the picture, weak ones too, so that no one object holds most of them."""
    margin = _RADIUS_PX + 2
    inner, allowed = (plane[margin:-margin, margin:-margin] for plane in (glance.detail, scenery.view(np.uint8)))
    quality = _WEAKEST_CORNER / max(
        float(cv2.cornerMinEigenVal(inner, 5).max(where=allowed > 0, initial=0)), _WEAKEST_CORNER / 2
    )
    corners = cv2.goodFeaturesToTrack(inner, _MAX_LANDMARKS, quality, _SPACING_PX, mask=allowed, blockSize=5)
    return np.zeros((0, 2), np.int64) if corners is None else corners.reshape(-1, 2).astype(np.int64) + margin


def _summit(before: float, peak: float, after: float) -> float:
    """Where a parabola through three scores is highest, from the middle one."""
    return (after - before) / (2 * (2 * peak - before - after) + 1e-9)
