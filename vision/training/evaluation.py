"""Detection in still pictures, and its average precision as COCO defines it."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from watchline.kernels.boxes import Boxes, covered, iou
from watchline.kernels.hog import Picture
from watchline.vision.frame import Pixels
from watchline.vision.model import Model, confidence, one_each, whole_picture
from watchline.vision.training.dataset import Photo

MAX_DETECTIONS = 100
WEAKEST_MARGIN = -1.2
_MAX_CELLS = 4_000_000
_MAX_CANDIDATES = 10_000
_MATCH_IOU = 0.5
_RECALL_STEPS = np.linspace(0, 1, 101)


class Truth(Protocol):
    @property
    def boxes(self) -> Boxes: ...

    @property
    def ignored(self) -> Boxes: ...


@dataclass(frozen=True)
class Curve:
    """Precision and recall at each detection's score, from the highest down."""

    scores: NDArray[np.float32]
    precision: NDArray[np.float64]
    recall: NDArray[np.float64]

    @property
    def average_precision(self) -> float:
        best_beyond = np.append(np.maximum.accumulate(self.precision[::-1])[::-1], 0)
        return float(best_beyond[np.searchsorted(self.recall, _RECALL_STEPS)].mean())

    @property
    def f1(self) -> NDArray[np.float64]:
        return 2 * self.precision * self.recall / np.maximum(self.precision + self.recall, 1e-9)

    def f1_at(self, threshold: float) -> float:
        above = int((self.scores >= threshold).sum())
        return float(self.f1[above - 1]) if above else 0.0


def detect_in_picture(model: Model, luma: Pixels, min_height_px: float | None = None) -> Boxes:
    """Boxes and their confidence, best first. By default, objects may be as small as those the model was trained on."""
    picture = Picture(luma)
    # However large the picture, the finest scale has no more cells than this.
    limit = model.window.object_cells * (luma.size / _MAX_CELLS) ** 0.5
    regions = whole_picture(model.window, picture.size, max(min_height_px or model.min_height_px, limit))
    found = model.template.scan(picture, regions, WEAKEST_MARGIN)[:, :5]
    found = one_each(found[np.argsort(-found[:, 4])[:_MAX_CANDIDATES]])
    found[:, 4] = confidence(found[:, 4])
    return found


def detect_in_photos(
    model: Model,
    photos: Sequence[Photo],
    min_height_px: float | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Iterator[Boxes]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        found = pool.map(lambda photo: detect_in_picture(model, photo.luma(), min_height_px), photos)
        for number, boxes in enumerate(found, start=1):
            progress(number, len(photos))
            yield boxes


def coco_results(photos: Sequence[Photo], detections: Iterable[Boxes], folder: Path = Path()) -> list[dict[str, Any]]:
    """Files are named from `folder`."""
    names = (Path(os.path.relpath(photo.path, folder)).as_posix() for photo in photos)
    return [
        {
            "image_id": photo.id,
            "file_name": name,
            "category_id": 1,
            "bbox": [round(value, 2) for value in box],
            "score": round(score, 6),
        }
        for photo, name, found in zip(photos, names, detections, strict=True)
        for *box, score in found.tolist()
    ]


def score_detections(photos: Sequence[Truth], detections: Iterable[Boxes]) -> Curve:
    """`detections` has each photo's boxes, best first."""
    rows = np.concatenate([_judge(photo, found) for photo, found in zip(photos, detections, strict=True)])
    scores, right = rows[np.argsort(-rows[:, 0], kind="stable")].T
    hits = np.cumsum(right, dtype=np.float64)
    return Curve(scores, hits / np.arange(1, len(hits) + 1), hits / max(sum(len(photo.boxes) for photo in photos), 1))


def _judge(photo: Truth, found: Boxes) -> NDArray[np.float32]:
    """Rows of score and rightness, without the misses that lie in an ignored area."""
    found = found[:MAX_DETECTIONS]
    overlap = iou(found, photo.boxes)
    right = np.zeros(len(found), bool)
    for number, row in enumerate(overlap):
        if row.max(initial=0) >= _MATCH_IOU:
            right[number] = True
            overlap[:, row.argmax()] = 0
    counted = right | (covered(found, photo.ignored) < _MATCH_IOU).all(axis=1)
    return np.column_stack([found[:, 4], right]).astype(np.float32)[counted]
