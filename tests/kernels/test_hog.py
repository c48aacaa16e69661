import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter, map_coordinates

from watchline.kernels.hog import CHANNELS, FOREGROUND, MAX_VALUE, OUTPUTS, Picture, Template, Window, mirror

WINDOW = Window(6, 4, 4, 0.5)


def texture(seed, shape=(90, 120)):
    noise = gaussian_filter(np.random.default_rng(seed).normal(size=shape), 1.5)
    return np.clip(128 + 300 * noise, 0, 255).astype(np.uint8)


def plain_samples(plane, left, top, step, rows, columns):
    while step >= 2 and min(plane.shape) >= 2:
        even = plane[: len(plane) // 2 * 2, : plane.shape[1] // 2 * 2].astype(int)
        plane = (even[::2, ::2] + even[::2, 1::2] + even[1::2, ::2] + even[1::2, 1::2] + 2) // 4
        left, top, step = left / 2, top / 2, step / 2
    y, x = np.mgrid[:rows, :columns] + 0.5
    return map_coordinates(plane.astype(float), [top + y * step - 0.5, left + x * step - 0.5], order=1, mode="nearest")


def plain_cells(luma, mask, window, x, y, height):
    rows, columns, step = window.rows, window.columns, height / window.object_cells / 4
    left, top = x - 2 * columns * step, y - 2 * rows * step
    samples = plain_samples(luma, left - 3 * step, top - 3 * step, step, 4 * rows + 6, 4 * columns + 6)
    dx, dy = samples[1:-1, 2:] - samples[1:-1, :-2], samples[2:, 1:-1] - samples[:-2, 1:-1]
    apart = (np.arctan2(dy, dx)[..., None] * 8 / np.pi - np.arange(16) + 8) % 16 - 8
    votes = np.hypot(dx, dy)[..., None] * np.maximum(1 - np.abs(apart), 0)
    down, across = (
        np.maximum(1 - np.abs(np.arange(4 * count + 4) - 3.5 - 4 * np.arange(count)[:, None]) / 4, 0)
        for count in (rows, columns)
    )
    signed = np.einsum("ry,cx,yxk->rck", down, across, votes)
    unsigned = signed[..., :8] + signed[..., 8:]
    energy = np.pad(np.square(unsigned).sum(axis=2), 1, mode="edge")
    gain = (energy[1:, 1:] + energy[1:, :-1] + energy[:-1, 1:] + energy[:-1, :-1] + 600) ** -0.5
    gains = np.stack([gain[:-1, :-1], gain[:-1, 1:], gain[1:, :-1], gain[1:, 1:]], axis=2)
    directions = np.minimum(np.dstack([signed, unsigned])[..., None] * gains[:, :, None], 0.2).sum(axis=3) / 0.8
    shares = plain_samples(mask, left, top, 2 * step, 2 * rows, 2 * columns) / 255
    quarters = shares.reshape(rows, 2, columns, 2).transpose(0, 2, 1, 3).reshape(rows, columns, 4)
    return MAX_VALUE * np.dstack([directions, np.sqrt(energy[1:-1, 1:-1, None]) * gains, quarters])


def random_template(seed, window=WINDOW):
    random = np.random.default_rng(seed)
    weights = random.integers(-127, 128, (OUTPUTS, window.rows, window.columns, CHANNELS)).astype(np.float32)
    weights[:, 0, 0, 0] = 127
    return Template(window, weights * np.float32(1e-6), random.normal(0, 0.1, OUTPUTS).astype(np.float32))


@given(st.integers(0, 99), st.floats(-10, 130), st.floats(-10, 100), st.floats(8, 100))
def test_cells_match_a_plain_version(seed, x, y, height):
    luma, mask = texture(seed), (texture(seed + 1) > 128) * np.uint8(255)
    place = np.float32([[x, y, height]])
    error = np.abs(Picture(luma, mask).describe(WINDOW, place)[0] - plain_cells(luma, mask, WINDOW, *place[0].tolist()))
    # The kernel rounds each direction to one of 128.
    assert error.mean() < 1
    assert error.max() < 16


def test_an_edge_votes_for_the_direction_towards_its_bright_side():
    luma = np.zeros((48, 48), np.uint8)
    luma[24:] = 200
    cell = Picture(luma).describe(WINDOW, np.float32([[24, 24, 16]]))[0, 2, 1]
    assert np.flatnonzero(cell[:24]).tolist() == [4, 20]
    assert not cell[FOREGROUND].any()


@given(st.integers(0, 99), st.floats(20, 100), st.floats(8, 60))
def test_mirrored_cells_are_those_of_the_mirrored_picture(seed, x, height):
    luma, mask = texture(seed), texture(seed + 1)
    cells = Picture(luma, mask).describe(WINDOW, np.float32([[x, 45, height]]))
    flipped = Picture(luma[:, ::-1].copy(), mask[:, ::-1].copy()).describe(WINDOW, np.float32([[120 - x, 45, height]]))
    assert np.abs(mirror(cells).astype(int) - flipped).max() <= 3


@given(st.integers(0, 99), st.integers(0, 5), st.integers(1, 6))
def test_a_scan_gives_the_peaks_of_plain_scores_with_their_boxes(seed, pairs, down):
    picture, template, across = Picture(texture(seed), texture(seed + 1)), random_template(seed), 2 * pairs + 1
    grid = Window(WINDOW.rows + down - 1, WINDOW.columns + across - 1, 4, 0.5)
    cells = picture.describe(grid, np.float32([[30 + 2.5 * (across - 1), 25 + 2.5 * (down - 1), 20]]))[0]
    windows = np.lib.stride_tricks.sliding_window_view(cells, (WINDOW.rows, WINDOW.columns), axis=(0, 1))
    outputs = np.einsum("yxkrc,orck->yxo", windows.astype(float), template.weights) + template.biases
    around = np.pad(outputs[..., 0], 1, constant_values=-np.inf)
    best = np.max([around[:-2, 1:-1], around[2:, 1:-1], around[1:-1, :-2], around[1:-1, 2:]], axis=0)
    y, x = np.nonzero(outputs[..., 0] > best)
    score, right, lower, wider, taller = outputs[y, x].T
    width, height = 10 * np.exp(wider), 20 * np.exp(taller)
    expected = [30 + 5 * x + 20 * right - width / 2, 25 + 5 * y + 20 * lower - height / 2, width, height, score]
    found = template.scan(picture, np.float32([[30, 25, 20, across, down]]), -np.inf)
    np.testing.assert_allclose(found[:, :5], np.transpose(expected), atol=2e-3)


def test_the_largest_products_do_not_overflow():
    weights = np.zeros((OUTPUTS, WINDOW.rows, WINDOW.columns, CHANNELS), np.float32)
    weights[0] = 1
    picture, place = Picture(texture(0), np.full((90, 120), 255, np.uint8)), np.float32([[60, 45, 16]])
    found = Template(WINDOW, weights, np.zeros(OUTPUTS, np.float32)).scan(picture, np.float32([[60, 45, 16, 1, 1]]), 0)
    assert found[0, 4] == pytest.approx(picture.describe(WINDOW, place).sum(dtype=int), rel=1e-5)


@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (101, 77), (60, 40), (1, 500)])
@pytest.mark.parametrize("place", [(0, 0, 16), (-500, 900, 3), (38, 50, 5000)])
def test_nothing_outside_the_picture_is_read(shape, place):
    surroundings = np.random.default_rng(0).integers(0, 255, (shape[0] + 80, shape[1] + 80), np.uint8)
    flat = surroundings[40:-40, 40:-40]
    flat[:] = 90
    assert not Picture(flat).describe(WINDOW, np.float32([place])).any()


@pytest.mark.parametrize("region", [(0, 0, 0, 1, 1), (np.nan, 0, 9, 1, 1), (0, 0, 9, 0, 1), (0, 0, 9, 1e9, 1)])
def test_a_senseless_region_is_refused(region):
    with pytest.raises(ValueError, match="region"):
        random_template(0).scan(Picture(texture(0)), np.float32([region]), 0)
