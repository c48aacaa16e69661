"""Trains a detector on labelled photographs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from watchline.kernels.boxes import covered
from watchline.vision.errors import InputError
from watchline.vision.model import MIN_HEIGHT_PX, Model, check_label
from watchline.vision.training.dataset import LABELS, Dataset, Photo
from watchline.vision.training.scenes import PhotoScene
from watchline.vision.training.trainer import Recipe, Report, Trainer, choose_window

MIN_BOXES = 10
_WANTED_OBJECTS = 15_000
_MAX_VARIATIONS = 30
_MIN_LENGTH_PX, _MIN_BREADTH_PX = 7, 2
"""A smaller box is a slip of the mouse. Enlarged to a window it is blank, and would teach that blank is the object."""
_MIN_SHARE_INSIDE = 0.5
_UNUSABLE = f"under {_MIN_LENGTH_PX} px long or mostly outside their picture"


def train_on_photos(datasets: Sequence[Dataset], label: str, report: Report = lambda step: None) -> Model:
    """Pictures in a dataset without labels must show none of the objects. Boxes must be `usable`."""
    check_label(label)
    boxes = np.concatenate([photo.boxes for dataset in datasets for photo in dataset.photos])
    if len(boxes) < MIN_BOXES:
        raise InputError(f"training needs at least {MIN_BOXES} boxes in a {LABELS}, and the data has {len(boxes)}")
    variations = min(_WANTED_OBJECTS // len(boxes), _MAX_VARIATIONS)
    scenes = [PhotoScene(photo, bool(dataset.labels), variations) for dataset in datasets for photo in dataset.photos]
    template = Trainer(scenes, Recipe(choose_window(boxes))).train(report)
    return Model(label, template, max(round(float(np.quantile(boxes[:, 3], 0.02))), MIN_HEIGHT_PX))


def usable(dataset: Dataset) -> tuple[Dataset, str | None]:
    """Without the boxes that can teach nothing, and a note on those. If they are most, the labels are refused."""
    sifted = replace(dataset, photos=[_usable(photo) for photo in dataset.photos])
    if not (lost := dataset.objects - sifted.objects):
        return sifted, None
    note = f"{dataset.labels}: {lost:,} of {dataset.objects:,} boxes are {_UNUSABLE}"
    if lost > sifted.objects:
        raise InputError(f"{note}; a box is left, top, width and height in pixels")
    return sifted, f"{note}, and are left out"


def _usable(photo: Photo) -> Photo:
    if not len(boxes := photo.boxes):
        return photo
    whole = np.array([[0, 0, *(photo.size or photo.luma().shape[::-1])]], np.float32)
    good = (boxes[:, 2:].max(axis=1) >= _MIN_LENGTH_PX) & (boxes[:, 2:].min(axis=1) >= _MIN_BREADTH_PX)
    good &= covered(boxes, whole)[:, 0] >= _MIN_SHARE_INSIDE
    return replace(photo, boxes=boxes[good], ignored=np.concatenate([photo.ignored, boxes[~good]]))
