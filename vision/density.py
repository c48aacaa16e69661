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
FEATURES = 168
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
"""A cell also sees this far below itself, so that a body counts towards its head."""
_OUTLINE_GAIN = 3
_DIRECTIONS, _UNSIGNED = slice(0, 24), slice(16, CHANNELS)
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
        """For each cell of a reduced picture. All are 0 where it shows the empty scene."""
        luma = cast(Pixels, cv2.convertScaleAbs(luma, alpha=_gain(luma, self.luma)))
        difference = cv2.LUT(luma, _LOGARITHM) - self._logarithm
        excess = np.maximum(np.abs(difference) - _NOISE_PERCENT, 0)
        mask = cv2.convertScaleAbs(excess, alpha=255 / (_FULL_PERCENT - _NOISE_PERCENT))
        cells = _cells(Picture(luma, cast(Pixels, mask)))
        share = cells @ _FOREGROUND_SHARE
        brighter = cv2.resize(
            np.clip(2 * difference / _FULL_PERCENT, 0, 1), (COLUMNS, ROWS), interpolation=cv2.INTER_AREA
        )
        changed, new = (cells - self._cells)[..., : FOREGROUND.start], cells * share
        # Where the foreground begins and ends down a column, there are heads and feet, however people overlap sideways.
        steps = _OUTLINE_GAIN * np.diff(share, axis=0, prepend=np.float32(0), append=np.float32(0))
        parts = (
            changed,
            np.maximum(changed, 0) * share,
            new,
            new[..., _UNSIGNED] * brighter[..., None],
            np.pad(new[_BODY_ROWS:, :, _UNSIGNED], ((0, _BODY_ROWS), (0, 0), (0, 0))),
            cells[..., _DIRECTIONS] * np.maximum(steps[:-1], 0),
            cells[..., _DIRECTIONS] * np.maximum(-steps[1:], 0),
        )
        return np.concatenate(parts, axis=2, dtype=np.float32)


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


def _gain(luma: Pixels, empty: Pixels) -> float:
    """Undoes a change of exposure, by the commonest ratio. The median would be the crowd's once it fills the view."""
    ranked = np.sort(np.log((empty[::6, ::6] + np.float32(1)) / (luma[::6, ::6] + np.float32(1))), axis=None)
    span = len(ranked) // 3
    start = (ranked[span:] - ranked[:-span]).argmin()
    return float(np.exp(ranked[start : start + span].mean()))
