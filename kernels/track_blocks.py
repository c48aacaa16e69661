"""Tracks packed without loss into a block that carries its own index.

A block is its contents line, a table of pieces, a table of segments, and the segments' data. A piece is what the
block holds of one track. A segment is up to 32 of a piece's points, as steps from the point before, each column in as
few bits as that segment needs. Pieces and segments name the cells that they touch, so a search unpacks only those
that come near its rule. Numbers are little-endian.
"""

import struct

import numpy as np
from numpy.typing import NDArray

from watchline.kernels import _track_blocks
from watchline.kernels.track_points import ENDS, STORED, Stored

STILL_OPEN = -(2**31) + 1

PIECE = np.dtype(
    [
        ("cells", np.uint64),
        ("track", np.uint32),
        ("first_time", np.int32),  # the three times are offsets from the block's base time
        ("last_time", np.int32),
        ("end_known", np.int32),
        ("segments_end", np.uint32),
        ("label", np.uint8),  # these four are its last point's, with INTERRUPTED from its end
        ("upper", np.uint8),
        ("lower", np.uint8),
        ("flags", np.uint8),
    ]
)

_CONTENTS = struct.Struct("<qII")
_SEGMENT_POINTS = 32
_PADDING = 8


def by_track(points: Stored) -> tuple[Stored, NDArray[np.int64]]:
    """The rows in order of track, and where each track's rows start, followed by where the last ones end."""
    steps = np.diff(points["track"])
    if (steps < 0).any():
        points = points.take(np.argsort(points["track"], kind="stable"))
        steps = np.diff(points["track"])
    changes = np.flatnonzero(steps) + 1
    return points, np.concatenate([[0], changes, [len(points)]]) if len(points) else np.zeros(1, np.int64)


def pack(points: Stored) -> bytes:
    """Each track's rows must be in order of time, with its end, if any, last. Tracks may interleave.

    No time may be more than six days from that of the first row.
    """
    if points.dtype != STORED:
        raise ValueError("expected stored points")
    base_time = int(points["known"][0]) if len(points) else 0
    points, starts = by_track(np.ascontiguousarray(points))
    if np.count_nonzero(points["flags"] & ENDS) != np.count_nonzero(points["flags"][starts[1:] - 1] & ENDS):
        raise ValueError("a track goes on after its end")
    if len(points) and not 0 <= points["track"][0] <= points["track"][-1] < 2**32:
        raise ValueError("a track's number is out of range")
    pieces = np.empty(len(starts) - 1, PIECE)
    segments = np.empty(len(pieces) + len(points) // _SEGMENT_POINTS, np.uint64)
    room = len(segments) * _track_blocks.MAX_HEADER_BYTES + len(points) * _track_blocks.MAX_POINT_BYTES
    data = np.zeros(room + _PADDING, np.uint8)
    sizes = _track_blocks.pack(points, starts, base_time, pieces, segments, data)
    if sizes is None:
        raise ValueError("the points of one block span too long a time")
    segment_count, size = sizes
    contents = _CONTENTS.pack(base_time, len(pieces), segment_count)
    return contents + pieces.tobytes() + segments[:segment_count].tobytes() + data[: size + _PADDING].tobytes()


def contents(packed: bytes) -> tuple[int, NDArray[np.void]]:
    """The base time in ms and the pieces, in order of track."""
    _track_blocks.check(packed)
    base_time, count, _ = _CONTENTS.unpack_from(packed)
    return base_time, np.frombuffer(packed, PIECE, count, _CONTENTS.size)


def unpack(packed: bytes, tracks: NDArray[np.int64] | None = None) -> Stored:
    """The rows of the given tracks, or of all, in order of track. A damaged block raises ValueError."""
    _, pieces = contents(packed)
    wanted = np.arange(len(pieces)) if tracks is None else np.flatnonzero(np.isin(pieces["track"], tracks))
    segments = np.diff(pieces["segments_end"].astype(np.int64), prepend=0)[wanted].sum()
    out = np.empty(segments * _SEGMENT_POINTS + len(wanted), STORED)
    rows = _track_blocks.unpack_pieces(packed, wanted, out)
    if rows < 0:
        raise ValueError("a block of tracks is damaged")
    return out[:rows]
