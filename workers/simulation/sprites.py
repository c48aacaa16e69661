"""Paints a figure of capsules and polygons into a small picture, and that onto the planes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from watchline.vision.frame import Pixels
from watchline.workers.simulation.view import Floats, View

Rgb = tuple[int, int, int]
Ink = tuple[float, float, float, float]
"""Y, U, V and opacity."""

TO_SUN = (-0.42, -0.30, 0.856)
_SUPERSAMPLING = 2
_FRACTION_BITS = 3


class Part(NamedTuple):
    """A convex polygon over some of a figure's points or, with a radius, a line through them with round ends."""

    points: slice
    ink: Ink
    radius_m: float = 0.0
    casts_shadow: bool = True


class Figure(NamedTuple):
    """Points in the figure's own metres (ahead, to its left, up), and its parts from back to front."""

    points: Floats
    parts: Sequence[Part]


class Pose(NamedTuple):
    x_m: float
    y_m: float
    heading: float
    travelled_m: float
    pace: float
    """0 at rest, 1 in full stride."""

    def eye(self, view: View) -> tuple[float, float, float]:
        """The camera's place in the figure's own metres."""
        cos, sin = math.cos(self.heading), math.sin(self.heading)
        return -self.x_m * cos - self.y_m * sin, self.x_m * sin - self.y_m * cos, view.height_m


@dataclass(frozen=True, slots=True)
class Sprite:
    """Y, U and V multiplied by opacity, and opacity. Its place and size are even, to line up with the colour planes."""

    left: int
    top: int
    pixels: Pixels

    def overlap(self, plane: Pixels) -> tuple[Pixels, Pixels]:
        """The parts of a full-size plane and of the sprite that cover each other. Both may be empty."""
        left, top = max(self.left, 0), max(self.top, 0)
        right, bottom = self.left + self.pixels.shape[1], self.top + self.pixels.shape[0]
        under = plane[top : max(bottom, 0), left : max(right, 0)]
        return under, self.pixels[top - self.top :, left - self.left :][: under.shape[0], : under.shape[1]]

    def draw(self, y: Pixels, u: Pixels, v: Pixels) -> None:
        under, pixels = self.overlap(y)
        if not under.size:
            return
        rows, columns = under.shape[0] // 2, under.shape[1] // 2
        _over(under, cv2.extractChannel(pixels, 0), cv2.bitwise_not(cv2.extractChannel(pixels, 3)))
        _, blue, red, opacity = cv2.split(cv2.resize(pixels, (columns, rows), interpolation=cv2.INTER_AREA))
        top, left, clear = max(self.top, 0) // 2, max(self.left, 0) // 2, cv2.bitwise_not(opacity)
        _over(u[top : top + rows, left : left + columns], blue, clear)
        _over(v[top : top + rows, left : left + columns], red, clear)

    def shade(self, y: Pixels) -> None:
        """Darken the plane by a one-channel sprite, in which 255 leaves it as it is."""
        under, light = self.overlap(y)
        if under.size:
            cv2.multiply(under, light, under, 1 / 255)


def ink(colour: Sequence[float], light: float = 1.0) -> Ink:
    red, green, blue = (min(channel * light, 255) for channel in colour)
    luma = 0.299 * red + 0.587 * green + 0.114 * blue
    return luma, 128 + 0.564 * (blue - luma), 128 + 0.713 * (red - luma), 255


