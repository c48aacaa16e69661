"""Counts a crowd without telling its people apart: each HOG cell adds a share of a person.

After Lempitsky and Zisserman (2010): the density is linear in each cell's features, so the count of any area is linear
in their sum. The features compare the picture with the empty scene, which therefore counts 0.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from watchline.kernels.hog import CELL_SAMPLES, CHANNELS, FOREGROUND, MAX_VALUE, Picture, Window
from watchline.vision import archive
from watchline.vision.frame import Pixels
from watchline.vision.perspective import Perspective

ROWS, COLUMNS = 60, 80
SIZE = COLUMNS * CELL_SAMPLES, ROWS * CELL_SAMPLES
"""Every picture is brought to this size, so a model survives a change of resolution."""
LEVELS = 5
"""Each has its own weights, and a row blends the nearest two. That stands in for perspective."""
FEATURES = FOREGROUND.start + CHANNELS + CHANNELS // 2
HEAD_HEIGHT = 0.92
"""Of the person's."""

Floats = NDArray[np.float32]

LEVEL_SHARES = np.maximum(1 - np.abs(np.linspace(0, LEVELS - 1, ROWS, dtype=np.float32)[:, None] - range(LEVELS)), 0)

_HALF = Window(ROWS, COLUMNS // 2, ROWS, 1)
_HALVES = np.array([[SIZE[0] * share, SIZE[1] / 2, SIZE[1]] for share in (0.25, 0.75)], np.float32)
_LOGARITHM = 100 * np.log(np.arange(256, dtype=np.float32) + 30)
_NOISE_PERCENT, _FULL_PERCENT = 4, 36
"""Between these differences of brightness, a pixel goes from scene to foreground."""
_BODY_ROWS = 4
_FOREGROUND_SHARE = np.zeros((CHANNELS, 1), np.float32)
_FOREGROUND_SHARE[FOREGROUND] = 1 / (4 * MAX_VALUE)


def reduced(luma: Pixels) -> Pixels:
    return cast(Pixels, cv2.resize(luma, SIZE, interpolation=cv2.INTER_AREA))


class EmptyScene:
    def __init__(self, luma: Pixels) -> None:
        """`luma` is `reduced`."""
        self.luma = luma
        self._logarithm = cv2.LUT(luma, _LOGARITHM)
        self._cells = _cells(Picture(luma))

    def features(self, luma: Pixels) -> Floats:
        """For each cell of a reduced picture: how it has changed, what is new in it, and what is new below it."""
        difference = cv2.LUT(luma, _LOGARITHM) - self._logarithm
        difference -= _exposure(difference)
        excess = np.maximum(np.abs(difference) - _NOISE_PERCENT, 0)
        cells = _cells(
            Picture(luma, cast(Pixels, cv2.convertScaleAbs(excess, alpha=255 / (_FULL_PERCENT - _NOISE_PERCENT))))
        )
        new = cells * (cells @ _FOREGROUND_SHARE)
        below = np.pad(new[_BODY_ROWS:, :, CHANNELS // 2 :], ((0, _BODY_ROWS), (0, 0), (0, 0)))
        return np.dstack([(cells - self._cells)[..., : FOREGROUND.start], new, below])


@dataclass(frozen=True)
class Crowd:
    density: Floats
    """People in each cell, by where their heads are. Single cells are noisy, and may be negative."""

    def count(self, zone: Sequence[Sequence[float]] | None = None, people: Perspective | None = None) -> float:
        """The people in the picture, or with their heads in a polygon of shares of it.

        Given the people's perspective, the polygon is one on the ground, as in a rule.
        """
        if zone is None:
            return max(float(self.density.sum()), 0.0)
        corners = np.array(zone, np.float32)
        if people:
            y = corners[:, 1]
            lifted = y - HEAD_HEIGHT * np.maximum(people.heights(np.pad(corners, ((0, 0), (0, 2)))), 0)
            # Those who stand below the picture's edge are seen too.
            corners[:, 1] = np.where(y < 1, lifted, y)
        inside = np.zeros(SIZE[::-1], np.uint8)
        cv2.fillPoly(inside, [np.rint(corners * SIZE - 0.5).astype(np.int32)], 255)
        shares = cv2.resize(inside, (COLUMNS, ROWS), interpolation=cv2.INTER_AREA) / 255
        return max(float(np.vdot(shares, self.density)), 0.0)


class Density:
    def __init__(self, empty: EmptyScene, weights: Floats, light: str) -> None:
        if weights.shape != (LEVELS, FEATURES) or not np.isfinite(weights).all():
            raise ValueError("a density model needs a finite weight for each level and feature")
        self.empty, self.weights = empty, weights
        self.light = light
        """Day or night: the one in which it was learned, and in which alone its counts hold."""
        self._row_weights = (LEVEL_SHARES @ weights).astype(np.float32)[..., None]

    def crowd(self, luma: Pixels) -> Crowd:
        return Crowd((self.empty.features(reduced(luma)) @ self._row_weights)[..., 0])

    def header(self) -> archive.Header:
        return {"light": self.light}

    def arrays(self, prefix: str = "") -> archive.Arrays:
        return {f"{prefix}empty": self.empty.luma, f"{prefix}weights": self.weights}

    @classmethod
    def from_parts(cls, header: archive.Header, arrays: archive.Arrays, prefix: str = "") -> Density:
        empty = EmptyScene(arrays[f"{prefix}empty"].astype(np.uint8).reshape(SIZE[::-1]))
        return cls(empty, arrays[f"{prefix}weights"].astype(np.float32), str(header["light"]))


def _cells(picture: Picture) -> Floats:
    return np.concatenate(list(picture.describe(_HALF, _HALVES)), axis=1, dtype=np.float32)


def _exposure(difference: Floats) -> float:
    """The commonest difference. The median would be that of the crowd, once it fills half the picture."""
    ranked = np.sort(difference[::6, ::6], axis=None)
    span = len(ranked) // 4
    return float(ranked[(ranked[span:] - ranked[:-span]).argmin() + span // 2])
