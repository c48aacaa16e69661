"""What moves in a picture without being anyone: rain, insects, leaves and water."""

import math
import random
from dataclasses import dataclass
from functools import lru_cache
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from watchline.vision.frame import Pixels
from watchline.workers.simulation.backdrop import clouds
from watchline.workers.simulation.effects import Effect, Exposure
from watchline.workers.simulation.sprites import Sprite, ink

Box = tuple[float, float, float, float]
"""Left, top, width and height as shares of the picture."""


@dataclass(frozen=True)
class Rain(Effect):
    streaks: int = 200
    """In each frame. A few are drops close to the lens: long, wide and bright."""
    slant: float = 0.2

    def before_lens(self, exposure: Exposure) -> None:
        rows, columns = exposure.y.shape
        top, left = exposure.chance.integers((2 * rows, 2 * columns))
        streaks = _rainfall(rows, columns, self.streaks, self.slant)[top : top + rows, left : left + columns]
        cv2.addWeighted(exposure.y, 1, streaks, self.strength(exposure.time, 2.0), 0, exposure.y)


@dataclass(frozen=True)
class Insect(Effect):
    """It circles near the lamp, out of focus and smeared by its own speed. A slow, large one is on the glass."""

    seconds: float = 3.0
    size: float = 0.03
    """Diameter as a share of the picture's height."""
    speed: float = 0.8
    """About this many picture heights a second."""
    brightness: int = 170
    seed: int = 0

    def before_lens(self, exposure: Exposure) -> None:
        rows, columns = exposure.y.shape
        trail = np.array([self._place(exposure.time - lag, columns / rows) for lag in (0, 0.015, 0.03, 0.045)]) * rows
        diameter = max(2, round(self.size * rows * (1 + 0.35 * math.sin(2.3 * exposure.time + self.seed))))
        left, top = (trail.min(axis=0) - diameter - 2).astype(int).tolist()
        width, height = (np.ptp(trail, axis=0) + 2 * diameter + 4).astype(int).tolist()
        glow = np.zeros((height, width), np.uint8)
        brightness = self.brightness * self.strength(exposure.time, 0.15) * exposure.chance.uniform(0.75, 1)
        cv2.polylines(glow, [(trail - (left, top)).astype(np.int32)], False, (brightness,), diameter)
        cv2.blur(glow, (diameter // 3 + 2,) * 2, glow)
        under, glow = Sprite(left, top, glow).overlap(exposure.y)
        if under.size:
            cv2.add(under, glow, under)

    def _place(self, time: float, aspect: float) -> tuple[float, float]:
        chance = random.Random(self.seed)
        x, y = chance.uniform(0.15, 0.85) * aspect, chance.uniform(0.15, 0.85)
        for reach in (0.35, 0.12, 0.03):
            turn = self.speed * time / reach / 2
            x += reach * math.sin(turn * chance.uniform(0.6, 1.4) + chance.uniform(0, 7))
            y += reach * math.sin(turn * chance.uniform(0.6, 1.4) + chance.uniform(0, 7))
        return x, y


@dataclass(frozen=True)
class Foliage(Effect):
    """A bush in gusty wind: it bends as a whole, and its leaves flutter."""

    box: Box = (0.8, 0.3, 0.18, 0.3)
    sway: float = 0.07
    """How far its top bends in the strongest gust, as a share of its width."""
    seed: int = 0

    def behind_actors(self, exposure: Exposure) -> None:
        left, top, width, height = _even_pixels(self.box, exposure)
        leaves, rest, bend, flutter = _bush(width, height, self.seed)
        time = exposure.time + 100 * (self.seed % 100)
        gust = 0.15 + 0.85 * (0.5 + 0.3 * math.sin(0.21 * time) + 0.2 * math.sin(0.083 * time + 1)) ** 2
        lean = gust * self.sway * width * (0.65 * math.sin(3.1 * time) + 0.35 * math.sin(5.3 * time))
        places = cv2.scaleAdd(bend, lean, rest)
        for field, rate in zip(flutter, (8.9, 13.7), strict=True):
            cv2.scaleAdd(field, gust * 0.015 * width * math.sin(rate * time), places, places)
        swayed = cv2.remap(leaves, places, cast(Pixels, None), cv2.INTER_LINEAR)
        Sprite(left, top, cast(Pixels, swayed)).draw(exposure.y, exposure.u, exposure.v)


@dataclass(frozen=True)
class Water(Effect):
    """A pond whose ripples cross each other and glint."""

    box: Box = (0.02, 0.8, 0.3, 0.18)
    seed: int = 0

    def behind_actors(self, exposure: Exposure) -> None:
        left, top, width, height = _even_pixels(self.box, exposure)
        inside, ripples, glints = _pond(width, height, self.seed)
        first, second = (int(exposure.time * rate * height) % (2 * height) for rate in (0.23, -0.17))
        waves = cv2.addWeighted(ripples[0][first:][:height], 0.5, ripples[1][second:][:height], 0.5, 0)
        cv2.copyTo(cv2.LUT(waves, glints), inside, exposure.y[top : top + height, left : left + width])
        half = np.s_[top // 2 : (top + height) // 2, left // 2 : (left + width) // 2]
        for plane, level in ((exposure.u, 140), (exposure.v, 118)):
            np.copyto(plane[half], level, where=inside[::2, ::2] > 0)


def _even_pixels(box: Box, exposure: Exposure) -> tuple[int, ...]:
    return tuple(int(share * side) & ~1 for share, side in zip(box, exposure.view.size * 2, strict=True))


@lru_cache(maxsize=4)
def _rainfall(rows: int, columns: int, streaks: int, slant: float) -> Pixels:
    """Nine pictures' worth of streaks, from which each frame takes a window."""
    chance = np.random.default_rng(streaks)
    sheet = np.zeros((3 * rows, 3 * columns), np.uint8)
    for x, y, nearness, shine in chance.random((9 * streaks, 4)).tolist():
        length = rows * (0.02 + 0.03 * nearness + 0.15 * nearness**40)
        start = int(3 * columns * x), int(3 * rows * y)
        end = int(start[0] + length * (slant + 0.1 * (shine - 0.5))), int(start[1] + length)
        width = max(1, round(rows / 360 * (1 + 3 * nearness**40)))
        cv2.line(sheet, start, end, (25 + 110 * shine * nearness,), width, cv2.LINE_AA)
    return cast(Pixels, cv2.GaussianBlur(sheet, (3, 3), 0.6))


Field = NDArray[np.float32]


@lru_cache(maxsize=8)
def _bush(width: int, height: int, seed: int) -> tuple[Pixels, Field, Field, list[Field]]:
    """The leaves, and maps of where each pixel is at rest, and how it moves when they bend and flutter."""
    chance = np.random.default_rng(seed)
    leaves = np.zeros((height, width, 4), np.uint8)
    centre, leaf = np.array([width, height]) / 2, max(1, width // 45)
    cv2.ellipse(leaves, (centre.tolist(), (0.55 * width, 0.7 * height), 0), ink((25, 45, 24)), cv2.FILLED)
    for clump in np.clip(chance.normal(0, 0.33, (45, 2)), -0.58, 0.66):
        for offset in chance.normal(0, 0.08, (22, 2)):
            place = (centre * (1 + clump + offset)).astype(int).tolist()
            colour = ink((78, 128, 56), chance.uniform(0.5, 1.35) - 0.3 * clump[1] - 2 * offset[1])
            cv2.ellipse(leaves, place, (leaf + 1, max(1, leaf - 1)), chance.uniform(0, 180), 0, 360, colour, cv2.FILLED)
    rows, columns = np.mgrid[:height, :width].astype(np.float32)
    bend = np.dstack([(1 - rows / height) ** 1.5, np.zeros_like(rows)])
    flutter = [np.dstack([clouds(chance, (height, width), width / 10) for _ in "xy"]) for _ in range(2)]
    return leaves, np.dstack([columns, rows]), bend, flutter


@lru_cache(maxsize=4)
def _pond(width: int, height: int, seed: int) -> tuple[Pixels, list[Pixels], Pixels]:
    """The pond's outline, two trains of ripples that repeat after twice its height, and brightness by slope."""
    chance = np.random.default_rng(seed)
    inside = np.zeros((height, width), np.uint8)
    cv2.ellipse(inside, ((width / 2, height / 2), (width - 2, height - 2), 0), (255,), cv2.FILLED)
    ripples = []
    for _ in range(2):
        slopes = cv2.resize(clouds(chance, (2 * height, width // 4), max(1.5, height / 25)), (width, 2 * height))
        ripples.append(np.tile(np.clip(128 + 50 * slopes, 0, 255).astype(np.uint8), (2, 1)))
    glints = np.interp(np.arange(256), (0, 128, 165, 195), (35, 80, 115, 255)).astype(np.uint8)
    return inside, ripples, glints
