"""The kernels beside OpenCV and scikit-learn: background, whole-picture scan, and SGD."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks import background
from benchmarks.data import DATA
from benchmarks.figures import Figure, cpu_seconds, run
from benchmarks.peers import ask
from watchline.kernels import sgd
from watchline.kernels.boxes import centres
from watchline.kernels.hog import MAX_VALUE, Picture, Window
from watchline.vision.model import Model
from watchline.vision.training.dataset import read_dataset
from watchline.vision.training.evaluation import detect_in_photos, detect_in_picture, score_detections

PERSON_PX = 96
TIMED_PICTURES = 12
SAMPLES, VALUES = 74_000, 6_552
PENALTY = 0.01 * MAX_VALUE**2


def detector() -> Iterator[Figure]:
    model, photos = Model.load("person"), read_dataset(DATA / "people" / "test").photos
    peer = ask("opencv_hog", [photo.path for photo in photos[:TIMED_PICTURES]])
    pictures = [cv2.resize(photo.luma(), (640, 480)) for photo in photos[:TIMED_PICTURES]]
    seconds = cpu_seconds(lambda: [detect_in_picture(model, each, PERSON_PX) for each in pictures]) / len(pictures)
    times = f"OpenCV {peer * 1000:.1f} ms, ours {seconds * 1000:.2f} ms"
    yield Figure("Scan of 640x480 for people from 96 px, times faster", peer / seconds, 8, 15, times)
    for name, height in (("from 96 px", PERSON_PX), ("default heights", None)):
        ours = score_detections(photos, detect_in_photos(model, photos, height)).average_precision
        yield Figure(f"AP50 on people/test, {name}", ours, 0.78, 0.88, "OpenCV, as published: 0.72")
    roads = read_dataset(DATA / "vehicles" / "roads_test").photos
    curve = score_detections(roads, detect_in_photos(Model.load("vehicle"), roads))
    yield Figure("AP50 on vehicles/roads_test", curve.average_precision)


def real_windows() -> tuple[sgd.Samples, np.ndarray]:
    """Windows near people, and four times as many at random places in the same pictures."""
    random, window = np.random.default_rng(0), Window(21, 10, 16, 0.34)
    photos = read_dataset(DATA / "people" / "train").photos
    count = SAMPLES // len(photos) + 1
    samples, positive = [], []
    for photo in photos:
        picture, on_person = Picture(photo.luma()), np.arange(count) % 5 == 0
        boxes = photo.boxes[random.integers(len(photo.boxes), size=count)]
        near = np.column_stack([centres(boxes), boxes[:, 3]]) + random.normal(0, 0.02, (count, 3)) * boxes[:, 3:]
        anywhere = random.uniform((0, 0, 64), (*picture.size, 256), (count, 3))
        places = np.where(on_person[:, None], near, anywhere).astype(np.float32)
        samples.append(picture.describe(window, places).reshape(count, -1)[:, :VALUES])
        positive.append(on_person)
    return np.concatenate(samples)[:SAMPLES], np.concatenate(positive)[:SAMPLES]


def learner() -> Iterator[Figure]:
    samples, positive = real_windows()
    with TemporaryDirectory() as folder:
        np.save(Path(folder) / "samples.npy", samples)
        np.save(Path(folder) / "positive.npy", positive)
        peer = ask("scikit_sgd", folder, MAX_VALUE, PENALTY)

    def epoch() -> sgd.Linear:
        return sgd.fit(samples, *sgd.class_bounds(positive), np.random.default_rng(0).permutation(SAMPLES), PENALTY)

    def loss(linear: sgd.Linear) -> float:
        hinge = np.maximum(1 - np.where(positive, 1, -1) * linear.scores(samples), 0)
        return float(hinge.mean() + PENALTY / 2 * linear.weights @ linear.weights)

    seconds, theirs = cpu_seconds(epoch), loss(sgd.Linear(np.array(peer["weights"], np.float32), peer["bias"]))
    times = f"scikit-learn {peer['seconds']:.3f} s, ours {seconds:.3f} s"
    yield Figure("SGD epoch on 74,000 x 6,552, times faster", peer["seconds"] / seconds, 3, 5, times)
    ratio = loss(epoch()) / theirs
    yield Figure("Regularised hinge loss after it, over the peer's", ratio, 1, None, f"scikit-learn {theirs:.4f}", True)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    run({"background": background.figures, "detector": detector, "sgd": learner})
