from dataclasses import replace

import numpy as np
import pytest

from watchline.kernels.boxes import iou
from watchline.kernels.hog import Template
from watchline.vision.adaptation import contest, sampler
from watchline.vision.adaptation.labels import Labelled
from watchline.vision.adaptation.learning import learn_from_teacher, learn_profile
from watchline.vision.adaptation.sampler import Sampler, shoot
from watchline.vision.adaptation.teacher import Network, Teacher
from watchline.vision.analyzer import Analyzer
from watchline.vision.errors import InputError
from watchline.vision.model import Model
from watchline.vision.profile import Profile
from watchline.vision.settings import AnalysisSettings
from watchline.workers.simulation import Cat, Foliage, Infrared, Scene, Walker, empty

PERSON = Model.load("person")
BUSH = Foliage(box=(0.75, 0.35, 0.15, 0.35), sway=0.12)
SECONDS = 36


def crossings(kind, seed, every_seconds=2.5, **options):
    random = np.random.default_rng(seed)
    for number, start in enumerate(np.arange(1, SECONDS, every_seconds)):
        path = [(-0.1, random.uniform(0.45, 0.95)), (1.1, random.uniform(0.45, 0.95))]
        yield kind(path[:: 1 if number % 2 else -1], start_seconds=float(start), seed=100 * seed + number, **options)


def yard(seed, *extras):
    return Scene([*crossings(Walker, seed), BUSH, *extras], seed=seed, fps=7)


def sample(scene, profile=None, seconds=SECONDS):
    analyzer, shots = Analyzer(AnalysisSettings(), [PERSON], profile), Sampler(0.5)
    for frame in scene.frames(seconds):
        update = analyzer.process(frame)
        shots.add(analyzer.sight, update)
    shots.finish()
    return shots


def f1(scene, profile, label="person", true_label="person"):
    """Of the tracks' points, against the simulator's truth."""
    analyzer = Analyzer(AnalysisSettings(classes=(label,)), [PERSON], profile)
    points = np.concatenate([analyzer.process(frame).points for frame in scene.frames(SECONDS)])
    hits = objects = 0
    for index in range(SECONDS * 7):
        truth = np.float32([each.box for each in scene.truth(index).objects if each.label == true_label]).reshape(-1, 4)
        found = points["box"][np.rint(points["time"] * 7) == index] * np.float32([640, 360, 640, 360])
        hits, objects = hits + (iou(truth, found) > 0.4).any(axis=1).sum(), objects + len(truth)
    return 2 * hits / (objects + len(points))


@pytest.fixture(scope="module")
def shots():
    return sample(yard(1)).shots("day")


@pytest.fixture(scope="module")
def learned(shots):
    return learn_profile(shots, [PERSON], Profile())


def test_a_camera_learns_its_true_perspective(learned):
    scene = yard(2)
    boxes = np.float32([each.box for index in range(50, 250, 5) for each in scene.truth(index).objects])
    ratios = learned.profile.perspectives["person"].in_pixels((640, 360)).heights(boxes) / boxes[:, 3]
    assert learned.promoted
    assert np.abs(np.log(ratios)).mean() < 0.08


def test_learning_again_and_again_does_not_drift(learned):
    profile = learned.profile
    for day in range(3, 8):
        profile = learn_profile(sample(yard(day), profile).shots("day"), [PERSON], profile).profile
    assert f1(yard(2), profile) >= max(f1(yard(2), None) - 0.01, 0.85)


@pytest.mark.parametrize("scene", [empty(), Scene([BUSH], fps=7)], ids=["empty", "bush"])
def test_a_scene_without_people_changes_nothing(learned, scene):
    outcome = learn_profile(sample(scene, learned.profile).shots("day"), [PERSON], learned.profile)
    assert outcome.profile is learned.profile


def test_tracks_that_the_general_model_does_not_recognise_teach_nothing(shots):
    def on_nothing(shot):
        points = shot.points.copy()
        points["box"][:, 0] = 1 - points["box"][:, 0] - points["box"][:, 2]
        return replace(shot, points=points)

    (verdict,) = learn_profile([on_nothing(shot) for shot in shots], [PERSON], Profile()).verdicts
    assert not verdict.promoted
    assert verdict.objects < contest.MIN_OBJECTS


@pytest.mark.parametrize("shift", [-4, 5])
def test_a_model_that_misses_or_invents_people_is_not_promoted(shots, monkeypatch, shift):
    biases = PERSON.template.biases + np.float32([shift, 0, 0, 0, 0])
    worse = replace(PERSON, template=Template(PERSON.window, PERSON.template.weights, biases))
    monkeypatch.setattr(contest, "_train", lambda *_: worse)
    outcome = learn_profile(shots, [PERSON], Profile())
    assert outcome.verdicts[0].after < outcome.verdicts[0].before
    assert outcome.profile == Profile()


def test_the_night_gets_a_model_of_its_own(learned):
    night = sample(yard(3, Infrared(-1)))
    assert night.count("day") == 0
    models = learn_profile(night.shots("night"), [PERSON], learned.profile).profile.models
    assert models["person", "day"] is learned.profile.models["person", "day"]
    assert ("person", "night") in models


def test_the_sample_is_bounded_and_spans_the_footage(monkeypatch):
    monkeypatch.setattr(sampler, "MAX_SHOTS", 12)
    times = [shot.time for shot in sample(yard(1)).shots("day")]
    assert 6 <= len(times) <= 12
    assert times[0] < 5 < SECONDS - 8 < times[-1]


def test_a_teacher_gives_a_camera_a_class_that_no_model_knows():
    def cats(seed):
        return Scene([*crossings(Cat, seed, 2, speed_mps=1.2), *crossings(Walker, seed + 9, 8)], seed=seed, fps=7)

    def truth(_):
        return [
            {"label": each.label, "score": 0.9, "box": {"xmin": x, "ymin": y, "xmax": x + w, "ymax": y + h}}
            for each in scene.truth(index).objects
            for x, y, w, h in [each.box]
        ]

    scene, analyzer, labelled = cats(1), Analyzer(AnalysisSettings(), []), []
    teacher = Teacher(Network(["person", "Animal"], truth), ["animal"])
    for index, frame in enumerate(scene.frames(SECONDS)):
        update = analyzer.process(frame)
        if index % 4 == 3:
            labelled.append(teacher.label(frame, shoot(analyzer.sight, update))["animal"])
    profile = Profile.load(learn_from_teacher({"animal": labelled}, [PERSON]).profile.to_bytes())
    assert f1(cats(2), profile, "animal", "animal") > 0.7


def test_a_teachers_doubtful_boxes_make_no_crowd(shots):
    boxes = np.float32([[40 * number + 10, 150, 30, 80] for number in range(14)])
    labelled = [Labelled(shot, boxes, np.arange(14), np.arange(14) < 2, boxes[:0]) for shot in shots[:12]]
    assert learn_from_teacher({"person": labelled}, [PERSON]).profile.density is None


def test_a_teacher_names_what_it_knows():
    network = Network(["N/A", "car", "Dog"], list)
    assert Teacher(network).classes == ["vehicle"]
    with pytest.raises(InputError, match="does not know 'ship'; it knows car, dog"):
        Teacher(network, ["ship"])
