import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from watchline.kernels import sgd


def plain_fit(samples, low, high, order, penalty):
    mean = samples[order[:512]].mean(axis=0)
    centred = samples - mean
    spread = np.square(centred[order[:512]]).sum(axis=1).mean() + 1
    weights, bias, history = np.zeros(samples.shape[1]), 0.0, []
    for position, index in enumerate(order):
        time = max(spread / penalty, 1) + position
        score = centred[index] @ weights + bias
        push = (int(score < low[index]) - int(score > high[index])) / (penalty * time)
        weights, bias = weights + push * centred[index], bias + push * spread / 10
        if (len(order) - 1 - position) % 16 == 0:
            history.append(np.append(weights, bias - weights @ mean))
        weights, bias = weights * time / (time + 1), bias * time / (time + 1)
    number = np.arange(1, len(history) + 1)
    return np.average(history, axis=0, weights=number * (number + 1))


@given(st.integers(0, 999), st.sampled_from([1, 7, 64, 150]))
def test_the_descent_matches_a_plain_version(seed, values):
    random = np.random.default_rng(seed)
    samples, order = random.integers(0, 127, (30, values), np.uint8), random.integers(0, 30, 100)
    bounds = sgd.class_bounds(random.random(30) < 0.4)
    linear, expected = sgd.fit(samples, *bounds, order, 50), plain_fit(samples, *bounds, order, 50)
    np.testing.assert_allclose(linear.scores(samples), samples @ expected[:-1] + expected[-1], atol=2e-3)


def test_it_separates_what_can_be_separated():
    random = np.random.default_rng(0)
    samples = random.integers(0, 64, (2000, 100), np.uint8)
    positive = np.arange(2000) % 10 == 0
    samples[positive, :20] += 40
    linear = sgd.fit(samples[:1000], *sgd.class_bounds(positive[:1000]), random.permutation(10_000) % 1000, 10)
    assert ((linear.scores(samples[1000:]) > 0) == positive[1000:]).all()


def test_narrow_bounds_make_a_regression_that_ignores_outliers():
    random = np.random.default_rng(0)
    samples = random.integers(0, 64, (500, 10), np.uint8)
    truth = (samples[:, 3] / 20 - 1).astype(np.float32)
    targets = np.where(np.arange(500) % 20 == 0, 50, truth).astype(np.float32)
    linear = sgd.fit(samples, targets - 0.01, targets + 0.01, random.permutation(100_000) % 500, 1)
    assert np.abs(linear.scores(samples) - truth).max() < 0.1


@pytest.mark.parametrize("order", [[], [-1], [3]])
def test_an_order_outside_the_samples_is_refused(order):
    with pytest.raises(ValueError, match="order"):
        sgd.fit(np.ones((3, 4), np.uint8), *sgd.class_bounds(np.ones(3, bool)), np.array(order, np.int64), 1)
