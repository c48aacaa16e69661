"""The simulated camera's geometry. The world is in metres: x along the street, y across it, z up."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class View:
    """A pinhole camera on a pole at the world's origin."""

    size: tuple[int, int] = (640, 360)
    height_m: float = 5.5
    tilt_degrees: float = 22.0
    pan_degrees: float = 20.0
    vertical_field_degrees: float = 31.5

    @cached_property
    def focal_px(self) -> float:
        return self.size[1] / 2 / math.tan(math.radians(self.vertical_field_degrees) / 2)

    @cached_property
    def matrix(self) -> Floats:
        """3x4, from the world to pixels times depth."""
        tilt, pan = math.radians(self.tilt_degrees), math.radians(self.pan_degrees)
        ahead = np.array([math.sin(pan) * math.cos(tilt), math.cos(pan) * math.cos(tilt), -math.sin(tilt)])
        right = np.array([math.cos(pan), -math.sin(pan), 0.0])
        lens = np.array([[self.focal_px, 0, self.size[0] / 2], [0, self.focal_px, self.size[1] / 2], [0, 0, 1]])
        turn = lens @ np.array([right, np.cross(ahead, right), ahead])
        return np.column_stack([turn, -turn[:, 2] * self.height_m])

    @cached_property
    def ground_matrix(self) -> Floats:
        """3x3, from the ground to pixels."""
        return self.matrix[:, [0, 1, 3]]

    def to_ground(self, shares: ArrayLike) -> Floats:
        """Metres on the ground for points given as shares of the picture. They must lie below the horizon."""
        inverse = np.linalg.inv(self.ground_matrix)
        rays = (np.asarray(shares, float) * self.size) @ inverse[:, :2].T + inverse[:, 2]
        if (rays[..., 2] <= 0).any():
            raise ValueError("a point above the horizon is not on the ground")
        ground: Floats = rays[..., :2] / rays[..., 2:]
        return ground

    def depth_m(self, x_m: float, y_m: float) -> float:
        """How far a ground point lies along the optical axis."""
        per_x, per_y, at_origin = self.ground_matrix[2].tolist()
        return float(per_x * x_m + per_y * y_m + at_origin)

    def to_shares(self, x_m: float, y_m: float) -> tuple[float, float]:
        """Where a ground point is seen, as shares of the picture."""
        column, row, depth = (self.ground_matrix @ (x_m, y_m, 1)).tolist()
        return column / depth / self.size[0], row / depth / self.size[1]
