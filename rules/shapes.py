"""Lines and polygons as users draw them, checked at the precision that the rules work in."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, BeforeValidator, Field

from watchline.kernels.watch import on_grid

MAX_POINTS = 100


def _within_picture(share: float) -> float:
    if not 0 <= share <= 1:
        raise ValueError(f"{share:g} is outside the picture: give shares of its width and height, from 0 to 1")
    return share


def _pair(place: Any) -> Any:
    if not isinstance(place, list | tuple) or len(place) != 2:
        raise ValueError("a point is a pair, as in [0.5, 0.2]")
    return place


Share = Annotated[float, AfterValidator(_within_picture), Field(json_schema_extra={"minimum": 0, "maximum": 1})]
Place = Annotated[tuple[Share, Share], BeforeValidator(_pair)]
Places = tuple[Place, ...]


def _without_repeats(points: Places) -> Places:
    """A double click leaves the same point twice."""
    steps = np.diff(on_grid(points), axis=0, prepend=-1)
    return tuple(point for point, step in zip(points, steps, strict=True) if step.any())


def _turns(start: NDArray[np.float64], end: NDArray[np.float64], point: NDArray[np.float64]) -> NDArray[np.float64]:
    edge, offset = end - start, point - start
    return np.asarray(np.sign(edge[..., 0] * offset[..., 1] - edge[..., 1] * offset[..., 0]))


def _meets_itself(corners: NDArray[np.float64]) -> bool:
    a, b = corners[:, None], np.roll(corners, -1, axis=0)[:, None]
    c, d = a.swapaxes(0, 1), b.swapaxes(0, 1)
    straddle = (_turns(a, b, c) * _turns(a, b, d) <= 0) & (_turns(c, d, a) * _turns(c, d, b) <= 0)
    overlap = (np.minimum(a, b) <= np.maximum(c, d)) & (np.minimum(c, d) <= np.maximum(a, b))
    meet = np.triu(straddle & overlap.all(axis=2), 2)
    meet[0, -1] = False  # neighbours too
    return bool(meet.any())


def _polyline(points: Places) -> Places:
    points = _without_repeats(points)
    if len(points) < 2:
        raise ValueError("the line has zero length: give two different points")
    return points


def _polygon(points: Places) -> Places:
    points = _without_repeats(points)
    if len(points) > 1 and len(_without_repeats((points[0], points[-1]))) == 1:
        points = points[:-1]
    corners = on_grid(points)
    if len(corners) < 3 or not _turns(corners[0], corners[1], corners).any():
        raise ValueError("the polygon has no area: give three points that are not on one line")
    if _meets_itself(corners):
        raise ValueError("the polygon crosses itself: give its corners in order around it")
    return points


Polyline = Annotated[Places, Field(max_length=MAX_POINTS), AfterValidator(_polyline)]
Arrow = Annotated[Places, Field(max_length=2), AfterValidator(_polyline)]
Polygon = Annotated[Places, Field(max_length=MAX_POINTS), AfterValidator(_polygon)]

WHOLE_PICTURE = ((0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0))
