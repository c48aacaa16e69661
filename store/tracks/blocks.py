"""A block: the rows of one run that became known in one stretch of one day, packed and indexed."""

import secrets
import struct
import zlib
from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from watchline.kernels import track_blocks
from watchline.kernels.track_heat import CELLS, heat
from watchline.kernels.track_points import ENDS, Stored, joined, quantise
from watchline.vision.tracks import POINT

FORMAT = 1
DAY_MS = 24 * 3600 * 1000

MAX_ROWS = 200_000
"""Larger blocks would search a little faster, but an alarm may have to wait while one is written."""

HEAT_MIN_ROWS = 50_000
"""A smaller block has no heat grids, which would take more room than they save time."""

LOST_AFTER_MS = 60_000
"""A track that is silent this far behind the settled time has lost its end, with a report that was never stored."""

HEAT = np.dtype([("label", np.uint32), ("milliseconds", np.uint32, (CELLS, CELLS))])

Part = Literal["whole", "cut", "heat", "open_tracks"]
"""`whole` has the tracks that begin and end in the block, and `cut` the pieces of those that do not.
`open_tracks` has the number and the span of each track that goes on after it, whether or not it has a piece here."""


class Block(NamedTuple):
    token: int
    """Random and never used again, so that a block's parts can be cached under it."""
    camera: int
    epoch: int
    known: int
    """When its last row became known. None of its times is later."""
    settled: int
    since: int
    """The earliest start of a track that is open at any moment of it."""
    first_time: int
    first_new: int
    last_new: int
    """The range of the numbers of the tracks that begin in it. Both are -1 if none does."""
    rows: int
    cells: int
    """Those of 8 x 8 that its whole tracks touch, as a signed number."""


class Span(NamedTuple):
    """The times of a track's first point, and of its last so far."""

    start: int
    last: int


def read_open_tracks(part: bytes) -> dict[int, Span]:
    return {track: Span(start, last) for track, start, last in struct.iter_unpack("<qqq", part)}


def _heat_grids(labels: NDArray[np.uint8], *packs: bytes) -> bytes:
    present = np.flatnonzero(np.bincount(labels)).tolist()
    grids = np.zeros(len(present), HEAT)
    grids["label"] = present
    grids["milliseconds"] = np.clip(sum(heat(packed, present) for packed in packs), 0, 2**32 - 1)
    # Most of the high bytes are zero, and compress best side by side.
    return zlib.compress(grids.view(np.uint8).reshape(-1, 4).T.tobytes(), 1)


def expanded(part: Part, stored: bytes) -> bytes:
    """A part as readers take it: `heat` is then a row of HEAT."""
    if part == "heat" and stored:
        return np.column_stack(list(np.frombuffer(zlib.decompress(stored), np.uint8).reshape(4, -1))).tobytes()
    return stored


def _still_open(points: Stored, bounds: NDArray[np.int64], open_before: Mapping[int, Span]) -> dict[int, Span]:
    firsts, lasts = points.take(bounds[:-1]), points.take(bounds[1:] - 1)
    ends = (lasts["flags"] & ENDS) != 0
    ended = set(lasts["track"][ends].tolist())
    spans = {track: span for track, span in open_before.items() if track not in ended}
    for (track, first), last in zip(
        firsts[["track", "time"]][~ends].tolist(), lasts["time"][~ends].tolist(), strict=True
    ):
        spans[track] = Span(spans[track].start if track in spans else first, last)
    return spans


def _mended(points: Stored, settled: int, open_before: Mapping[int, Span]) -> tuple[Stored, NDArray[np.int64]]:
    """As `by_track`, with an end for each track that lost its own, and none for a track that goes on after all."""
    points, bounds = track_blocks.by_track(points)
    too_early = (points["flags"] & ENDS) != 0
    too_early[bounds[1:] - 1] = False
    lost = [
        track for track, span in _still_open(points, bounds, open_before).items() if span.last < settled - LOST_AFTER_MS
    ]
    if not lost and not too_early.any():
        return points, bounds
    ends = quantise(np.zeros(0, POINT), lost, int(points["known"].max()), overhead=False)
    return track_blocks.by_track(joined([points.compress(~too_early), ends]))


def build(
    camera: int, epoch: int, points: Stored, settled: int, open_before: Mapping[int, Span]
) -> tuple[Block, dict[Part, bytes]]:
    """`points` has at least one row, and each track's in order. `open_before` is the last block's `open_tracks`."""
    points, bounds = _mended(points, settled, open_before)
    firsts = points.take(bounds[:-1])
    ends = (points["flags"][bounds[1:] - 1] & ENDS) != 0
    new = ~np.isin(firsts["track"], list(open_before))
    in_whole = np.repeat(new & ends, np.diff(bounds))
    whole, cut = (track_blocks.pack(points.take(np.flatnonzero(rows))) for rows in (in_whole, ~in_whole))

    still_open = _still_open(points, bounds, open_before)
    first_time = int(firsts["time"].min())
    numbers = firsts["track"][new].tolist() or [-1]
    block = Block(
        token=secrets.randbits(63),
        camera=camera,
        epoch=epoch,
        known=int(points["known"].max()),
        settled=settled,
        since=min([first_time, *(span.start for span in open_before.values())]),
        first_time=first_time,
        first_new=numbers[0],
        last_new=numbers[-1],
        rows=len(points),
        cells=int(np.bitwise_or.reduce(track_blocks.contents(whole)[1]["cells"].astype(np.int64))),
    )
    return block, {
        "whole": whole,
        "cut": cut,
        "heat": _heat_grids(points["label"], whole, cut) if len(points) >= HEAT_MIN_ROWS else b"",
        "open_tracks": b"".join(struct.pack("<qqq", track, *span) for track, span in still_open.items()),
    }