def paint(figure: Figure, pose: Pose, view: View, texture_seed: int, shadow: float) -> tuple[Sprite, Sprite]:
    """The figure and its shadow, which takes away the share `shadow` of the light."""
    cos, sin = math.cos(pose.heading), math.sin(pose.heading)
    placing = np.array([[cos, -sin, 0, pose.x_m], [sin, cos, 0, pose.y_m], [0, 0, 1, 0], [0, 0, 0, 1]])
    matrix = view.matrix @ placing
    px_per_m = view.focal_px / matrix[2, 3]
    margin_px = 0.2 * px_per_m + 2

    points, left, top, (rows, columns) = _project(figure.points, matrix, margin_px, _SUPERSAMPLING)
    large = np.zeros((rows * _SUPERSAMPLING, columns * _SUPERSAMPLING, 4), np.uint8)
    for part in figure.parts:
        _draw_part(large, points[part.points], part.ink, part.radius_m * px_per_m * _SUPERSAMPLING)
    pixels = cv2.resize(large, (columns, rows), interpolation=cv2.INTER_AREA)
    cv2.insertChannel(_weathered(cast(Pixels, cv2.extractChannel(pixels, 0)), texture_seed, px_per_m), pixels, 0)
    body = Sprite(left, top, cast(Pixels, pixels))

    points, left, top, shape = _project(figure.points, view.matrix @ _ALONG_SUNLIGHT @ placing, margin_px, 1)
    light = np.full(shape, 255, np.uint8)
    for part in figure.parts:
        if part.casts_shadow:
            # The ground is seen at a slant, which makes shadows thinner than what casts them.
            _draw_part(light, points[part.points], (255 * (1 - shadow), 0, 0, 0), part.radius_m * px_per_m * 0.6)
    return body, Sprite(left, top, cast(Pixels, cv2.blur(light, (3, 3))))


_ALONG_SUNLIGHT = np.array(
    [[1, 0, -TO_SUN[0] / TO_SUN[2], 0], [0, 1, -TO_SUN[1] / TO_SUN[2], 0], [0, 0, 0, 0], [0, 0, 0, 1]]
)


def _project(
    points: Floats, matrix: Floats, margin_px: float, scale: int
) -> tuple[NDArray[np.int32], int, int, tuple[int, int]]:
    """Fixed-point pixels within a sprite that is enlarged by `scale`, and that sprite's left, top and shape."""
    pixels = cv2.perspectiveTransform(points[None], matrix)[0]
    x, y, width, height = cv2.boundingRect(pixels.astype(np.float32))
    left, top = int(x - margin_px) & ~1, int(y - margin_px) & ~1
    shape = int(y + height + margin_px - top) & ~1, int(x + width + margin_px - left) & ~1
    # OpenCV puts whole coordinates at the centres of pixels.
    origin = (left + 0.5 / scale, top + 0.5 / scale)
    return ((pixels - origin) * (scale << _FRACTION_BITS)).astype(np.int32), left, top, shape


def _draw_part(picture: Pixels, points: NDArray[np.int32], colour: Ink, radius_px: float) -> None:
    if radius_px:
        cv2.polylines(picture, [points], False, colour, max(1, round(2 * radius_px - 1)), cv2.LINE_8, _FRACTION_BITS)
    else:
        cv2.fillConvexPoly(picture, cv2.convexHull(points), colour, cv2.LINE_8, _FRACTION_BITS)


def _over(under: Pixels, colour: cv2.typing.MatLike, clear: cv2.typing.MatLike) -> None:
    cv2.add(cv2.multiply(under, clear, scale=1 / 255), colour, under)


@cache
def _mottle() -> Pixels:
    grain = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(512, 512)), (0, 0), 1.3, sigmaY=2.0)
    return cast(Pixels, np.clip(128 + 5 * grain / grain.std(), 0, 255).astype(np.uint8))


def _weathered(luma: Pixels, seed: int, px_per_m: float) -> Pixels:
    """Folds, dirt and reflections: nothing real has a flat colour."""
    rows, columns = luma.shape
    texels_per_px, start = 40 / px_per_m, seed * 37 % 200
    patch = _mottle()[start : start + int(rows * texels_per_px) + 1, start : start + int(columns * texels_per_px) + 1]
    return cast(Pixels, cv2.multiply(luma, cv2.resize(patch, (columns, rows)), scale=1 / 128))
