"""Vehicles as shaded polygon models."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from watchline.workers.simulation.sprites import TO_SUN, Figure, Part, Pose, Rgb, ink
from watchline.workers.simulation.view import Floats

Shape = Literal["saloon", "hatchback", "estate", "van"]

_GLASS, _SKY_IN_GLASS, _RUBBER, _STEEL = (30, 38, 46), (72, 88, 104), (20, 20, 22), (165, 168, 172)
_SILL_M, _WHEEL_RADIUS_M = 0.24, 0.32


@dataclass(frozen=True)
class _Lines:
    length_m: float
    width_m: float
    waist_m: float
    roof_m: float
    cabin: tuple[float, float, float, float]
    """Shares of the length, from the tail: foot of the rear window, both ends of the roof, foot of the windscreen."""
    side_windows: tuple[tuple[float, float], ...]
    """Shares of the cabin's length."""


_SHAPES = {
    "saloon": _Lines(4.6, 1.8, 0.93, 1.43, (0.13, 0.29, 0.57, 0.74), ((0.08, 0.47), (0.52, 0.95))),
    "hatchback": _Lines(4.0, 1.75, 0.95, 1.48, (0.02, 0.14, 0.56, 0.76), ((0.14, 0.5), (0.55, 0.95))),
    "estate": _Lines(4.6, 1.88, 1.05, 1.66, (0.02, 0.1, 0.59, 0.74), ((0.05, 0.27), (0.32, 0.6), (0.65, 0.96))),
    "van": _Lines(5.1, 1.95, 1.2, 2.1, (0.01, 0.02, 0.73, 0.86), ((0.76, 0.97),)),
}


