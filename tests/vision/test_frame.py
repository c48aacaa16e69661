import numpy as np
import pytest

from watchline.vision.frame import Frame


@pytest.mark.parametrize("size", [(64, 48), (66, 50), (65, 49), (2, 2)])
def test_limited_range_becomes_the_colours_of_bt601(size):
    width, height = size
    luma = np.random.default_rng(0).integers(60, 180, (height, width + 7), np.uint8)[:, :width]
    u, v = (np.full(((height + 1) // 2, (width + 1) // 2), level, np.uint8) for level in (110, 150))
    expected = 1.164 * (luma[..., None] - 16.0) + (2.017 * -18, 0.392 * 18 - 0.813 * 22, 1.596 * 22)
    assert np.abs(Frame(luma, u, v, 0).to_bgr() - expected).max() < 2


def test_an_upright_picture_is_narrowed_by_its_width():
    frame = Frame.from_bgr(np.zeros((640, 360, 3), np.uint8))
    assert [frame.narrowed(width).size for width in (360, 359, 120)] == [(360, 640), (180, 320), (120, 213)]
