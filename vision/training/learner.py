"""Fits one template to sample windows, and to their mirror images."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from watchline.kernels import sgd
from watchline.kernels.boxes import Boxes, centres
from watchline.kernels.hog import CHANNELS, MAX_VALUE, OUTPUTS, Cells, Template, Window, mirror

Places = NDArray[np.float32]
"""Rows of centre x, centre y and object height."""

Fit = tuple[NDArray[np.float32], float]
"""Weights over a whole window, and their bias."""

# Box corrections are learned in these parts of the object's height, which makes them about as large as a score.
_BOX_UNIT = 0.1
_BOX_TOLERANCE = 0.1
_STEPS_PER_SAMPLE = 8
_MIN_STEPS = 40_000


@dataclass(frozen=True)
class Misplaced:
    """Windows beside their object, and the corrections that lead to its box."""

    cells: Cells
    corrections: NDArray[np.float32]


def fold(cells: Cells) -> sgd.Samples:
    """The left half of each window plus that of its mirror image.

    Training on every window and its mirror image gives symmetric weights, which see only this sum. So half the
    values teach as much as the mirrored set, which is four times their size.
    """
    half = cells.shape[2] // 2
    return (cells[:, :, :half] + mirror(cells[:, :, half:])).reshape(len(cells), cells.shape[1] * half * CHANNELS)


def corrections(window: Window, places: Places, boxes: Boxes) -> NDArray[np.float32]:
    """What a template at each place should give to arrive at its box."""
    heights = places[:, 2:]
    sizes = np.log(boxes[:, 2:4] / (heights * (window.aspect, 1)))
    return np.hstack([(centres(boxes) - places[:, :2]) / heights, sizes]).astype(np.float32)


def fit_score(
    window: Window, objects: sgd.Samples, others: sgd.Samples, penalty: float, object_share: float, start: Fit
) -> Fit:
    """A support vector machine on folded samples, in which the objects together have `object_share` of the weight."""
    random = np.random.default_rng(0)
    samples = np.concatenate([objects, others])
    steps = max(_STEPS_PER_SAMPLE * len(samples), _MIN_STEPS)
    order = np.concatenate(
        [
            np.resize(random.permutation(len(objects)), int(steps * object_share)),
            np.resize(random.permutation(len(others)), int(steps * (1 - object_share))) + len(objects),
        ]
    )
    low, high = sgd.class_bounds(np.arange(len(samples)) < len(objects))
    return _refit(window, start, samples, low, high, random.permutation(order), penalty)


def fit_boxes(window: Window, misplaced: Misplaced, penalty: float, starts: list[Fit]) -> list[Fit]:
    """The four box corrections."""
    cells, half = misplaced.cells, window.columns // 2
    steps = max(_STEPS_PER_SAMPLE * len(cells), _MIN_STEPS)
    order = np.random.default_rng(0).permutation(steps) % len(cells)
    folded = fold(cells)
    # A shift to the right changes sign in the mirror, so it is learned from the halves' difference.
    difference = (cells[:, :, :half] + MAX_VALUE - mirror(cells[:, :, half:])).reshape(folded.shape)
    fits = []
    for output, (targets, (weights, bias)) in enumerate(zip(misplaced.corrections.T, starts, strict=True)):
        low, high = (targets / np.float32(_BOX_UNIT) + side * _BOX_TOLERANCE for side in (-1, 1))
        if output:
            weights, bias = _refit(window, (weights / _BOX_UNIT, bias / _BOX_UNIT), folded, low, high, order, penalty)
        else:
            start = weights / _BOX_UNIT, -MAX_VALUE * float(weights[:, :half].sum()) / _BOX_UNIT
            weights, bias = _refit(window, start, difference, low, high, order, penalty, sign=-1)[0], 0.0
        fits.append((weights * _BOX_UNIT, bias * _BOX_UNIT))
    return fits


def hardest(samples: sgd.Samples, score: Fit, count: int) -> sgd.Samples:
    """The folded samples that score highest."""
    scores = _folded(score).scores(samples)
    return samples[np.sort(np.argsort(-scores)[:count])]


def template(window: Window, fits: list[Fit]) -> Template:
    """From a score and, if there are any yet, its box corrections."""
    weights, biases = np.zeros((OUTPUTS, *fits[0][0].shape), np.float32), np.zeros(OUTPUTS, np.float32)
    for output, fit in enumerate(fits):
        weights[output], biases[output] = fit
    return Template(window, weights, biases)


def _refit(
    window: Window,
    start: Fit,
    samples: sgd.Samples,
    low: sgd.Floats,
    high: sgd.Floats,
    order: NDArray[np.int64],
    penalty: float,
    sign: int = 1,
) -> Fit:
    """Learn what `start` lacks, so that the penalty pulls the weights towards it rather than towards zero."""
    scores = _folded(start).scores(samples)
    change = sgd.fit(samples, low - scores, high - scores, order, penalty)
    left = change.weights.reshape(window.rows, window.columns // 2, CHANNELS)
    return start[0] + np.concatenate([left, sign * mirror(left)], axis=1), start[1] + change.bias


def _folded(fit: Fit) -> sgd.Linear:
    weights, bias = fit
    return sgd.Linear(weights[:, : weights.shape[1] // 2].ravel(), bias)
