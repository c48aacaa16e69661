"""Trains a detector on labelled photographs."""

from collections.abc import Callable, Sequence

import numpy as np

from watchline.vision.errors import InputError
from watchline.vision.model import MIN_HEIGHT_PX, Model, check_label
from watchline.vision.training.dataset import LABELS, Dataset
from watchline.vision.training.scenes import PhotoScene
from watchline.vision.training.trainer import Recipe, Trainer, choose_window

MIN_BOXES = 10
_WANTED_OBJECTS = 15_000
_MAX_VARIATIONS = 30


def train_on_photos(
    datasets: Sequence[Dataset], label: str, report: Callable[[str], None] = lambda step: None
) -> Model:
    """Pictures in a dataset without labels must show none of the objects."""
    check_label(label)
    boxes = np.concatenate([photo.boxes for dataset in datasets for photo in dataset.photos])
    if len(boxes) < MIN_BOXES:
        raise InputError(f"training needs at least {MIN_BOXES} boxes in a {LABELS}, and the data has {len(boxes)}")
    variations = min(_WANTED_OBJECTS // len(boxes), _MAX_VARIATIONS)
    scenes = [PhotoScene(photo, dataset.labelled, variations) for dataset in datasets for photo in dataset.photos]
    template = Trainer(scenes, Recipe(choose_window(boxes))).train(report)
    return Model(label, template, max(round(float(np.quantile(boxes[:, 3], 0.02))), MIN_HEIGHT_PX))
