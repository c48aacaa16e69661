"""What the tracker hands to the rules and the store."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

UNKNOWN = "unknown"
"""The class of a moving thing that no model claims."""

COLOURS = ("none", "black", "grey", "white", "red", "orange", "yellow", "green", "blue", "purple", "pink", "brown")
"""Colour names by their stored number, so new ones go at the end. `none` means not measured, as under infrared."""

POINT = np.dtype(
    [
        ("track", np.int64),  # from 1, never reused by one tracker
        ("time", np.float64),  # of the frame that showed it
        ("box", np.float32, 4),  # left, top, width, height as shares of the picture; may reach past its edges
        ("score", np.float32),  # confidence from 0 to 1
        ("label", np.uint8),  # the class, as an index into TrackUpdate.classes
        ("colours", np.uint8, 2),  # main colour of the upper and the lower half, as indices into COLOURS
    ],
    align=True,
)

Points = NDArray[np.void]


@dataclass(frozen=True, slots=True)
class Thumbnail:
    """The best view of a track so far. A later one replaces it."""

    track: int
    time: float
    jpeg: bytes


@dataclass(frozen=True, slots=True)
class TrackUpdate:
    """What one analysed frame added to the tracks.

    Points are final, and each track's come in rising time. They can be older than `time`: a new track brings its
    first points along once it is confirmed. A hidden object has no points, a still one may have only one a second,
    and between two points an object is taken to have moved in a straight line.
    """

    time: float
    classes: tuple[str, ...]
    points: Points
    settled: float
    """No later update has a point before this time, nor continues a track from a point before it."""
    ended: list[int] = field(default_factory=list)
    """Tracks that get no more points after this update. Each ended at its last point."""
    thumbnails: list[Thumbnail] = field(default_factory=list)