class Coachwork:
    """One vehicle's faces, in an order that is right from any raised view once those that face away are left out."""

    def __init__(self, shape: Shape, paint: Rgb) -> None:
        self._lines, self._paint = _SHAPES[shape], paint
        self._corners: list[Floats] = []
        self._faces: list[tuple[slice, Rgb, bool]] = []
        self._normals: list[Floats] = []
        self._count = 0
        self._build_body()
        self._build_trim()
        self._build_cabin()
        self._points = np.concatenate(self._corners)
        self._outward = np.array(self._normals)
        self._offsets = (self._outward * [corners[0] for corners in self._corners]).sum(axis=1)

    def figure(self, pose: Pose, eye: Sequence[float]) -> Figure:
        cos, sin = math.cos(pose.heading), math.sin(pose.heading)
        sun = (TO_SUN[0] * cos + TO_SUN[1] * sin, TO_SUN[1] * cos - TO_SUN[0] * sin, TO_SUN[2])
        lights = (0.62 + 0.45 * np.maximum(self._outward @ sun, 0)).tolist()
        seen = (self._outward @ np.array(eye) > self._offsets).tolist()
        parts = [
            Part(points, ink(colour, light), 0.0, solid)
            for (points, colour, solid), light, is_seen in zip(self._faces, lights, seen, strict=True)
            if is_seen
        ]
        return Figure(self._points, parts)

    def _add(self, corners: ArrayLike, colour: Rgb, outward: ArrayLike | None = None, solid: bool = False) -> None:
        points = np.asarray(corners, float)
        if outward is None:
            outward = np.cross(points[2] - points[0], points[3] - points[1])
            outward = outward * np.sign(outward @ (points.mean(axis=0) - (0, 0, 0.5)))
        self._normals.append(np.asarray(outward, float) / np.linalg.norm(np.asarray(outward, float)))
        self._corners.append(points)
        self._faces.append((slice(self._count, self._count + len(points)), colour, solid))
        self._count += len(points)

    def _build_body(self) -> None:
        end, side, waist = self._lines.length_m / 2, self._lines.width_m / 2, self._lines.waist_m
        floor = [(x * (end - 0.25), y * (side - 0.08), 0.05) for x in (1, -1) for y in (1, -1)]
        self._add(floor, _RUBBER, (0, 0, 1), solid=True)
        # Cross-sections from tail to nose: place, half width, top.
        sections = [
            (-end, 0.8 * side, waist - 0.12),
            (-end + 0.25, side, waist - 0.02),
            (0.5 * end, side, waist),
            (end - 0.4, side, waist - 0.12),
            (end, 0.72 * side, waist - 0.25),
        ]
        for (x0, w0, z0), (x1, w1, z1) in pairwise(sections):
            for y in (1, -1):
                crease = [(x1, y * w1, z1 - 0.14), (x0, y * w0, z0 - 0.14)]
                self._add([(x0, y * w0, _SILL_M), (x1, y * w1, _SILL_M), *crease], self._paint, solid=True)
                self._add([(x0, y * (w0 - 0.1), z0), (x1, y * (w1 - 0.1), z1), *crease], self._paint)
            top = [(x0, w0 - 0.1, z0), (x1, w1 - 0.1, z1), (x1, 0.1 - w1, z1), (x0, 0.1 - w0, z0)]
            self._add(top, self._paint, solid=True)
        for (x, width, top_m), lamp in ((sections[0], (200, 20, 20)), (sections[-1], (255, 255, 245))):
            panels = [
                (-1, 1, _SILL_M, top_m, self._paint),
                (-0.95, 0.95, _SILL_M, _SILL_M + 0.13, _RUBBER),
                (-0.45, 0.45, top_m - 0.18, top_m - 0.04, _RUBBER if x > 0 else self._paint),
                (-0.35, 0.35, _SILL_M + 0.13, _SILL_M + 0.24, (250, 250, 240)),
                (0.55, 1.05, top_m - 0.16, top_m - 0.02, lamp),
                (-0.55, -1.05, top_m - 0.16, top_m - 0.02, lamp),
            ]
            for start, stop, low, high, colour in panels:
                self._add([(x, y * width, z) for y in (start, stop) for z in (low, high)], colour, (x, 0, 0))

    def _build_trim(self) -> None:
        end, side, waist = self._lines.length_m / 2, self._lines.width_m / 2, self._lines.waist_m
        turns = np.linspace(0, 2 * math.pi, 12, endpoint=False)
        for y in (side, -side):
            for x, width, low, high in ((0, 0.6 * end, _SILL_M, _SILL_M + 0.06), (-0.1, 0.005, _SILL_M, waist - 0.1)):
                self._add([(x + reach, y, z) for reach in (width, -width) for z in (low, high)], _RUBBER, (0, y, 0))
            for x in (0.61 * end, -0.59 * end):
                for radius, colour in ((_WHEEL_RADIUS_M + 0.04, _RUBBER), (0.18, _STEEL), (0.06, _GLASS)):
                    heights = np.maximum(_WHEEL_RADIUS_M + radius * np.sin(turns), 0)
                    self._add(np.column_stack([x + radius * np.cos(turns), np.full(12, y), heights]), colour, (0, y, 0))

    def _build_cabin(self) -> None:
        lines = self._lines
        tail, roof_tail, roof_nose, nose = ((share - 0.5) * lines.length_m for share in lines.cabin)
        low, high = lines.width_m / 2 - 0.09, lines.width_m / 2 - 0.27

        def foot(x: float, y: int) -> tuple[float, float, float]:
            return x, y * low, lines.waist_m - 0.02

        def eave(x: float, y: int) -> tuple[float, float, float]:
            return x, y * high, lines.roof_m

        walls = [([foot(tail, y), foot(nose, y), eave(roof_nose, y), eave(roof_tail, y)], _GLASS) for y in (1, -1)]
        walls += [
            ([foot(bottom, 1), foot(bottom, -1), eave(top, -1), eave(top, 1)], _SKY_IN_GLASS)
            for bottom, top in ((tail, roof_tail), (nose, roof_nose))
        ]
        for corners, glass in walls:
            self._add(corners, self._paint, solid=True)
            normal, (a, b, c, d) = self._normals[-1], np.array(corners)
            for span in lines.side_windows if glass == _GLASS else ((0.06, 0.94),):
                pane = [(1 - up) * (a + s * (b - a)) + up * (d + s * (c - d)) for s in span for up in (0.1, 0.88)]
                self._add(pane, glass, normal)
        self._add([eave(x, y) for x in (roof_tail, roof_nose) for y in (1, -1)], self._paint, (0, 0, 1), solid=True)
