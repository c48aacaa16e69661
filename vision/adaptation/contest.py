"""Trains a camera's own model on most of its shots, and lets the rest judge it against the one in use."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from watchline.vision.adaptation.labels import Labelled
from watchline.vision.adaptation.scenes import shot_scenes
from watchline.vision.finder import Finder
from watchline.vision.model import MIN_HEIGHT_PX, Model
from watchline.vision.perspective import MIN_TRACKS, Perspective, fit_perspective
from watchline.vision.silhouette import with_silhouette
from watchline.vision.training.evaluation import score_detections
from watchline.vision.training.trainer import Recipe, Trainer, choose_window

MIN_OBJECTS = 60
MIN_JUDGED_OBJECTS = 15
MIN_GAIN = 0.003
MIN_F1 = 0.3
"""Below this a model does more harm than good, even where there was none."""
_BLOCKS = 12
_KEPT_APART = (1, 5, 10)
"""The shots are cut into blocks of time, and these blocks judge. Neighbouring shots are too alike to be split."""


@dataclass(frozen=True)
class Entry:
    model: Model
    perspective: Perspective | None


@dataclass(frozen=True)
class Verdict:
    label: str
    objects: int
    """How many model-labelled objects the shots held."""
    before: float | None = None
    after: float | None = None
    """F1 on the shots kept apart; None where there were too few objects to learn from."""

    @property
    def promoted(self) -> bool:
        return self.before is not None and self.after is not None and self.after >= max(self.before + MIN_GAIN, MIN_F1)


def hold_contest(
    label: str, labelled: Sequence[Labelled], start: Model | None, holder: Entry | None, complete: bool
) -> tuple[Verdict, Entry | None]:
    """The verdict and, if it is promoted, the winner. The new model stays close to `start`."""
    objects = _count(labelled)
    learning, judging = _split(labelled)
    if _count(learning) < MIN_OBJECTS or _count(judging) < MIN_JUDGED_OBJECTS or _tracks(learning) < MIN_TRACKS:
        return Verdict(label, objects), None
    perspective = _fit_perspective(learning)
    if perspective:
        learning, judging = _split([each.fitting(perspective) for each in labelled])
    challenger = Entry(_train(label, learning, start, perspective, complete), perspective)
    before = _judge(judging, holder, perspective) if holder else 0.0
    verdict = Verdict(label, objects, before, _judge(judging, challenger, perspective))
    return verdict, challenger if verdict.promoted else None


def _train(
    label: str, labelled: Sequence[Labelled], start: Model | None, perspective: Perspective | None, complete: bool
) -> Model:
    scenes = shot_scenes(labelled, perspective, complete)
    if start is None:
        window = choose_window(np.concatenate([each.boxes[each.sure] for each in labelled]))
        template = Trainer(scenes, Recipe(window, penalty=200, negatives=10_000), threads=1).train()
        return Model(label, template, max(window.height_px, MIN_HEIGHT_PX))
    recipe = Recipe(start.window, rounds=1, penalty=500, box_penalty=10_000, negatives=10_000, mistake_iou=0.35)
    template = Trainer(scenes, recipe, threads=1, start=with_silhouette(start).template).train()
    return Model(label, template, start.min_height_px)


def _judge(labelled: Sequence[Labelled], entry: Entry, perspective: Perspective | None) -> float:
    """F1 of the detections that could start a track. Every entry sees the same views, the empty scene among them."""
    views, detections = [], []
    for number, scene in enumerate(shot_scenes(labelled, perspective, complete=True)):
        finder = Finder(entry.model, scene.labelled.shot.size, entry.perspective)
        for view, regions in scene.search_views(entry.model.window, np.random.default_rng(number)):
            views.append(view)
            detections.append(finder.find_in(view.picture, regions))
    return score_detections(views, detections).f1_at(0.5)


def _split(labelled: Sequence[Labelled]) -> tuple[list[Labelled], list[Labelled]]:
    """The shots to learn from, and those kept apart."""
    learning: list[Labelled] = []
    judging: list[Labelled] = []
    for number, each in enumerate(labelled):
        (judging if number * _BLOCKS // len(labelled) in _KEPT_APART else learning).append(each)
    return learning, judging


def _fit_perspective(labelled: Sequence[Labelled]) -> Perspective | None:
    boxes = [each.boxes[each.sure] / np.tile(each.shot.size, 2).astype(np.float32) for each in labelled]
    return fit_perspective(np.concatenate(boxes), np.concatenate([each.tracks[each.sure] for each in labelled]))


def _count(labelled: Sequence[Labelled]) -> int:
    return sum(int(each.sure.sum()) for each in labelled)


def _tracks(labelled: Sequence[Labelled]) -> int:
    return len({track for each in labelled for track in each.tracks[each.sure]})
