"""Drawn crowds with known heads, in which people are larger further down."""

from dataclasses import dataclass

import cv2
import numpy as np

SIZE = (480, 360)
_GROUND = cv2.resize(np.random.default_rng(0).integers(120, 170, (18, 24), np.uint8), SIZE)


@dataclass
class Drawn:
    luma: np.ndarray
    heads: np.ndarray
    boxes: np.ndarray


def crowd(seed, people, across=(0.03, 0.97)):
    random = np.random.default_rng(seed)
    heads = random.uniform((across[0], 0.05), (across[1], 0.75), (people, 2)) * SIZE
    heights = 25 + 0.15 * heads[:, 1]
    luma = _GROUND.copy()
    for index in np.argsort(heights):
        (x, y), height = heads[index].astype(int).tolist(), heights[index]
        body = (round(0.15 * height), round(0.4 * height))
        cv2.ellipse(luma, (x, y + round(height / 2)), body, 0, 0, 360, int(random.integers(20, 90)), cv2.FILLED)
        cv2.circle(luma, (x, y), round(0.08 * height), 50, cv2.FILLED)
    boxes = np.column_stack([heads - heights[:, None] * (0.2, 0.1), 0.4 * heights, 1.03 * heights])
    noisy = np.clip(luma + random.normal(0, 2, luma.shape), 0, 255).astype(np.uint8)
    return Drawn(noisy, heads.astype(np.float32), boxes.astype(np.float32))
