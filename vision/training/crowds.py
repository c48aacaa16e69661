"""Learns a density model from pictures in which every head is marked."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from watchline.kernels import sgd
from watchline.kernels.boxes import Boxes
from watchline.kernels.hog import CELL_SAMPLES
from watchline.vision.density import (
    COLUMNS,
    FEATURES,
    HEAD_HEIGHT,
    LEVEL_SHARES,
    LEVELS,
    ROWS,
    SIZE,
    Density,
    EmptyScene,
    Floats,
    reduced,
)
from watchline.vision.frame import Pixels

MIN_PICTURES, MAX_PICTURES = 5, 800
MIN_HEADS = 20
MIN_CROWD = 10
"""People found in each of the fullest tenth of the pictures."""

_PENALTY = 0.3
_AREAS = 20_000
_AREA_SIDES = 0.25, 0.9
"""As shares of the picture. An area that is too small holds a head without its body, or the reverse."""
_STEPS = 600_000
_TOLERANCE = np.float32(0.25)
_NOISE_LEVELS = 12
_ZERO = 128
_EMPTY_PICTURES = 100
_HEAD_BLUR_CELLS = 1.5


@dataclass(frozen=True)
class Example:
    luma: Pixels
    """Reduced."""
    heads: Floats
    """How many are in each cell."""

    @classmethod
    def of(cls, luma: Pixels, heads_px: Floats) -> "Example":
        """Heads are rows of x and y. One beyond the picture's edge counts at that edge."""
        cells = (heads_px / luma.shape[::-1] * (COLUMNS, ROWS)).clip(0, (COLUMNS - 1, ROWS - 1)).astype(int)
        heads = np.zeros((ROWS, COLUMNS), np.float32)
        np.add.at(heads, (cells[:, 1], cells[:, 0]), 1)
        return cls(reduced(luma), heads)


def density_from_boxes(pictures: Iterable[tuple[Pixels, Boxes, Boxes]], light: str = "day") -> Density | None:
    """From each picture's luma, and the boxes in pixels of its people and of its other objects.

    A detector misses many in a crowd, so the model sees only what is in the boxes, set into the empty scene. It then
    counts the missed ones too. None where there is no crowd, as tracks count a few people better.
    """
    examples, shown = [], []
    for luma, people, others in pictures:
        examples.append(Example.of(luma, people[:, :2] + people[:, 2:4] * (0.5, 1 - HEAD_HEIGHT)))
        boxes = np.concatenate([people[:, :4], others[:, :4]]) / np.tile(luma.shape[::-1], 2)
        shown.append(np.rint(np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]]).clip(0, 1) * np.tile(SIZE, 2)))
    if not are_enough(examples) or np.quantile([each.heads.sum() for each in examples], 0.9) < MIN_CROWD:
        return None
    empty = _without_people(examples)
    for index, corners in enumerate(shown):
        # Noise stays, or the model would meet it for the first time at work, and count it.
        luma = examples[index].luma
        differs = cv2.dilate((cv2.absdiff(luma, empty) > _NOISE_LEVELS).view(np.uint8), np.ones((5, 5), np.uint8))
        staged = np.where(differs, empty, luma)
        for left, top, right, bottom in corners.astype(int).tolist():
            staged[top:bottom, left:right] = luma[top:bottom, left:right]
        examples[index] = Example(staged, examples[index].heads)
    return _fit(examples, EmptyScene(empty), light)


def are_enough(examples: Sequence[Example]) -> bool:
    return len(examples) >= MIN_PICTURES and sum(each.heads.sum() for each in examples) >= MIN_HEADS


def learn_density(examples: Sequence[Example], light: str = "day") -> Density:
    return _fit(examples, EmptyScene(_without_people(examples)), light)


