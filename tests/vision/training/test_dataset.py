import json

import cv2
import numpy as np
import pytest

from watchline.vision.training.dataset import read_dataset

RAMP = np.tile(np.arange(256), (4, 1))
CATEGORIES = [
    {"id": 0, "name": "vehicles"},
    {"id": 1, "name": "car", "supercategory": "vehicles"},
    {"id": 2, "name": "bus", "supercategory": "vehicles"},
    {"id": 3, "name": "dog"},
    {"id": 4, "name": "person"},
]


@pytest.mark.parametrize(
    ("name", "pixels"),
    [
        ("full.png", (RAMP * 257).astype(np.uint16)),
        ("thermal.png", (RAMP * 2 + 7000).astype(np.uint16)),
        ("float.tif", (RAMP / 255).astype(np.float32)),
    ],
)
def test_a_deep_picture_keeps_its_contrast(tmp_path, name, pixels):
    cv2.imwrite(tmp_path / name, pixels)
    assert (read_dataset(tmp_path).photos[0].luma() == RAMP).all()


@pytest.mark.parametrize(
    ("label", "classes"),
    [("Car", ["car"]), ("vehicles", ["bus", "car"]), ("person", []), ("thing", ["bus", "car", "dog"])],
)
def test_a_label_chooses_the_boxes(tmp_path, label, classes):
    (tmp_path / "a.png").touch()
    boxes = [{"image_id": 1.0, "category_id": category, "bbox": [0, 0, 9, 9]} for category in (1, 2, 3)]
    labels = {"images": [{"id": 1, "file_name": "a.png"}], "annotations": boxes, "categories": CATEGORIES}
    (tmp_path / "boxes.json").write_text(json.dumps(labels))
    dataset = read_dataset(tmp_path, label)
    assert (dataset.classes, dataset.objects) == (classes, len(classes))
