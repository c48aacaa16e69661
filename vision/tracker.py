"""Detections in, tracks out."""

import numpy as np
from numpy.typing import NDArray

from watchline.kernels.tracker import MAX_CLASSES, Step, Tracks
from watchline.vision.errors import InputError
from watchline.vision.frame import Frame
from watchline.vision.thumbnails import thumbnail
from watchline.vision.tracks import POINT, UNKNOWN, Thumbnail, TrackUpdate


class Tracker:
    def __init__(self, classes: tuple[str, ...], size: tuple[int, int]) -> None:
        if len(classes) > MAX_CLASSES:
            raise InputError(f"a camera can track {MAX_CLASSES} classes, not {len(classes)}")
        self.classes = classes
        self._tracks = Tracks(size, classes.index(UNKNOWN) if UNKNOWN in classes else None)
        self._time = 0.0

    def resize(self, size: tuple[int, int]) -> None:
        """Go on with the same tracks in pictures of another size."""
        self._tracks.resize(size)

    def expected(self, time: float) -> NDArray[np.float32]:
        """Where each track should be at `time`, in the columns of `kernels.tracker`."""
        return self._tracks.expected(time)

    def step(
        self,
        time: float,
        detections: NDArray[np.float32],
        looks: NDArray[np.float32] | None = None,
        frame: Frame | None = None,
        traits: NDArray[np.float32] | None = None,
    ) -> TrackUpdate:
        """Take one frame's detections: rows of left, top, width and height in pixels, score from 0 to 1, and class.

        `looks` tell objects apart and give their colours. With a `frame`, tracks get thumbnails. Without
        the `traits` of `kernels.movers`, no blob is believed to be an object.
        """
        self._time = time
        step = self._tracks.step(time, detections, looks, traits)
        return self._update(step, [Thumbnail(track, time, thumbnail(frame, box)) for track, box in step.views if frame])

    def finish(self) -> TrackUpdate:
        """End every track."""
        return self._update(self._tracks.finish(), [])

    def _update(self, step: Step, thumbnails: list[Thumbnail]) -> TrackUpdate:
        points = np.frombuffer(step.points, POINT)
        return TrackUpdate(self._time, self.classes, points, step.settled, step.ended, thumbnails)
