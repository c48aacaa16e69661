"""Track points at the precision that the rules see and the store keeps."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from watchline.kernels import _track_points

GRID = 2048
"""Steps across the picture, in both directions: half a pixel at the usual analysis size."""

SIZE_GRID = 1024
"""The same for a box's width and height."""

SCORE_STEPS = 20

ENDS = 1
"""Flag of a row that is no point: it says that its track is over."""

OVERHEAD = 2
"""Flag of a point whose position is the centre of its box, not the bottom centre."""

INTERRUPTED = 4
"""Flag of an end that the stream's own end caused. The object may well have stayed."""

STORED = np.dtype(
    [
        ("track", np.int64),
        ("time", np.int64),  # ms
        # When the tracker handed it over, in ms. With it the past can be told in the order that live rules heard it.
        ("known", np.int64),
        ("x", np.int16),
        ("y", np.int16),
        ("width", np.int16),
        ("height", np.int16),
        ("label", np.uint8),
        ("upper", np.uint8),
        ("lower", np.uint8),
        ("flags", np.uint8),
        ("score", np.uint8),
    ],
    align=True,
)

Stored = NDArray[np.void]

_SEEN = np.dtype(
    [
        ("track", np.int64),
        ("time", np.float64),
        ("box", np.float32, 4),
        ("score", np.float32),
        ("label", np.uint8),
        ("colours", np.uint8, 2),
    ],
    align=True,
)


def quantise(seen: NDArray[np.void], ended: Sequence[int], known_ms: int, overhead: bool) -> Stored:
    """The tracker's points, followed by a row for each track that ended."""
    out = np.empty(len(seen) + len(ended), STORED)
    _track_points.quantise(np.ascontiguousarray(seen, _SEEN), ended, known_ms, overhead, out)
    return out


def joined(parts: Sequence[NDArray[np.void]], dtype: np.dtype[np.void] = STORED) -> NDArray[np.void]:
    """`np.concatenate` for contiguous records, which it would copy field by field and without their padding."""
    return np.frombuffer(bytearray().join(part.view(np.uint8).data for part in parts), dtype)


def boxes(points: Stored) -> NDArray[np.float64]:
    """Left, top, width and height as shares of the picture."""
    drop = np.where(points["flags"] & OVERHEAD, 0.5, 1.0)
    width, height = points["width"] / SIZE_GRID, points["height"] / SIZE_GRID
    return np.stack([points["x"] / GRID - width / 2, points["y"] / GRID - height * drop, width, height], axis=1)
