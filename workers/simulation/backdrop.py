"""The empty street: houses, a road, and a paved yard with lawns, seen through a view."""

from functools import lru_cache
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from watchline.vision.frame import Frame, Pixels
from watchline.workers.simulation.view import View

LANES_Y_M = (16.8, 20.2)
PAVEMENTS_Y_M = (14.0, 23.5)
_ROAD_Y_M, _HOUSES_Y_M = (15.0, 22.0), 25.0
_WEST_M, _EAST_M, _EAVES_M = -12.0, 44.0, 7.0
_PX_PER_M = 28

Bgr = tuple[int, int, int]


def clouds(chance: np.random.Generator, shape: tuple[int, int], grain_px: float) -> NDArray[np.float32]:
    """Smooth noise of about unit spread."""
    coarse = chance.standard_normal((int(shape[0] / grain_px) + 2, int(shape[1] / grain_px) + 2), np.float32)
    return cast(NDArray[np.float32], cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC))


class _Sheet:
    """A flat surface that runs along the street, painted in metres."""

    def __init__(self, depth_m: float, colour: Bgr) -> None:
        self.pixels = np.empty((int(depth_m * _PX_PER_M), int((_EAST_M - _WEST_M) * _PX_PER_M), 3), np.uint8)
        self.patch(_WEST_M, 0, _EAST_M, depth_m, colour)

    def patch(self, x0: float, y0: float, x1: float, y1: float, colour: Bgr, light: float = 1.0) -> None:
        start = round((x0 - _WEST_M) * _PX_PER_M), round(y0 * _PX_PER_M)
        stop = round((x1 - _WEST_M) * _PX_PER_M) - 1, round(y1 * _PX_PER_M) - 1
        cv2.rectangle(self.pixels, start, stop, [channel * light for channel in colour], cv2.FILLED)

    def weather(self, chance: np.random.Generator) -> None:
        shape = self.pixels.shape[:2]
        wear = 1 + sum(depth * clouds(chance, shape, grain) for grain, depth in ((70, 0.035), (12, 0.025), (2, 0.04)))
        self.pixels = cast(Pixels, cv2.multiply(self.pixels, cv2.merge([np.asarray(wear)] * 3), dtype=cv2.CV_8U))

    def project(self, to_pixels: NDArray[np.float64], picture: Pixels) -> None:
        to_metres = np.array([[1 / _PX_PER_M, 0, _WEST_M], [0, 1 / _PX_PER_M, 0], [0, 0, 1]])
        size = picture.shape[1], picture.shape[0]
        cv2.warpPerspective(self.pixels, to_pixels @ to_metres, size, picture, borderMode=cv2.BORDER_TRANSPARENT)


@lru_cache(maxsize=4)
def backdrop(view: View, seed: int) -> Frame:
    chance = np.random.default_rng(seed)
    enlarging = 2 if view.size[1] < 720 else 1
    matrix = np.diag([enlarging, enlarging, 1]) @ view.matrix
    picture = np.full((view.size[1] * enlarging, view.size[0] * enlarging, 3), (205, 190, 175), np.uint8)
    _ground(chance).project(matrix[:, [0, 1, 3]], picture)
    upright = np.column_stack([matrix[:, 0], matrix[:, 2], matrix[:, 3] + _HOUSES_Y_M * matrix[:, 1]])
    _houses(chance).project(upright, picture)
    return Frame.from_bgr(cast(Pixels, cv2.resize(picture, view.size, interpolation=cv2.INTER_AREA)))


def _ground(chance: np.random.Generator) -> _Sheet:
    sheet = _Sheet(_HOUSES_Y_M + 0.5, (128, 133, 137))
    slab = (int(chance.integers(138, 150)), 152, int(chance.integers(152, 164)))
    for x in np.arange(_WEST_M, _EAST_M, 0.9):
        for y in np.arange(0, _HOUSES_Y_M, 0.9):
            sheet.patch(x, y, x + 0.865, y + 0.865, slab, chance.normal(1, 0.025))
    near, far = _ROAD_Y_M
    sheet.patch(_WEST_M, near - 0.2, _EAST_M, far + 0.3, (178, 180, 180))
    sheet.patch(_WEST_M, near, _EAST_M, far + 0.12, (70, 70, 70))
    sheet.patch(_WEST_M, near, _EAST_M, far - 0.1, (101, 98, 96))
    for x in np.arange(_WEST_M, _EAST_M, 4.0):
        sheet.patch(x, (near + far) / 2 - 0.07, x + 1.8, (near + far) / 2 + 0.07, (205, 208, 208))
    for y in np.arange(near + 0.4, far - 0.5, 1.0):
        sheet.patch(9.5, y, 12.3, y + 0.5, (195, 198, 198))
    for x0, y0, x1, y1 in ((_WEST_M, 10.5, 1.2, 13.0), (9.5, 9.5, 24, 13.0)):
        sheet.patch(x0 - 0.12, y0 - 0.12, x1 + 0.12, y1 + 0.12, (175, 178, 178))
        sheet.patch(x0, y0, x1, y1, (62, 118, 88))
    for x, y in chance.uniform((0, 7), (9, 14), (2, 2)):
        sheet.patch(x, y, x + 0.55, y + 0.55, (92, 94, 98))
    sheet.weather(chance)
    return sheet


def _houses(chance: np.random.Generator) -> _Sheet:
    sheet, west = _Sheet(_EAVES_M, (90, 90, 90)), _WEST_M
    walls = [(84, 100, 150), (160, 185, 200), (150, 150, 148), (110, 135, 165), (185, 190, 190)]
    while west < _EAST_M:
        bays, wall = int(chance.integers(3, 6)), walls[chance.integers(len(walls))]
        sheet.patch(west, 0, west + 2.2 * bays - 0.1, _EAVES_M, wall)
        sheet.patch(west, 0, west + 2.2 * bays, 0.4, wall, 0.65)
        door = chance.integers(bays)
        for bay in range(bays):
            left = west + 2.2 * bay + 0.45
            for low, high in ((0.1 if bay == door else 1.0, 2.4), (3.9, 5.4)):
                sheet.patch(left - 0.08, low - 0.08, left + 1.28, high + 0.08, (205, 208, 208))
                sheet.patch(left, low, left + 1.2, high, (74, 62, 54), chance.uniform(0.6, 1.4))
                sheet.patch(left + 0.57, low, left + 0.63, high, (170, 172, 172))
        west += 2.2 * bays
    sheet.weather(chance)
    return sheet
