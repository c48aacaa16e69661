"""A slow and a fast picture of the scene. Where the fast one holds still and differs, something has changed.

The background model cannot tell this: it is built to forget what does not move.
"""

from __future__ import annotations

from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from watchline.vision.frame import Frame, Pixels

LONGER_SIDE_PX = 384
STEP = 12.0
"""The least difference that counts: about 12% of the brightness, or 8 levels of colour."""
MEMORY_SECONDS = 15.0
STILL_SECONDS = 1.0
CREPT_SECONDS = 4.0
SPECK_SECONDS = 10.0
"""A difference that has been still for this long, and is no object, becomes part of the scene."""

Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]
Area = tuple[slice, slice]

# In logarithms a change of light is an offset. The added levels keep noise in the dark small.
_LEVELS = np.arange(256, dtype=np.float32)
_SCALES = np.dstack([100 * np.log(_LEVELS + 30), 1.5 * _LEVELS, 1.5 * _LEVELS])
_LIGHT_BLOCK_PX = 8
_LIGHT_BLOCKS = 17
_NOISES = 5


def sizes(differences: Floats) -> Floats:
    """The length of each pixel's three values."""
    return cast(Floats, cv2.sqrt(cv2.transform(differences * differences, np.ones((1, 3), np.float32))))


class Pictures:
    """All in the first frame's light, with three channels: the logarithm of the brightness, and two of colour."""

    def __init__(self, frame: Frame) -> None:
        scale = min(LONGER_SIDE_PX / max(frame.size), 1)
        self.size = max(round(frame.size[0] * scale), 1), max(round(frame.size[1] * scale), 1)
        self.frame_size = frame.size
        self.now = self._reduce(frame)
        self.fast, self.slow = self.now.copy(), self.now.copy()
        self.still_seconds, self.known_seconds = np.zeros((2, *self.size[::-1]), np.float32)
        """For how long each pixel has been as in the fast picture, and for how long in all as in the slow one."""
        self.differs = np.zeros(self.size[::-1], bool)
        self.step = STEP
        """The least difference that counts, given the noise."""
        self.since = frame.time

    def look(self, frame: Frame, seconds: float) -> None:
        self.now = self._reduce(frame)
        self.now -= self._change_of_light()
        moves = sizes(self.now - self.fast)
        self.step = max(STEP, _NOISES * float(np.median(moves[::8, ::8])) / 1.5)
        moving = moves > self.step
        cv2.accumulateWeighted(self.now, self.fast, 0.3)
        cv2.copyTo(self.now, moving.view(np.uint8), self.fast)
        self.still_seconds += seconds
        self.still_seconds *= ~moving
        differed, self.differs = self.differs, sizes(self.fast - self.slow) > self.step
        # What begins to differ without a move has crept there, as a shadow does.
        crept = self.differs & ~differed & (self.still_seconds > CREPT_SECONDS)
        self.adopt(np.s_[:, :], crept, doubt_seconds=MEMORY_SECONDS)

    def settled(self) -> Pixels:
        """1 where a difference holds still, without thin lines and small holes."""
        settled = (self.differs & (self.still_seconds >= STILL_SECONDS)).view(np.uint8)
        solid = cv2.morphologyEx(settled, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
        return cast(Pixels, cv2.morphologyEx(solid, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8)))

    def learn(self, held: Mask, seconds: float, shaded: Mask, doubt_seconds: float) -> None:
        """What changed within `shaded` may be someone's shadow, so it is adopted with doubt."""
        same = ~(self.differs | held)
        self.known_seconds += same * np.float32(seconds)
        cv2.accumulateWeighted(self.fast, self.slow, min(seconds / MEMORY_SECONDS, 1), same.view(np.uint8))
        lasting = self.differs & ~held & (self.still_seconds > SPECK_SECONDS)
        self.adopt(np.s_[:, :], lasting & shaded, doubt_seconds)
        self.adopt(np.s_[:, :], lasting & ~shaded)

    def adopt(self, area: Area, mask: Mask, doubt_seconds: float = 0.0) -> None:
        """What is there now becomes the scene. With doubt, it must stay that long before it begins to be known."""
        if mask.any():
            cv2.copyTo(self.fast[area], mask.view(np.uint8), self.slow[area])
            self.known_seconds[area][mask] = -doubt_seconds if doubt_seconds else self.still_seconds[area][mask]
            self.differs[area] &= ~mask

    def slow_luma(self) -> Pixels:
        return cast(Pixels, cv2.convertScaleAbs(np.exp(self.slow[..., 0] / 100), beta=-30))

    def _reduce(self, frame: Frame) -> Floats:
        small = frame.shrunk(2 * LONGER_SIDE_PX)
        planes = cv2.merge([cv2.resize(plane, self.size) for plane in (small.y, small.u, small.v)])
        return cast(Floats, cv2.LUT(cv2.GaussianBlur(planes, (3, 3), 0), _SCALES))

    def _change_of_light(self) -> Floats:
        """What most of each pixel's wide surroundings have changed by: exposure, a cloud or the white balance."""
        sample = np.s_[::_LIGHT_BLOCK_PX, ::_LIGHT_BLOCK_PX]
        difference = self.now[sample] - self.slow[sample]
        overall = np.median(difference.reshape(-1, 3), axis=0)
        change = np.clip(2 * (difference - overall) + 128.5, 0, 255).astype(np.uint8)
        # Mirrored, or an object at the picture's edge would be repeated until it is most of its surroundings.
        margin = _LIGHT_BLOCKS // 2
        mirrored = cv2.copyMakeBorder(change, margin, margin, margin, margin, cv2.BORDER_REFLECT)
        usual = cv2.medianBlur(mirrored, _LIGHT_BLOCKS)[margin:-margin, margin:-margin]
        return cast(Floats, cv2.resize(cv2.blur((usual.astype(np.float32) - 128) / 2 + overall, (5, 5)), self.size))
