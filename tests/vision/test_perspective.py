import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from watchline.vision.perspective import fit_perspective


def standing(x, foot, height):
    return np.column_stack([x - 0.1 * height, foot - height, 0.2 * height, height]).astype(np.float32)


@given(st.integers(0, 999), st.floats(0, 1.5))
def test_the_plane_is_found_despite_a_fifth_of_wrong_boxes(seed, slope):
    random = np.random.default_rng(seed)
    x, foot = random.uniform((0, 0.5), (1, 1), (300, 2)).T
    true = 0.1 + slope * (foot - 0.5)
    heights = np.where(np.arange(300) < 60, random.uniform(0.02, 0.9, 300), true * random.normal(1, 0.05, 300))
    perspective = fit_perspective(standing(x, foot, heights), np.arange(300) // 10)
    np.testing.assert_allclose(perspective.heights(standing(x, foot, true)), true, rtol=0.1)


def test_few_tracks_or_boxes_on_no_plane_give_none():
    x, foot, heights = np.random.default_rng(0).uniform((0, 0.5, 0.02), (1, 1, 0.5), (300, 3)).T
    assert fit_perspective(standing(x, foot, heights), np.arange(300)) is None
    assert fit_perspective(standing(x, foot, foot / 4), np.arange(300) // 100) is None


def test_a_depth_that_was_never_seen_is_not_ruled_out():
    random = np.random.default_rng(0)
    x, foot = random.uniform((0, 0.6), (1, 0.61), (100, 2)).T
    perspective = fit_perspective(standing(x, foot, random.normal(0.2, 0.01, 100)), np.arange(100) // 10)
    near, giant = perspective.misfit(standing(np.array([0.5, 0.5]), np.array([0.95, 0.605]), np.array([0.4, 0.4])))
    assert near < 2 < 25 < giant


def test_pixels_and_shares_agree():
    x, foot = np.random.default_rng(0).uniform((0, 0.5), (1, 1), (100, 2)).T
    boxes = standing(x, foot, foot / 4 + x / 20)
    perspective = fit_perspective(boxes, np.arange(100))
    in_pixels = perspective.in_pixels((640, 360)).heights(boxes * np.float32([640, 360, 640, 360]))
    assert in_pixels == pytest.approx(360 * perspective.heights(boxes), rel=1e-4)
