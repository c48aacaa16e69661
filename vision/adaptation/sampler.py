"""Keeps a bounded sample of a camera's frames, with the tracks around each."""

import zlib
from collections import Counter, deque
from dataclasses import dataclass, replace
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from watchline.vision.analyzer import Sight
from watchline.vision.frame import Pixels
from watchline.vision.profile import Light
from watchline.vision.tracks import UNKNOWN, Points, TrackUpdate

MAX_SHOTS = 240
"""For each of day and night. A shot takes about 80 kB."""
CONTEXT_SECONDS = 3.0
"""A shot's tracks are judged by what they did this long before and after it."""
SHOTS_PER_PASSER = 10
PASSER_TRAVEL = 0.5
"""In the object's heights."""
_BACKGROUND_EVERY = 8
_QUALITY = 88


@dataclass(frozen=True)
class Shot:
    """One frame, compressed, at the analysis size."""

    time: float
    light: Light
    size: tuple[int, int]
    jpeg: bytes
    background_jpeg: bytes
    packed_mask: bytes
    blobs: NDArray[np.float32]
    classes: tuple[str, ...]
    points: Points

    def luma(self) -> Pixels:
        return _decode(self.jpeg)

    def background(self) -> Pixels:
        return _decode(self.background_jpeg)

    def mask(self) -> Pixels:
        width, height = self.size
        bits = np.frombuffer(zlib.decompress(self.packed_mask), np.uint8).reshape(height, -1)
        return np.unpackbits(bits, axis=1, count=width) * np.uint8(255)


class Sampler:
    """Takes a shot every `gap_seconds` while something with a class is tracked.

    When a light has too many shots, every second one goes and the gap doubles, so they always span all that was seen.
    """

    def __init__(self, gap_seconds: float) -> None:
        self._gaps: dict[Light, float] = {"day": gap_seconds, "night": gap_seconds}
        self._shots: dict[Light, list[Shot]] = {"day": [], "night": []}
        self._waiting: deque[Shot] = deque()
        self._recent: deque[TrackUpdate] = deque()
        self._due = -np.inf
        self._taken = 0
        self._background = (b"", (0, 0), "day")

    def add(self, sight: Sight, update: TrackUpdate) -> None:
        """Call after each analysed frame."""
        # A hidden object's points arrive late, so a shot waits for twice its context.
        while self._waiting and self._waiting[0].time < update.time - 2 * CONTEXT_SECONDS:
            self._complete(self._waiting.popleft())
        if not len(update.points):
            return
        self._recent.append(update)
        while self._recent[0].time < update.time - 3 * CONTEXT_SECONDS:
            self._recent.popleft()
        if update.time >= self._due and self._is_worth_a_shot(sight, update):
            self._due = update.time + self._gaps[sight.light]
            self._waiting.append(self._shoot(sight, update))

    def count(self, light: Light) -> int:
        return len(self._shots[light])

    def shots(self, light: Light) -> list[Shot]:
        """In the order of time."""
        return list(self._shots[light])

    def finish(self) -> None:
        """The footage is over: keep the shots that still wait for their tracks."""
        while self._waiting:
            self._complete(self._waiting.popleft())

    def _is_worth_a_shot(self, sight: Sight, update: TrackUpdate) -> bool:
        labels = update.points["label"]
        return len(sight.foreground.blobs) > 0 and any(update.classes[label] != UNKNOWN for label in labels)

    def _shoot(self, sight: Sight, update: TrackUpdate) -> Shot:
        frame = sight.frame
        if self._taken % _BACKGROUND_EVERY == 0 or self._background[1:] != (frame.size, sight.light):
            self._background = (_encode(sight.background.picture().y), frame.size, sight.light)
        self._taken += 1
        return shoot(sight, update, self._background[0])

    def _complete(self, shot: Shot) -> None:
        points = np.concatenate([shot.points[:0], *(update.points for update in self._recent)])
        shots = self._shots[shot.light]
        shots.append(replace(shot, points=points[np.abs(points["time"] - shot.time) <= CONTEXT_SECONDS]))
        if len(shots) > MAX_SHOTS:
            del shots[1::2]
            self._gaps[shot.light] *= 2


class PasserSampler(Sampler):
    """For a small sample, which neither one loiterer nor a false object that sways in its place may fill."""

    def __init__(self, gap_seconds: float) -> None:
        super().__init__(gap_seconds)
        self._shots_of: Counter[int] = Counter()

    def _is_worth_a_shot(self, sight: Sight, update: TrackUpdate) -> bool:
        if not super()._is_worth_a_shot(sight, update):
            return False
        self._due = update.time + self._gaps[sight.light]
        points = np.concatenate([each.points for each in self._recent])
        for track, label in dict(update.points[["track", "label"]].tolist()).items():
            if update.classes[label] != UNKNOWN and self._shots_of[track] < SHOTS_PER_PASSER:
                boxes = points["box"][points["track"] == track] * np.tile(sight.frame.size, 2)
                if np.ptp(boxes[:, :2] + boxes[:, 2:] / 2, axis=0).max() >= PASSER_TRAVEL * np.median(boxes[:, 3]):
                    self._shots_of[track] += 1
                    return True
        return False


def shoot(sight: Sight, update: TrackUpdate, background_jpeg: bytes | None = None) -> Shot:
    frame, foreground = sight.frame, sight.foreground
    mask = zlib.compress(np.packbits(foreground.mask, axis=1).tobytes(), 1)
    pictures = _encode(frame.y), background_jpeg or _encode(sight.background.picture().y), mask
    return Shot(frame.time, sight.light, frame.size, *pictures, foreground.blobs.copy(), update.classes, update.points)


def _encode(plane: Pixels) -> bytes:
    return cv2.imencode(".jpg", plane, [cv2.IMWRITE_JPEG_QUALITY, _QUALITY])[1].tobytes()


def _decode(jpeg: bytes) -> Pixels:
    return cast(Pixels, cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE))
