"""Scripted objects, turned into the updates that a tracker would give."""

from dataclasses import dataclass, field

import numpy as np

from watchline.rules.engine import Engine
from watchline.rules.schema import parse_rule
from watchline.vision.tracks import COLOURS, POINT, TrackUpdate

CLASSES = ("person", "vehicle", "unknown")


@dataclass
class Walk:
    """`path` has rows of time, x and y of the feet. `labels` gives the class from a time on."""

    path: np.ndarray
    size: tuple = (0.04, 0.12)
    labels: dict = field(default_factory=lambda: {-np.inf: "person"})
    colours: tuple = ("red", "blue")
    confirmed_after: int = 0
    missed_for: float = 0.0

    def rows(self, track):
        path = np.asarray(self.path, float)
        rows = np.zeros(len(path), POINT)
        rows["track"], rows["time"], rows["score"] = track, path[:, 0], 0.9
        rows["box"][:, :2] = path[:, 1:] - np.multiply(self.size, (0.5, 1))
        rows["box"][:, 2:] = self.size
        rows["colours"] = [COLOURS.index(name) for name in self.colours]
        for since, name in sorted(self.labels.items()):
            rows["label"][path[:, 0] >= since] = CLASSES.index(name)
        return rows


def through(*stops, fps=10):
    """A path at a steady rate through stops of (time, x, y)."""
    stops = np.array(stops, float)
    times = np.arange(round(stops[0, 0] * fps), round(stops[-1, 0] * fps) + 1) / fps
    return np.column_stack([times, *(np.interp(times, stops[:, 0], stops[:, axis]) for axis in (1, 2))])


def updates(walks, *, start=0.0, until=None, fps=10):
    """Tracks are numbered from 1 in the order given. Times are relative to `start`."""
    walks = [walk if isinstance(walk, Walk) else Walk(walk) for walk in walks]
    tracks = [walk.rows(number) for number, walk in enumerate(walks, 1)]
    frames = [np.round(rows["time"] * fps).astype(int) for rows in tracks]
    given = [np.maximum(f, f[min(walk.confirmed_after, len(f) - 1)]) for walk, f in zip(walks, frames, strict=True)]
    ends = [f[-1] + 1 + round(walk.missed_for * fps) for walk, f in zip(walks, frames, strict=True)]
    for rows in tracks:
        rows["time"] += start
    for frame in range((max(ends) if until is None else round(until * fps)) + 1):
        now = start + frame / fps
        alive = [index for index, end in enumerate(ends) if frames[index][0] <= frame < end]
        points = np.concatenate([np.zeros(0, POINT), *(tracks[index][given[index] == frame] for index in alive)])
        settled = min([now, *(tracks[i]["time"][max(0, np.count_nonzero(given[i] <= frame) - 1)] for i in alive)])
        yield TrackUpdate(now, CLASSES, points, settled, [n for n, end in enumerate(ends, 1) if end == frame])


def announced(rule, walks, *, start=0.0, until=None, fps=10, **options):
    """Pairs of the time at which the engine gave an event, and the event."""
    engine = Engine([parse_rule(rule)], **options)
    return [
        (update.time, event)
        for update in updates(walks, start=start, until=until, fps=fps)
        for event in engine.process(update)
    ]


def events(rule, walks, **options):
    return [event for _, event in announced(rule, walks, **options)]
