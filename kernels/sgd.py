"""A linear model by averaged stochastic gradient descent on the hinge loss (Wijnhoven's thesis, section 4.4).

Each sample's score should lie between a low and a high bound, and the loss is its distance from that interval.
Bounds of (1, inf) and (-inf, -1) make a support vector machine; narrow intervals make a robust regression.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from watchline.kernels import _sgd

Samples = NDArray[np.uint8]
Floats = NDArray[np.float32]

_STATISTICS_SAMPLES = 512


@dataclass(frozen=True)
class Linear:
    weights: Floats
    bias: float

    def scores(self, samples: Samples) -> Floats:
        if samples.ndim != 2 or samples.shape[1:] != self.weights.shape:
            raise ValueError(f"samples of shape {samples.shape} do not fit {len(self.weights)} weights")
        out = np.empty(len(samples), np.float32)
        _sgd.scores(samples, self.weights, out)
        return out + np.float32(self.bias)


def class_bounds(positive: NDArray[np.bool_]) -> tuple[Floats, Floats]:
    """The bounds that make `fit` a classifier."""
    return np.where(positive, 1, -np.inf).astype(np.float32), np.where(positive, np.inf, -1).astype(np.float32)


def fit(samples: Samples, low: Floats, high: Floats, order: NDArray[np.int64], penalty: float) -> Linear:
    """Minimise `penalty` / 2 * |weights|² plus the mean loss, visiting the samples whose indices `order` lists.

    Listing a sample more often gives it more weight. Features are centred on the way, which lets the descent
    converge in a few epochs although they are all positive.
    """
    if samples.ndim != 2 or not samples.size or not len(samples) == len(low) == len(high):
        raise ValueError("each sample needs features and two bounds")
    if not len(order) or order.min() < 0 or order.max() >= len(samples) or not penalty > 0:
        raise ValueError("the order must list samples, and the penalty must be positive")
    some = samples[order[:_STATISTICS_SAMPLES]].astype(np.float32)
    mean = some.mean(axis=0)
    spread = float(np.square(some - mean).sum(axis=1).mean()) + 1
    # The first step moves a typical sample's own score by 1.
    start = max(spread / penalty, 1)
    total, average = np.zeros((2, samples.shape[1]), np.float32)
    bias = _sgd.descend(samples, low, high, order, mean, penalty, start, spread / 10, total, average)
    return Linear(average, bias)
