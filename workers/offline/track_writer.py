"""Writes tracks as MOTChallenge rows."""

from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from watchline.vision.tracks import POINT, TrackUpdate

_UPDATES_PER_BATCH = 512
_ROWS_PER_WRITE = 4096
_ROW = "%d,%d,%.2f,%.2f,%.2f,%.2f,%.3f\n"

Rows = NDArray[np.float64]


class TrackWriter:
    """A row for every frame from a track's first point to its last, in order of frame and id.

    It holds back only what is not yet settled, and works in batches, which keeps NumPy's overhead off each frame.
    """

    def __init__(self, file: TextIO, size: tuple[int, int]) -> None:
        self._file = file
        self._to_pixels = np.array([*size, *size], float)
        self._numbers: list[int] = []
        self._times: list[float] = []
        self._fresh: list[bytes] = []
        self._last_points = np.empty(0, POINT)
        self._held: Rows = np.empty((0, 7))

    def note_frame(self, number: int, time: float) -> None:
        """Tell it each frame's time before any point has it. Frames left out are taken to be evenly spaced."""
        self._numbers.append(number)
        self._times.append(time)

    def add(self, update: TrackUpdate) -> None:
        self._fresh.append(update.points.tobytes())
        if len(self._fresh) >= _UPDATES_PER_BATCH:
            self._write_before(min(update.settled, update.time))

    def finish(self) -> None:
        self._write_before(np.inf)

    def _write_before(self, settled: float) -> None:
        if not self._times:
            return
        points = np.frombuffer(b"".join([self._last_points.tobytes(), *self._fresh]), POINT)
        order = np.lexsort((points["time"], points["track"]))
        points, is_fresh = points[order], order >= len(self._last_points)
        is_last = np.diff(points["track"], append=-1) != 0
        self._fresh, self._last_points = [], points[is_last & (points["time"] >= settled)]

        frames = np.rint(np.interp(points["time"], self._times, self._numbers))
        rows = np.column_stack([frames, points["track"], points["box"] * self._to_pixels, points["score"]])
        between = self._between(rows, points["time"], np.flatnonzero(~is_last))
        rows = np.concatenate([self._held, rows[is_fresh], between])
        rows = rows[np.lexsort((rows[:, 1], rows[:, 0]))]

        done = int(np.searchsorted(np.interp(rows[:, 0], self._numbers, self._times), settled))
        for start in range(0, done, _ROWS_PER_WRITE):
            block = rows[start : min(start + _ROWS_PER_WRITE, done)]
            self._file.write(_ROW * len(block) % tuple(block.ravel().tolist()))
        self._held = rows[done:]
        forgotten = max(int(np.searchsorted(self._times, settled)) - 1, 0)
        del self._times[:forgotten], self._numbers[:forgotten]

    def _between(self, rows: Rows, times: NDArray[np.float64], starts: NDArray[np.intp]) -> Rows:
        """Rows for the frames between each row in `starts` and the next."""
        missing = np.maximum(rows[starts + 1, 0] - rows[starts, 0] - 1, 0).astype(np.intp)
        before = np.repeat(starts, missing)
        frames = rows[before, 0] + 1 + np.arange(len(before)) - np.repeat(np.cumsum(missing) - missing, missing)
        shares = (np.interp(frames, self._numbers, self._times) - times[before]) / (times[before + 1] - times[before])
        between: Rows = rows[before] + shares[:, None] * (rows[before + 1] - rows[before])
        between[:, 0] = frames
        return between
