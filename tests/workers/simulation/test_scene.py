import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from watchline.workers.simulation import (
    Cat,
    Flash,
    Foliage,
    Headlights,
    Infrared,
    Insect,
    LightChange,
    Occluder,
    Rain,
    Scene,
    Shake,
    Vehicle,
    View,
    Wait,
    Walker,
    Water,
    night,
    street,
)

ACROSS = [(-0.1, 0.7), (1.1, 0.7)]


def change(scene, index):
    """How far each pixel is from the empty scene."""
    frame, empty = scene.frame(index), Scene(noise=0).frame(0)
    return np.maximum(cv2.absdiff(frame.y, empty.y), cv2.resize(cv2.absdiff(frame.v, empty.v), frame.size))


def foot(sighting):
    left, top, width, height = sighting.box
    return (left + width / 2) / 640, (top + height) / 360


def test_a_frame_depends_only_on_the_seed_and_its_index():
    played = street(1)
    for index in (1300, 5, 700):
        played.frame(index)
    assert np.array_equal(played.frame(701).y, street(1).frame(701).y)
    assert not np.array_equal(played.frame(701).y, street(2).frame(701).y)


@given(st.floats(0, 1), st.floats(0.1, 1.4))
def test_ground_and_picture_agree(x, y):
    assert View().to_shares(*View().to_ground((x, y))) == pytest.approx((x, y), abs=1e-9)


@pytest.mark.parametrize(
    "actor",
    [
        *(
            Walker(ACROSS, colour="red", trousers="black", gait=gait, speed_mps=1.5)
            for gait in ("walk", "run", "crawl")
        ),
        Vehicle(ACROSS, colour="red", speed_mps=1.5),
        Cat(ACROSS, colour="black", speed_mps=1.5),
    ],
)
def test_the_truth_is_what_the_picture_shows(actor):
    scene = Scene([actor], noise=0)
    truth, changed = scene.truth(40), change(scene, 40)
    (sighting,) = truth.objects
    assert (sighting.id, sighting.label, sighting.visibility) == (1, actor.label, 1)
    assert sighting.box == cv2.boundingRect(truth.mask)
    assert (changed[truth.mask > 0] > 8).mean() > 0.9
    outside = changed[cv2.dilate(truth.mask, np.ones((5, 5))) == 0]
    assert 0 < np.count_nonzero(outside) < np.count_nonzero(truth.mask) and outside.max() < 85, "only a shadow"


def test_people_shrink_with_distance_and_have_human_proportions():
    far, near = Scene([Walker([(0.3, 0.3)]), Walker([(0.6, 0.9)])]).truth(0).objects
    assert near.box[3] > 1.7 * far.box[3]
    assert 0.15 < near.box[2] / near.box[3] < 0.4
    assert foot(near) == pytest.approx((0.6, 0.9), abs=0.02)


def test_a_script_is_followed():
    path = [(0.2, 0.7), (0.5, 0.7), Wait(3), (0.8, 0.7)]
    scene = Scene([Walker(path, start_seconds=1, speed_mps=2)])
    leg = math.dist(*scene.view.to_ground(path[:2])) / 2
    assert scene.roles(10)[0].journey.end_seconds == pytest.approx(1 + leg + 3 + leg)
    assert scene.truth(9).objects == [] == scene.truth(round(10 * (4 + 2 * leg)) + 1).objects
    first, last = (scene.truth(round(10 * (1 + leg + waited))).objects[0] for waited in (0.5, 2.5))
    assert first == last and foot(first) == pytest.approx((0.5, 0.7), abs=0.02)


def test_an_occluder_hides_only_what_is_behind_it():
    scene = Scene([Walker(ACROSS), Walker([(-0.1, 0.95), (1.1, 0.95)]), Occluder([(0.5, 0.8)], width_m=3)])
    seen = {1: [], 2: []}
    for index in range(20, 60):
        for sighting in scene.truth(index).objects:
            seen[sighting.id].append(sighting.visibility)
    assert seen[1][0] == 1 and seen[1].count(0) >= 10 and min(seen[2]) == 1


@pytest.mark.parametrize(
    "effect",
    [
        Flash(1),
        LightChange(1, 2),
        Infrared(1, 2),
        Headlights(0.5, 2),
        Shake(0.1, 2),
        Rain(0.1, 2),
        Insect(0.5, 2),
        Foliage(1, 2),
        Water(1, 2),
    ],
    ids=lambda effect: type(effect).__name__,
)
def test_effects_change_the_picture_while_they_last_and_are_no_objects(effect):
    scene = Scene([effect], noise=0)
    assert change(scene, 0).max() == 0 == change(scene, 30).max()
    assert np.count_nonzero(change(scene, 11) > 15) > 100
    assert not scene.truth(11).mask.any()


def test_infrared_is_grey_and_noise_is_fresh():
    scene = Scene([Infrared(-60)], noise=4)
    assert (scene.frame(0).u == 128).all()
    assert (scene.frame(0).y.astype(int) - scene.frame(1).y).std() == pytest.approx(4 * math.sqrt(2), rel=0.1)


def test_a_night_hour_has_intruders_of_every_gait_who_come_from_outside():
    scene = night(7)
    people = [role for role in scene.roles(3600) if role.actor.label == "person"]
    assert len(people) == 30 and {role.actor.gait for role in people} == {"walk", "run", "crawl"}
    for role in people:
        start, end = role.journey.start_seconds, role.journey.end_seconds
        present = [
            any(sighting.id == role.id for sighting in scene.truth(index).objects)
            for index in (math.ceil(10 * start), round(5 * (start + end)), int(10 * end))
        ]
        assert present == [False, True, False]
    assert {role.actor.label for role in night(7, intruders=False).roles(3600)} == {"animal"}


@pytest.mark.parametrize("size", [(160, 120), (642, 362), (1280, 720)])
@pytest.mark.parametrize("preset", [street, night])
def test_presets_play_at_any_size_and_nobody_outstays_the_next_minute(preset, size):
    scene = preset(3, View(size))
    assert all(scene.frame(index).size == size for index in range(0, 9000, 101))
    assert all(role.journey.end_seconds < (role.journey.start_seconds // 60 + 2) * 60 for role in scene.roles(3600))
