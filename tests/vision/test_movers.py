"""The height of people, as it is learned in passing."""

import numpy as np
import pytest

from watchline.vision.movers import height_line


def people(count, base, down, feet=(0.4, 1), seed=0):
    chance = np.random.default_rng(seed)
    foot = chance.uniform(*feet, count)
    return np.column_stack([foot, (base + down * foot) * chance.normal(1, 0.06, count)])


@pytest.mark.parametrize(("base", "down"), [(0.02, 0.3), (0.1, 0.1), (0.02, 0.05)])
def test_a_raised_camera_is_measured(base, down):
    found = height_line(people(200, base, down))
    assert [np.polyval(found[::-1], foot) / (base + down * foot) for foot in (0.5, 0.9)] == pytest.approx([1, 1], 0.1)


def test_a_crawler_from_behind_does_not_shrink_people():
    base, down = height_line(np.concatenate([people(40, 0.02, 0.3), people(25, 0.01, 0.15, (0.8, 1))]))
    assert base + 0.9 * down == pytest.approx(0.29, 0.12)


def test_a_slow_crawler_does_not_outvote_a_few_who_run():
    base, down = height_line(np.concatenate([people(6, 0.02, 0.3), people(40, 0.01, 0.16, (0.5, 0.9))]))
    assert base + 0.7 * down == pytest.approx(0.23, 0.12)


def test_one_cat_that_passed_for_a_person_tells_nothing():
    assert height_line(people(12, 0, 0.11, (0.8, 1))) is None


def test_at_eye_level_no_far_person_is_expected_to_be_taller_than_they_are():
    base, down = height_line(people(200, -0.7, 1.5, (0.55, 0.9)))
    assert base + 0.55 * down < 0.125