def _fit(examples: Sequence[Example], empty: EmptyScene, light: str) -> Density:
    """Regress the counts of random rectangles on the sums of their cells' features."""
    random = np.random.default_rng(0)
    each_count = -(-_AREAS // len(examples))
    sums = np.empty((len(examples) * each_count, LEVELS * FEATURES), np.float32)
    counts, whole = np.empty(len(sums), np.float32), np.zeros(LEVELS * FEATURES)
    for index, example in enumerate(examples):
        part = slice(index * each_count, (index + 1) * each_count)
        sums[part], counts[part], picture_sums = _areas(empty, example, each_count, random)
        whole += picture_sums

    # The learner takes bytes. Each sample is given again with its signs turned, which holds the bias at 0.
    largest = np.maximum(sums.max(axis=1), -sums.min(axis=1))
    gain = (_ZERO - 1) / (float(np.quantile(largest, 0.98)) + 1)
    unclipped = largest * gain < _ZERO - 0.5
    samples = np.concatenate([cv2.convertScaleAbs(sums, alpha=sign * gain, beta=_ZERO) for sign in (1, -1)])
    unit = float(counts.mean()) / 4 + 1e-6
    targets = (np.concatenate([counts, -counts]) / unit).astype(np.float32)
    order = random.choice(np.flatnonzero(np.tile(unclipped, 2)), _STEPS)
    fit = sgd.fit(cast(sgd.Samples, samples), targets - _TOLERANCE, targets + _TOLERANCE, order, _PENALTY)

    # The penalty shrinks every count a little, which one factor undoes.
    counted = float(whole @ fit.weights)
    factor = sum(float(each.heads.sum()) for each in examples) / counted if counted > 0 else gain * unit
    return Density(empty, (fit.weights * factor).reshape(LEVELS, FEATURES), light)


def _without_people(examples: Sequence[Example]) -> Pixels:
    """Each place as it looks when the fewest heads are at or above it. A plain median would keep whoever sits."""
    some = examples[:: -(-len(examples) // _EMPTY_PICTURES)]
    rows, columns = np.arange(-24, 25) + 4, np.arange(-8, 9)
    down, across = np.exp(-0.5 * (rows / np.where(rows < 0, 7, 3)) ** 2), np.exp(-0.5 * (columns / 2.5) ** 2)
    crowding = [cv2.sepFilter2D(each.heads, -1, across, down, borderType=cv2.BORDER_CONSTANT) for each in some]
    quietest = np.argsort(crowding, axis=0, kind="stable")[: len(some) // 5 | 1].astype(np.uint8)
    chosen = quietest.repeat(CELL_SAMPLES, axis=1).repeat(CELL_SAMPLES, axis=2)
    lumas = np.take_along_axis(np.array([each.luma for each in some]), chosen, axis=0)
    return cast(Pixels, np.median(lumas, axis=0).astype(np.uint8))


def _areas(empty: EmptyScene, example: Example, count: int, random: np.random.Generator) -> tuple[Floats, ...]:
    """The summed features and the heads of random rectangles, and the summed features of the whole picture."""
    middles, sides = random.uniform(0, 1, (2, count + 1)), random.uniform(*_AREA_SIDES, (2, count + 1))
    middles[:, 0], sides[:, 0] = 0.5, 1
    ends = np.clip([middles - sides / 2, middles + sides / 2], 0, 1) * np.array([[COLUMNS], [ROWS]])
    (left, top), (right, bottom) = np.rint(ends).astype(int)
    heads = cv2.GaussianBlur(example.heads, (0, 0), _HEAD_BLUR_CELLS, borderType=cv2.BORDER_REFLECT)
    cells = np.dstack([empty.features(example.luma), heads]).swapaxes(0, 1)
    running = np.pad(cells, ((1, 0), (0, 0), (0, 0))).cumsum(axis=0)
    rows = (np.arange(ROWS) >= top[:, None]) & (np.arange(ROWS) < bottom[:, None])
    by_level = (rows[:, None] * LEVEL_SHARES.T).astype(np.float32) @ (running[right] - running[left])
    sums = by_level[..., :-1].reshape(count + 1, -1)
    return sums[1:], by_level[1:, :, -1].sum(axis=1), sums[0]
