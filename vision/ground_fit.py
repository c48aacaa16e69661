"""Finds how flat ground maps to the picture: from matched points, or from how the camera is mounted.

Picture places are measured from its middle, in picture heights. A projection is 3 x 4 and takes metres (x, y, up, 1).
"""

import math

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

USUAL_FOCAL = 1.3
"""In picture heights. Assumed as far as the points leave the lens open, as they do for a view straight down."""

MAX_MISFIT = 0.03
"""In picture heights: more than clicking, and a lens's distortion, can explain."""

MIN_POINTS_FOR_DISTORTION = 6


def _homogeneous(points: Floats) -> Floats:
    return np.column_stack([points, np.ones(len(points))])


def _conditioner(points: Floats) -> Floats:
    middle = points.mean(axis=0)
    scale = 1 / max(float(np.linalg.norm(points - middle, axis=1).mean()), 1e-9)
    return np.array([[scale, 0, -scale * middle[0]], [0, scale, -scale * middle[1]], [0, 0, 1]])


def _homography(ground: Floats, picture: Floats) -> Floats:
    """From ground to picture, by the normalised direct linear transform."""
    before, after = _conditioner(ground), _conditioner(picture)
    source, target = _homogeneous(ground) @ before.T, _homogeneous(picture) @ after.T
    zeros = np.zeros_like(source)
    equations = np.block([[source, zeros, -target[:, :1] * source], [zeros, source, -target[:, 1:2] * source]])
    _, strengths, directions = np.linalg.svd(equations)
    conditioned = directions[-1].reshape(3, 3)
    if strengths[7] < 1e-3 * strengths[0] or np.linalg.cond(conditioned) > 300:
        raise ValueError("they do not fix the ground: give four of which no three are on one line")
    return np.asarray(np.linalg.inv(after) @ conditioned @ before)


def _fit(ground: Floats, picture: Floats, distortion: float) -> tuple[Floats, Floats]:
    """The homography, and how far it puts each point from where it was given."""
    shrink = 1 + distortion * (picture**2).sum(axis=1, keepdims=True)
    homography = _homography(ground, picture / shrink)
    projected = _homogeneous(ground) @ homography.T
    return homography, np.linalg.norm(projected[:, :2] / projected[:, 2:] * shrink - picture, axis=1)


def _best_distortion(ground: Floats, picture: Floats) -> float:
    if len(ground) < MIN_POINTS_FOR_DISTORTION:
        return 0
    choices = np.linspace(-0.6, 0.1, 141)
    errors = np.array([(_fit(ground, picture, choice)[1] ** 2).sum() for choice in choices])
    gain = (_fit(ground, picture, 0)[1] ** 2).sum() - errors.min()
    # An F test: with few points, some distortion always seems to explain a little of the clicking error.
    return float(choices[errors.argmin()]) if gain * (2 * len(ground) - 9) > 6 * errors.min() else 0


def _upward(homography: Floats) -> Floats:
    """The projection's missing column, for square pixels and an optical axis through the picture's middle."""
    axes = homography[:, :2] / np.linalg.norm(homography[:2, :2])
    (east, north), (east_depth, north_depth) = axes[:2].T, axes[2]
    # The ground's axes are square and equally long. Both conditions are linear in the squared focal length.
    slopes = np.array([2 * east_depth * north_depth, east_depth**2 - north_depth**2, 1e-3])
    targets = np.array([-2 * east @ north, north @ north - east @ east, 1e-3 * USUAL_FOCAL**2])
    focal = math.sqrt(np.clip(slopes @ targets / (slopes @ slopes), 0.3**2, 50**2))
    lens = np.array([focal, focal, 1])
    first, second, origin = (homography / lens[:, None]).T
    normal = np.cross(first, second)
    up = normal / math.sqrt(np.linalg.norm(normal))
    return np.asarray(lens * up * -np.sign(up @ origin))  # the camera is above the ground


def from_points(ground: Floats, picture: Floats) -> tuple[Floats, float]:
    """The projection and the lens's distortion. Raises ValueError for points that no camera could see so."""
    distortion = _best_distortion(ground, picture)
    homography, misfits = _fit(ground, picture, distortion)
    depths = _homogeneous(ground) @ homography[2]
    if depths.min() * depths.max() <= 0:
        raise ValueError("no camera sees them so: check that each is matched with its own place on the ground")
    if misfits.max() > MAX_MISFIT:
        raise ValueError(f"they do not agree on one flat ground; number {misfits.argmax() + 1} fits worst")
    homography *= np.sign(depths[0])
    return np.insert(homography, 2, _upward(homography), axis=1), distortion


def from_mounting(height: float, tilt: float, roll: float, heading: float, focal: float) -> Floats:
    """Angles are in radians. The origin is under the camera, with x to the east and y to the north."""
    right = np.array([math.cos(heading), -math.sin(heading), 0])
    ahead = np.array([math.sin(heading) * math.cos(tilt), math.cos(heading) * math.cos(tilt), -math.sin(tilt)])
    down = np.cross(ahead, right)
    right, down = right * math.cos(roll) + down * math.sin(roll), down * math.cos(roll) - right * math.sin(roll)
    rotation = np.array([focal * right, focal * down, ahead])
    return np.column_stack([rotation, -height * rotation[:, 2]])
