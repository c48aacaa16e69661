from pathlib import Path

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from watchline.vision.training.dataset import Photo
from watchline.vision.training.evaluation import coco_results, score_detections


@pytest.mark.parametrize("seed", range(8))
def test_average_precision_is_that_of_pycocotools(seed):
    random, photos, detections = np.random.default_rng(seed), [], []
    for number in range(1, 12):
        boxes, ignored = (random.uniform(10, 90, (random.integers(most), 4)).astype(np.float32) for most in (6, 2))
        found = np.vstack([boxes, boxes, random.uniform(10, 90, (4, 4))])
        found = np.column_stack([found + random.uniform(-9, 9, found.shape), random.random(len(found))]).round(2)
        photos.append(Photo(Path(f"{number}.jpg"), number, boxes, ignored))
        detections.append(found[np.argsort(-found[:, 4])].astype(np.float32))
    labels = [
        {"image_id": photo.id, "category_id": 1, "bbox": box, "area": box[2] * box[3], "iscrowd": crowd}
        for photo in photos
        for crowd, boxes in enumerate([photo.boxes, photo.ignored])
        for box in boxes.tolist()
    ]
    truth = COCO()
    truth.dataset = {
        "images": [{"id": photo.id} for photo in photos],
        "categories": [{"id": 1}],
        "annotations": [label | {"id": number} for number, label in enumerate(labels, start=1)],
    }
    truth.createIndex()
    reference = COCOeval(truth, truth.loadRes(coco_results(photos, detections)), "bbox")
    reference.evaluate()
    reference.accumulate()
    reference.summarize()
    assert score_detections(photos, detections).average_precision == pytest.approx(reference.stats[1], abs=1e-6)
