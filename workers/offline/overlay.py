"""Draws tracks and rules on a picture, as they are known at that moment."""

from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from watchline.rules.events import Event
from watchline.rules.schema import BaseRule, CrossingRule
from watchline.vision.frame import Frame, Pixels
from watchline.vision.tracks import TrackUpdate

Bgr = tuple[int, int, int]

_TRACK_COLOURS = ((80, 220, 80), (255, 180, 60), (220, 120, 255), (230, 230, 60), (60, 170, 255), (200, 200, 255))
_RULE, _FIRING = (0, 220, 255), (40, 40, 255)
_FIRING_SECONDS = 0.7
_THING_SECONDS = 5.0
_UNSEEN_SECONDS = 1.2  # a still object may have only one point a second
_TRAIL_POINTS = 40


@dataclass
class _Track:
    time: float = 0.0
    label: str = ""
    box: Sequence[float] = ()
    trail: deque[tuple[float, float]] = field(default_factory=lambda: deque(maxlen=_TRAIL_POINTS))


class Overlay:
    def __init__(self, rules: Sequence[BaseRule], overhead: bool) -> None:
        self._rules = rules
        self._position_down_box = 0.5 if overhead else 1.0
        self._tracks: dict[int, _Track] = {}
        self._counts: Counter[int] = Counter()
        self._fired: dict[int, float] = {}
        self._things: list[Event] = []

    def add(self, update: TrackUpdate, events: Sequence[Event]) -> None:
        for point in update.points:
            track = self._tracks.setdefault(int(point["track"]), _Track())
            left, top, width, height = track.box = point["box"].tolist()
            track.time, track.label = float(point["time"]), update.classes[point["label"]]
            track.trail.append((left + width / 2, top + height * self._position_down_box))
        for number in update.ended:
            self._tracks.pop(number, None)
        for event in events:
            self._counts[event.key] += 1
            self._fired[event.key] = update.time
        things = (*self._things, *(event for event in events if "box" in event.details))
        self._things = [event for event in things if update.time - event.time < _THING_SECONDS]

    def draw(self, frame: Frame) -> Pixels:
        picture = frame.to_bgr()
        for key, rule in enumerate(self._rules):
            colour = _FIRING if frame.time - self._fired.get(key, -np.inf) < _FIRING_SECONDS else _RULE
            for shape in filter(None, (getattr(rule, "points", None), getattr(rule, "to_points", None))):
                _outline(picture, shape, colour, closed=not isinstance(rule, CrossingRule) and rule.type != "path")
                _caption(picture, f"{rule.name}: {self._counts[key]}", shape[0], colour)
        for number, track in self._tracks.items():
            if frame.time - track.time <= _UNSEEN_SECONDS:
                colour = _TRACK_COLOURS[number % len(_TRACK_COLOURS)]
                _outline(picture, list(track.trail), colour, closed=False)
                _box(picture, f"{track.label} {number}", track.box, colour)
        for event in self._things:
            _box(picture, event.rule, event.details["box"], _FIRING)
        return picture


def _box(picture: Pixels, text: str, box: Sequence[float], colour: Bgr) -> None:
    left, top, width, height = box
    corners = [(left, top), (left + width, top), (left + width, top + height), (left, top + height)]
    _outline(picture, corners, colour, closed=True)
    _caption(picture, text, (left, top), colour)


def _outline(picture: Pixels, shares: Sequence[Sequence[float]], colour: Bgr, closed: bool) -> None:
    pixels = np.rint(np.multiply(shares, picture.shape[1::-1])).astype(np.int32)
    cv2.polylines(picture, [pixels], closed, colour, max(1, picture.shape[0] // 400), cv2.LINE_AA)


def _caption(picture: Pixels, text: str, shares: Sequence[float], colour: Bgr) -> None:
    rows, columns = picture.shape[:2]
    font, scale = cv2.FONT_HERSHEY_SIMPLEX, max(0.4, rows / 1300)
    (width, height), below = cv2.getTextSize(text, font, scale, 1)
    left = max(0, min(int(shares[0] * columns), columns - width - 4))
    bottom = max(int(shares[1] * rows), height + below + 2)
    cv2.rectangle(picture, (left, bottom - height - below - 2), (left + width + 3, bottom), colour, cv2.FILLED)
    cv2.putText(picture, text, (left + 2, bottom - below), font, scale, (0, 0, 0), 1, cv2.LINE_AA)
