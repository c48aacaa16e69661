"""Turns foreground that no model claims into detections of the class `unknown`, and knows what is too small."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from watchline.kernels.boxes import iou
from watchline.kernels.movers import Gatherer, LeastArea, Yardstick
from watchline.vision.background import Foreground
from watchline.vision.perspective import Perspective

AT_LEAST_PERSON_SIZED = ("person", "vehicle")
AMONG_PEOPLE = LeastArea(long=0.085, compact=0.075, upright=0.05)
"""A cat and its shadow cover up to 0.07 squares of a person's height, someone who crawls 0.1, a walker 0.2."""
UNMEASURED = LeastArea(long=0.06, compact=0.03, upright=0.01)
"""People may be far smaller than supposed, so only what is shaped like an animal must be as large."""
OVERHEAD = LeastArea(0.0, 0.0, 0.0)
USUAL_BASE, USUAL_DOWN = 0.08, 0.25
"""How tall people are supposed to be until some are seen, as shares of the picture: a camera on a wall or a pole."""

SAMPLE_SECONDS, LATER_SAMPLE_SECONDS = 0.25, 1.0
SURE_SCORE = 0.7
UPRIGHT = 1.5
"""Height over width of a blob that can be one standing person."""
MIN_SAMPLES, MAX_SAMPLES = 4, 256
SMALL_SCALE, MIN_SMALL_SAMPLES = 0.55, 32
"""People this much smaller than supposed must be seen often, for they may be one cat that passed for a person."""
CROUCHED = 0.7
"""Of the tall samples' height. Those who crawl up from the bottom of the picture would flatten the slope."""
STEEP, FOOT_DOUBT = 0.5, 0.12
"""Near eye level, heights change so fast down the picture that a foot which is a little off would mislead."""
LEAST_SLOPE = 0.6
"""Of the usual camera's. A flatter one comes more often from a few crouching people than from a long lens."""
LEVEL_SPREAD = 0.4
"""How far apart two feet must be, down the picture, to tell as much about the slope as the usual camera does."""


class Movers:
    def __init__(self, size: tuple[int, int], classes: tuple[str, ...], overhead: bool) -> None:
        self._size, self._overhead = size, overhead
        self._people: Perspective | None = None
        self._samples: deque[list[float]] = deque(maxlen=MAX_SAMPLES)
        self._sample_due = -np.inf
        self._unfitted = 0
        self._person = classes.index("person") if "person" in classes else None
        others = (label for label, name in enumerate(classes) if name not in AT_LEAST_PERSON_SIZED)
        self._gatherer = Gatherer(self._yardstick(), others)

    def use_perspective(self, people: Perspective | None) -> None:
        """A profile's knowledge goes before what was seen in passing."""
        self._people = people and people.in_pixels(self._size)
        self._gatherer.use(self._yardstick())

    def find(
        self,
        foreground: Foreground,
        pieces: NDArray[np.float32],
        found: NDArray[np.float32],
        tracks: NDArray[np.float32],
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The models' detections in `found` and those of the unclaimed `pieces`, and the traits of all."""
        return self._gatherer.gather(foreground.difference, foreground.mask, foreground.blobs, pieces, found, tracks)

    def note_people(self, time: float, detections: NDArray[np.float32], blobs: NDArray[np.float32]) -> None:
        """Learn how tall people are, from sure detections that match an upright blob."""
        if time < self._sample_due or self._people or self._person is None:
            return
        self._sample_due = time + (SAMPLE_SECONDS if len(self._samples) < MAX_SAMPLES // 4 else LATER_SAMPLE_SECONDS)
        people = detections[(detections[:, 5] == self._person) & (detections[:, 4] > SURE_SCORE)]
        blobs = blobs[blobs[:, 3] > UPRIGHT * blobs[:, 2]]
        for top, height in (people[(iou(people, blobs) > 0.5).any(axis=1), 1:4:2] / self._size[1]).tolist():
            if top > 0 and top + height < 1:
                self._samples.append([top + height, height])
                self._unfitted += 1
        if self._unfitted >= max(len(self._samples) // 4, 1):
            self._unfitted = 0
            self._gatherer.use(self._yardstick())

    def forget_people(self) -> None:
        """The camera may have been turned or zoomed."""
        self._samples.clear()
        self._gatherer.use(self._yardstick())

    def _yardstick(self) -> Yardstick:
        rows = self._size[1]
        if self._overhead:
            return Yardstick(0, 0, 0, OVERHEAD, known=False)
        if self._people:
            return Yardstick(self._people.base, self._people.across, self._people.down, AMONG_PEOPLE, known=True)
        if line := height_line(np.array(self._samples)):
            return Yardstick(line[0] * rows, 0, line[1], AMONG_PEOPLE, known=True)
        return Yardstick(USUAL_BASE * rows, 0, USUAL_DOWN, UNMEASURED, known=False)


def height_line(samples: NDArray[np.float64]) -> tuple[float, float] | None:
    """Base and slope of people's heights from rows of foot and height, or None if the rows do not tell."""
    if len(samples) < MIN_SAMPLES:
        return None
    scales = samples[:, 1] / (USUAL_BASE + USUAL_DOWN * samples[:, 0])
    if _tall(scales) < SMALL_SCALE and len(samples) < MIN_SMALL_SAMPLES:
        return None
    base, down = _median_line(samples)
    if down > STEEP:
        return base - FOOT_DOUBT * (down - STEEP), down
    if down >= USUAL_DOWN:
        scales = samples[:, 1] / np.maximum(base + down * samples[:, 0], 1e-3)
    return _median_line(samples[scales > CROUCHED * _tall(scales)])


def _tall(scales: NDArray[np.float64]) -> float:
    """Nearly the largest, because one slow crawler gives more samples than several who run."""
    return float(np.sort(scales)[-1 - max(len(scales) // 20, 1)])


def _median_line(samples: NDArray[np.float64]) -> tuple[float, float]:
    """Base and slope through the medians of the far and the near half of rows of foot and height."""
    ordered = samples[samples[:, 0].argsort()]
    far, near = np.median(ordered[: (len(ordered) + 1) // 2], axis=0), np.median(ordered[len(ordered) // 2 :], axis=0)
    (foot, height), (spread, growth) = (far + near) / 2, near - far
    usual = height / (foot + USUAL_BASE / USUAL_DOWN)
    doubt = LEVEL_SPREAD**2 / len(samples)
    down = max((growth * spread + usual * doubt) / (spread**2 + doubt), LEAST_SLOPE * usual)
    return float(height - down * foot), float(down)
