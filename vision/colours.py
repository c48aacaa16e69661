"""The names that people give to colours."""

from functools import cache

import cv2
import numpy as np

from watchline.kernels.looks import PALETTE_SHAPE, Palette
from watchline.vision.tracks import COLOURS

# Each hue's name, up to this angle in degrees.
_HUES = {15: "red", 42: "orange", 70: "yellow", 170: "green", 260: "blue", 300: "purple", 340: "pink", 361: "red"}


@cache
def palette(full_range: bool) -> Palette:
    y, u, v = ((np.arange(count, dtype=np.float32) + 0.5) / count for count in PALETTE_SHAPE)
    if not full_range:
        y, u, v = (y * 255 - 16) / 219, (u - 0.5) * 255 / 224 + 0.5, (v - 0.5) * 255 / 224 + 0.5
    y, u, v = np.meshgrid(y, u, v, indexing="ij")
    bgr = np.clip(cv2.cvtColor(np.stack([y, v, u], axis=-1).reshape(1, -1, 3), cv2.COLOR_YCrCb2BGR), 0, 1)
    hue, saturation, value = cv2.cvtColor(bgr, cv2.COLOR_BGR2HSV)[0].T
    pale = (saturation < 0.22) | (saturation * value < 0.1)
    reddish = (hue < 15) | (hue >= 340)
    # The first that fits names the colour.
    cases = [
        (pale & (value < 0.27), "black"),
        (pale & (value < 0.72), "grey"),
        (pale, "white"),
        ((hue >= 15) & (hue < 55) & ((value < 0.6) | (saturation < 0.4)), "brown"),
        (reddish & (saturation < 0.45) & (value > 0.7), "pink"),
        *((hue < limit, name) for limit, name in _HUES.items()),
    ]
    names = np.select([case for case, _ in cases], [COLOURS.index(name) for _, name in cases])
    return Palette(names.astype(np.uint8).reshape(PALETTE_SHAPE))
