import json

import cv2
import numpy as np
import pytest

from tests.parts import footage
from watchline.cli.main import main
from watchline.vision.model import Model


def write_signs(folder, seed, count):
    """Triangles of many sizes among rectangles and circles, with COCO labels."""
    random, images, annotations = np.random.default_rng(seed), [], []
    (folder / "images").mkdir(parents=True)
    for number in range(count):
        picture = random.normal(120, 6, (120, 200)).astype(np.uint8)
        for x, y, size, shade in random.integers((0, 0, 5, 0), (200, 120, 25, 255), (6, 4)).tolist():
            cv2.circle(picture, (x, y), size, shade, -1)
            cv2.rectangle(picture, (y, x // 2), (y + size, x // 2 + 2 * size), shade, -1)
        x, y, size = random.integers((0, 0, 30), (140, 60, 60)).tolist()
        cv2.fillPoly(picture, [np.array([(x, y + size), (x + size, y + size), (x + size // 2, y)])], 250 * (number % 2))
        cv2.imwrite(str(folder / "images" / f"{number}.png"), picture)
        images.append({"id": 100 + number, "file_name": f"images/{number}.png"})
        annotations.append({"image_id": 100 + number, "category_id": 7, "bbox": [x, y, size, size]})
    labels = {"images": images, "annotations": annotations, "categories": [{"id": 7, "name": "sign"}]}
    (folder / "boxes.json").write_text(json.dumps(labels))
    return labels


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*words):
        with pytest.raises(SystemExit) as ended:
            main(" ".join(map(str, words)).split())
        return ended.value.code, *capsys.readouterr()

    return run


def test_a_trained_model_finds_its_objects_in_new_pictures(run, tmp_path):
    write_signs(tmp_path / "train", 0, 30)
    truth = write_signs(tmp_path / "test", 1, 20)
    assert run("train detector train -o sign.npz")[0] == 0
    assert Model.load("sign.npz").label == "sign"
    assert json.loads(run("evaluate sign.npz test --json")[1])["ap50"] > 0.9
    assert run("detect sign.npz test -o found.json")[0] == 0
    best = json.loads((tmp_path / "found.json").read_text())[0]
    assert (best["image_id"], best["category_id"]) == (100, 1)
    assert best["bbox"] == pytest.approx(truth["annotations"][0]["bbox"], abs=5)


@pytest.mark.parametrize(
    ("model", "data", "least"), [("person", "people/test", 0.84), ("vehicle", "vehicles/roads_test", 0.74)]
)
def test_the_shipped_models_keep_their_precision(run, model, data, least):
    assert json.loads(run("evaluate", model, footage(data), "--json")[1])["ap50"] >= least


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda labels: labels["annotations"][3].update(bbox=[1, 2, -3, 4]), "annotations.3.bbox.2"),
        (lambda labels: labels["annotations"][3].update(image_id=5), "image 5, which is not listed"),
        (lambda labels: labels["images"][0].update(file_name="gone.png"), "gone.png"),
        (lambda labels: labels["images"][0].update(file_name="boxes.json"), "not a picture"),
        (lambda labels: labels.update(annotations=labels["annotations"][:2]), "at least 10 boxes"),
        (lambda labels: labels.pop("images"), "images: Field required"),
    ],
)
def test_bad_labels_get_one_line_and_leave_the_old_model(run, tmp_path, change, cause):
    labels = write_signs(tmp_path / "data", 0, 12)
    change(labels)
    (tmp_path / "data" / "boxes.json").write_text(json.dumps(labels))
    (tmp_path / "model").write_text("old")
    status, _, error = run("train detector data -o model")
    assert (status, error.strip().count("\n"), (tmp_path / "model").read_text()) == (1, 0, "old")
    assert cause in error


def test_a_picture_smaller_than_any_object_has_no_detections(run, tmp_path):
    cv2.imwrite("dot.png", np.zeros((1, 1), np.uint8))
    assert run("detect person dot.png -o found.json")[0] == 0
    assert json.loads((tmp_path / "found.json").read_text()) == []
