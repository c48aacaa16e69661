"""One rule's work on each track by itself: points in, marks out.

A mark is something that one track did. What spans tracks (occupancy, tailgating, cool-down) is left to the caller.
The marks do not depend on how the points are cut into calls, nor on whether they come fresh or packed.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from watchline.kernels import _watch
from watchline.kernels.ground import GROUND, Grounds
from watchline.kernels.track_points import GRID, SIZE_GRID, STORED, Stored

Corners = Sequence[tuple[float, float]]

LEFT, RIGHT, ENTER, LEAVE, MATCH, UNSEEN = 1, 2, 4, 8, 16, 32
"""What a mark says. UNSEEN takes the place of LEAVE for an object that was inside when the stream broke off."""

MARK = np.dtype(
    [
        ("time", np.int64),  # ms, when it happened
        ("known", np.int64),  # ms, when the row that decided it was handed over
        ("track", np.int64),
        ("value", np.float32),  # seconds for a leave, route or path; else metres a second, if measured
        ("x", np.int16),
        ("y", np.int16),
        ("label", np.uint8),
        ("upper", np.uint8),
        ("lower", np.uint8),
        ("flags", np.uint8),
        ("what", np.uint8),
    ],
    align=True,
)

Marks = NDArray[np.void]

_ANY_COLOUR = 2**32 - 1


class Kind(IntEnum):
    LINE = 0
    ZONE = 1
    LOITERING = 2
    WRONG_WAY = 3
    SPEED = 4
    STOPPED = 5
    ROUTE = 6
    PATH = 7


@dataclass(frozen=True)
class Filter:
    """Colours are masks with a bit for each that passes. Heights are shares of the picture, speeds metres a second."""

    colours: int = _ANY_COLOUR
    upper_colours: int = _ANY_COLOUR
    lower_colours: int = _ANY_COLOUR
    min_height: float = 0
    max_height: float = math.inf
    min_metres: float = -math.inf
    max_metres: float = math.inf
    min_speed: float = -math.inf
    max_speed: float = math.inf

    @property
    def needs_metres(self) -> bool:
        return math.isfinite(self.min_metres) or math.isfinite(self.max_metres)

    @property
    def needs_speed(self) -> bool:
        return math.isfinite(self.min_speed) or math.isfinite(self.max_speed)


@dataclass(frozen=True)
class Plan:
    """A rule in the kernel's terms. Places and lengths are shares of the picture."""

    kind: Kind
    wanted: int
    shape: Corners
    target: Corners = ()
    arrow: tuple[float, float] = (0, 0)
    reach: float = 0
    seconds: float = 0
    filter: Filter = field(default_factory=Filter)


def on_grid(corners: Corners) -> NDArray[np.float64]:
    return np.round(np.array(corners, np.float64).reshape(-1, 2) * GRID)


def _outline(plan: Plan, corners: Corners) -> NDArray[np.float64]:
    places = on_grid(corners)
    if plan.kind not in (Kind.LINE, Kind.PATH):
        places = np.concatenate([places, places[:1]])
    lengths = np.hypot(*np.diff(places, axis=0).T)
    if not len(lengths) or not lengths.all():
        raise ValueError("a shape needs edges, and none of zero length")
    if plan.kind != Kind.PATH:
        return places
    travelled = np.concatenate([[0], np.cumsum(lengths)])
    stops = np.linspace(0, travelled[-1], math.ceil(2 * travelled[-1] / (plan.reach * GRID)) + 1)
    return np.stack([np.interp(stops, travelled, column) for column in places.T], axis=1)


class Watcher:
    """Remembers each open track. Use it from one thread at a time."""

    def __init__(self, plan: Plan, grounds: Grounds) -> None:
        """`grounds` are in order of time. The first also holds before its own time."""
        if grounds.dtype != GROUND or ((plan.filter.needs_metres or plan.filter.needs_speed) and not len(grounds)):
            raise ValueError("a filter in metres needs a ground")
        limits = asdict(plan.filter) | {
            "min_height": plan.filter.min_height * SIZE_GRID,
            "max_height": plan.filter.max_height * SIZE_GRID,
            "needs_metres": plan.filter.needs_metres,
            "needs_speed": plan.filter.needs_speed,
        }
        self._kernel = _watch.Watcher(
            plan.kind,
            plan.wanted,
            _outline(plan, plan.shape),
            _outline(plan, plan.target or plan.shape),
            plan.arrow,
            plan.reach * GRID,
            round(plan.seconds * 1000),
            limits,
            np.ascontiguousarray(grounds),
        )
        self.set_labels(range(256))

    def set_labels(self, passing: Collection[int]) -> None:
        self._kernel.set_labels(bytes(label in passing for label in range(256)))

    def set_openings(self, times_ms: NDArray[np.int64]) -> None:
        """At each of these rising times, whatever was reported as in the zone, and is still there, is marked again."""
        self._kernel.set_openings(np.array(times_ms, np.int64))

    def feed(self, points: Stored) -> int:
        """Returns how many marks wait to be taken."""
        if points.dtype is not STORED and points.dtype != STORED:
            raise ValueError("expected stored points")
        return self._kernel.feed(points)

    def may_mark(self, cells: int) -> bool:
        """Whether whole tracks that touch only these of the 8 x 8 cells can leave a mark."""
        return self._kernel.may_mark(cells)

    def scan(self, packed: bytes, *, whole: bool) -> int:
        """As `feed`, for a packed block. `whole` promises that none of its tracks has a row elsewhere."""
        return self._kernel.scan(packed, whole)

    def take(self) -> Marks:
        return np.frombuffer(self._kernel.take(), MARK)

    def undecided_since(self) -> int:
        """No entry or leave before this time, in ms, still awaits its stay."""
        return self._kernel.undecided_since()
