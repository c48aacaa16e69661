"""A small grey picture of the whole view, in which changes of light count for little."""

from __future__ import annotations

from functools import cached_property
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from watchline.vision.frame import Frame, Pixels

SIZE = (160, 120)
"""The same for every camera, so that a change of resolution changes nothing."""

ALIKE = 0.55
"""The correlation at which two patches of a band show the same thing."""

Floats = NDArray[np.float32]

# In logarithms a change of light is an offset, which the bands drop. The added levels keep noise in the dark small.
_LOGARITHM = np.log(np.arange(256, dtype=np.float32) + 20)
_TO_FULL_RANGE = np.clip(np.rint((np.arange(256) - 16) * 255 / 219), 0, 255).astype(np.uint8)


class Glance:
    def __init__(self, levels: Pixels, aspect: float) -> None:
        self.levels = levels
        """Grey levels from 0 to 255."""
        self.aspect = aspect
        """The camera's width over its height."""

    @classmethod
    def at(cls, frame: Frame) -> Glance:
        double = cv2.resize(frame.y, (2 * SIZE[0], 2 * SIZE[1]))
        levels = cv2.resize(double, SIZE, interpolation=cv2.INTER_AREA)
        levels = levels if frame.full_range else cv2.LUT(levels, _TO_FULL_RANGE)
        return cls(cast(Pixels, levels), frame.size[0] / frame.size[1])

    def level(self, share: float) -> int:
        """The grey level that this share of the picture does not exceed."""
        return int(np.searchsorted(self._darker, share * self._darker[-1]))

    @cached_property
    def fine(self) -> Floats:
        """The band of detail that is first lost with the focus."""
        sharp, soft, _ = self._blurs
        return sharp - soft

    @cached_property
    def detail(self) -> Floats:
        """Edges and texture, without the light that falls on them."""
        sharp, _, blurred = self._blurs
        return sharp - blurred

    @cached_property
    def layout(self) -> Floats:
        """The large shapes, which survive a loss of focus."""
        small = cv2.resize(self._blurs[2], (SIZE[0] // 4, SIZE[1] // 4), interpolation=cv2.INTER_AREA)
        return cast(Floats, cv2.blur(small, (3, 3)) - cv2.blur(small, (11, 11)))

    @cached_property
    def _darker(self) -> Floats:
        return np.cumsum(cv2.calcHist([self.levels[::2]], [0], None, [256], [0, 256]), dtype=np.float32)

    @cached_property
    def _blurs(self) -> tuple[Floats, Floats, Floats]:
        sharp = cv2.GaussianBlur(cv2.LUT(self.levels, _LOGARITHM), (3, 3), 0.6)
        soft = cv2.GaussianBlur(sharp, (3, 3), 0)
        return cast(Floats, sharp), cast(Floats, soft), cast(Floats, cv2.blur(soft, (7, 7)))


def correlations(first: Floats, second: Floats) -> Floats:
    """Of each row of one with the same row of the other. Bands have a mean near 0, so none is subtracted."""
    return cast(Floats, np.vecdot(first, second) / np.sqrt(np.vecdot(first, first) * np.vecdot(second, second) + 1e-12))


def share_alike(first: Floats, second: Floats) -> float:
    """The share of blocks in which two glances' bands show the same."""
    blocks = (band.reshape(10, SIZE[1] // 10, 10, -1).swapaxes(1, 2).reshape(100, -1) for band in (first, second))
    return float(np.mean(correlations(*blocks) > ALIKE))
