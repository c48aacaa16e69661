"""The boxes and trails that a live picture shows. They are worked out only when someone asks."""

from collections import deque

import numpy as np

from watchline.vision.tracks import Points, TrackUpdate
from watchline.workers.messages import Outline

TRAIL_SECONDS = 5.0
TRAIL_POINTS = 20
HIDDEN_SECONDS = 0.35
"""A moving object that has gone unseen for longer is no longer in its last box."""
RESTING_GAP_SECONDS = 0.9
"""A resting object has only about a point a second, and its box holds in between."""


class Trails:
    """The camera's thread calls `add`, and any thread the rest."""

    def __init__(self) -> None:
        self._updates: deque[TrackUpdate] = deque()

    def add(self, update: TrackUpdate) -> None:
        if len(update.points) or update.ended:
            self._updates.append(update)
        while self._updates and self._updates[0].time < update.time - TRAIL_SECONDS:
            self._updates.popleft()

    def at(self, time: float) -> list[Outline]:
        """As they were in the frame of that time."""
        updates = [update for update in self._updates.copy() if update.time <= time]
        if not updates:
            return []
        # NumPy's own joining compares the records' fields for each array, which costs more than all the rest.
        points = np.frombuffer(b"".join(update.points.tobytes() for update in updates), updates[0].points.dtype)
        recent = points["track"][points["time"] >= time - 2 * RESTING_GAP_SECONDS]
        tracks = set(recent.tolist()).difference(*(update.ended for update in updates))
        paths = (points.compress(points["track"] == track) for track in sorted(tracks))
        return [_outline(path, updates[-1].classes) for path in paths if _is_in_view(path, time)]


def _is_in_view(path: Points, time: float) -> bool:
    times = path["time"][-2:].tolist()
    return bool(time - times[-1] <= HIDDEN_SECONDS or times[-1] - times[0] >= RESTING_GAP_SECONDS)


def _outline(path: Points, classes: tuple[str, ...]) -> Outline:
    step = -(-len(path) // TRAIL_POINTS)
    boxes = path["box"][(len(path) - 1) % step :: step].astype(np.float64).round(4).tolist()
    return Outline(int(path["track"][-1]), classes[path["label"][-1]], boxes)
