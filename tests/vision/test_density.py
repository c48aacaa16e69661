import cv2
import numpy as np
import pytest

from tests.crowds import SIZE, crowd
from watchline.vision.density import COLUMNS, ROWS, Crowd
from watchline.vision.errors import InputError
from watchline.vision.perspective import Perspective
from watchline.vision.profile import Profile
from watchline.vision.training.crowds import Example, density_from_boxes, learn_density

LEFT_HALF = [(0, 0), (0.5, 0), (0.5, 1), (0, 1)]
NO_BOXES = np.empty((0, 4), np.float32)


@pytest.fixture(scope="module")
def density():
    crowds = (crowd(seed, 10 + seed % 30) for seed in range(60))
    return learn_density([Example.of(each.luma, each.heads) for each in crowds])


@pytest.mark.parametrize("people", [5, 25, 45])
def test_unseen_crowds_are_counted(density, people):
    errors = [density.crowd(crowd(seed, people).luma).count() - people for seed in range(100, 110)]
    assert np.abs(errors).mean() < 1 + 0.08 * people


@pytest.mark.parametrize("gain", [0.8, 1, 1.2])
def test_an_empty_scene_counts_nobody_at_any_exposure(density, gain):
    assert density.crowd(cv2.convertScaleAbs(crowd(200, 0).luma, alpha=gain)).count() < 1.5


def test_a_zone_counts_its_own_people(density):
    counted = density.crowd(crowd(300, 16, across=(0.05, 0.4)).luma)
    assert counted.count(LEFT_HALF) == pytest.approx(16, abs=3)
    assert counted.count([(x + 0.5, y) for x, y in LEFT_HALF]) < 1


def test_a_zone_on_the_ground_counts_the_heads_above_it():
    cells = np.zeros((ROWS, COLUMNS), np.float32)
    cells[ROWS // 2, COLUMNS // 2] = 3
    floor = [(0.3, 0.6), (0.7, 0.6), (0.7, 0.8), (0.3, 0.8)]
    people = Perspective(base=0.2, across=0, down=0, spread=0.1, seen_y=0.5, down_error=0)
    assert (Crowd(cells).count(floor), Crowd(cells).count(floor, people)) == (0, 3)


def test_the_count_survives_another_resolution_and_the_profile(density):
    luma = crowd(400, 30).luma
    count = density.crowd(luma).count()
    assert density.crowd(cv2.resize(luma, np.multiply(SIZE, 2))).count() == pytest.approx(count, abs=1.5)
    stored = Profile(density=density).to_bytes()
    assert Profile.load(stored).density.crowd(luma).count() == count
    density.weights, weights = density.weights[:1], density.weights
    damaged, density.weights = Profile(density=density).to_bytes(), weights
    with pytest.raises(InputError, match="damaged"):
        Profile.load(damaged)


def test_a_detector_that_misses_a_third_still_teaches_to_count_all():
    crowds = [crowd(seed, 24) for seed in range(60)]
    density = density_from_boxes((each.luma, each.boxes[:16], NO_BOXES) for each in crowds)
    assert np.mean([density.crowd(crowd(seed, 24).luma).count() for seed in range(100, 110)]) == pytest.approx(
        24, abs=4
    )


def test_a_few_people_are_left_to_the_tracks():
    assert density_from_boxes((each.luma, each.boxes, NO_BOXES) for each in (crowd(n, 4) for n in range(30))) is None
    assert density_from_boxes([]) is None
