"""Tracks or detections from a file, through the rules, with no video."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np

from watchline.rules.schema import BaseRule
from watchline.vision.errors import InputError
from watchline.vision.tracker import Tracker
from watchline.vision.tracks import POINT, TrackUpdate
from watchline.workers.offline.results import Results, Summary
from watchline.workers.offline.rows import BOX, FRAME, ID, NO_ID, SCORE, Rows, read_rows
from watchline.workers.offline.staging import Staging

CLASSES = ("person",)
MAX_GAP_SECONDS = 3600

# After this long without a row, every track of the tracker has ended and every rule has had its say.
_QUIET_SECONDS = 15


def replay(
    rows: Path,
    fps: float,
    size: tuple[int, int],
    rules: Sequence[BaseRule] = (),
    *,
    tracks: Path | None = None,
    events: Path | None = None,
    overhead: bool = False,
    calibration: Path | None = None,
    other_inputs: Sequence[Path | None] = (),
) -> Summary:
    """Rows with ids keep them. Tracks made from detections are numbered after the highest of those."""
    table = read_rows(rows)
    with Staging([rows, calibration, *other_inputs]) as staging, ExitStack() as stack:
        results = Results(stack, staging, size, rules, tracks, events, overhead, calibration)
        for number, update in updates(table, fps, size):
            if number > results.summary.frames:
                results.note_frame(number, update.time)
            results.add(update)
        summary = results.finish()
        summary.analysed, summary.seconds = summary.frames, summary.frames / fps
        return summary


def updates(rows: Rows, fps: float, size: tuple[int, int]) -> Iterator[tuple[int, TrackUpdate]]:
    """Frame numbers and their updates, for rows in order of frame. The last update ends every track."""
    if not len(rows):
        return
    numbers = _frames_to_visit(rows, fps)
    known, detections = rows[rows[:, ID] != NO_ID], rows[rows[:, ID] == NO_ID]
    streams = [_known_tracks(known, numbers, fps, size)] if len(known) else []
    if len(detections):
        streams.append(_tracked(detections, numbers, fps, size))
    highest_id = int(rows[:, ID].max())
    for number, *parts in zip([*numbers, numbers[-1]], *streams, strict=True):
        yield number, parts[0] if len(parts) == 1 else _merged(parts[0], parts[1], highest_id)


def _frames_to_visit(rows: Rows, fps: float) -> list[int]:
    """Frames without rows count too, as time passes in them, but not a long stretch of them."""
    busy = np.unique(np.append(rows[:, FRAME], 1)).astype(int).tolist()
    quiet = round(_QUIET_SECONDS * fps) + 1
    ends = [*busy[1:], busy[-1] + 1]
    return [number for start, end in zip(busy, ends, strict=True) for number in range(start, min(end, start + quiet))]


def _by_frame(rows: Rows, numbers: list[int]) -> Iterator[tuple[int, slice]]:
    starts = np.searchsorted(rows[:, FRAME], numbers).tolist()
    return zip(numbers, map(slice, starts, [*starts[1:], len(rows)]), strict=True)


def _known_tracks(rows: Rows, numbers: list[int], fps: float, size: tuple[int, int]) -> Iterator[TrackUpdate]:
    points = np.zeros(len(rows), POINT)
    points["track"], points["time"] = rows[:, ID], (rows[:, FRAME] - 1) / fps
    points["box"], points["score"] = rows[:, BOX] / (*size, *size), rows[:, SCORE]
    order = np.argsort(points["track"], kind="stable")
    is_last = np.empty(len(rows), bool)
    is_last[order] = np.diff(points["track"][order], append=-1) != 0
    gaps = np.diff(points["time"][order], append=0) * ~is_last[order]
    if gaps.max() > MAX_GAP_SECONDS:
        frame, track = rows[order[gaps.argmax()], :2].astype(int)
        raise InputError(f"id {track} returns over an hour after frame {frame}: give each object an id of its own")

    last_seen: dict[int, float] = {}
    for number, span in _by_frame(rows, numbers):
        time, tracks = (number - 1) / fps, points["track"][span]
        last_seen.update(dict.fromkeys(tracks.tolist(), time))
        ended = tracks[is_last[span]].tolist()
        for track in ended:
            del last_seen[track]
        yield TrackUpdate(time, CLASSES, points[span], min(last_seen.values(), default=time), ended)
    yield TrackUpdate(time, CLASSES, points[:0], time)


def _tracked(rows: Rows, numbers: list[int], fps: float, size: tuple[int, int]) -> Iterator[TrackUpdate]:
    detections = np.zeros((len(rows), 6), np.float32)
    detections[:, :4], detections[:, 4] = rows[:, BOX], rows[:, SCORE]
    tracker = Tracker(CLASSES, size)
    for number, span in _by_frame(rows, numbers):
        yield tracker.step((number - 1) / fps, detections[span])
    yield tracker.finish()


def _merged(known: TrackUpdate, tracked: TrackUpdate, highest_id: int) -> TrackUpdate:
    points = np.frombuffer(known.points.tobytes() + tracked.points.tobytes(), POINT).copy()
    points["track"][len(known.points) :] += highest_id
    ended = known.ended + [track + highest_id for track in tracked.ended]
    return replace(known, points=points, settled=min(known.settled, tracked.settled), ended=ended)
