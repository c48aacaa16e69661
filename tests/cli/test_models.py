import json
import shutil
import subprocess
import sys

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
        (lambda labels: labels["images"][0].update(width=400, height=240), "200x120 upright, but labelled as 400x240"),
        (lambda labels: [box.update(bbox=[0.5, 0.5, 0.1, 0.2]) for box in labels["annotations"]], "give pixels"),
        (lambda labels: [box.update(bbox=[900, 5, 40, 40]) for box in labels["annotations"]], "12 of 12 boxes"),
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


def test_boxes_that_can_teach_nothing_do_not_spoil_the_model(run, tmp_path):
    labels = write_signs(tmp_path / "data", 0, 12)
    write_signs(tmp_path / "test", 1, 10)
    slips = [[9, 9, 1e-50, 1e-50], [9, 9, 1, 1], [50, 50, 2, 3], [0, 0, 999_999, 999_999], [500, 9, 40, 40]]
    labels["annotations"] += [{"image_id": "100", "category_id": "7", "bbox": box} for box in slips]
    (tmp_path / "data" / "boxes.json").write_text(json.dumps(labels))
    status, output, error = run("train detector data -o sign.npz")
    assert status == 0 and "on 12 boxes" in output and "5 of 17 boxes" in error
    assert json.loads(run("evaluate sign.npz test --json")[1])["ap50"] > 0.8


def test_labels_under_another_name_are_not_taken_for_background(run, tmp_path):
    for folder in ("data", "more"):
        write_signs(tmp_path / folder, 0, 12)
    (tmp_path / "more" / "boxes.json").rename("more/export.json")
    assert "if more/export.json holds the labels" in run("train detector data more -o sign.npz")[2]
    assert json.loads(run("evaluate person more/export.json --json")[1])["objects"] == 12


@pytest.mark.parametrize("command", ["detect person data", "train detector data"])
def test_no_picture_is_overwritten(run, tmp_path, command):
    write_signs(tmp_path / "data", 0, 12)
    assert "is an input" in run(command, "-o data/images/3.png")[2]
    assert cv2.imread("data/images/3.png") is not None


def test_results_on_standard_output_are_json_alone_and_tell_namesakes_apart(tmp_path):
    for folder in ("north", "south"):
        (tmp_path / folder).mkdir()
        shutil.copy(footage("people/test") / "images" / "crop001501.jpg", tmp_path / folder / "1.jpg")
    command = [sys.executable, "-c", "from watchline.cli.main import main; main()", "detect", "person", ".", "-o", "-"]
    results = json.loads(subprocess.run(command, cwd=tmp_path, check=True, capture_output=True).stdout)
    assert {(each["image_id"], each["file_name"]) for each in results} == {(1, "north/1.jpg"), (2, "south/1.jpg")}


@pytest.mark.parametrize("shape", [(1, 1), (12, 30_000)])
def test_a_blank_dot_or_strip_has_no_detections(run, tmp_path, shape):
    cv2.imwrite("dot.png", np.zeros(shape, np.uint8))
    assert run("detect person dot.png -o found.json --min-height-px 8")[0] == 0
    assert json.loads((tmp_path / "found.json").read_text()) == []
