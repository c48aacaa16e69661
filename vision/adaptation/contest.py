"""Trains a camera's own model on most of its shots, and lets the rest judge it against the one in use."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from watchline.vision.adaptation.labels import Labelled
from watchline.vision.adaptation.mistakes import Mistake, MistakeScene
from watchline.vision.adaptation.scenes import shot_scenes
from watchline.vision.adaptation.staging import cut_out
from watchline.vision.finder import Finder
from watchline.vision.model import MIN_HEIGHT_PX, Model
from watchline.vision.perspective import MIN_TRACKS, Perspective, fit_perspective
from watchline.vision.silhouette import with_silhouette
from watchline.vision.training.evaluation import score_detections
from watchline.vision.training.scenes import Scene
from watchline.vision.training.trainer import Recipe, Trainer, choose_window

MIN_OBJECTS = 60
MIN_JUDGED_OBJECTS = 15
MIN_GAIN = 0.003
MIN_F1 = 0.3
"""Below this a model does more harm than good, even where there was none."""
MAX_LOSS = 0.02
"""Of F1, for a model that halves the confirmed false alarms."""
_LEAST_TO_CORRECT = 15, 5, 2
"""Objects, judged objects and tracks. A correction needs few, since they only hold the model where it is."""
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
    mistakes: int = 0
    """How many confirmed false alarms it was given."""
    false_before: int = 0
    false_after: int = 0
    """In how many views of those the model would start a track."""

    @property
    def promoted(self) -> bool:
        if self.before is None or self.after is None or self.false_after > self.false_before:
            return False
        corrects = self.false_before > 0 and 2 * self.false_after <= self.false_before
        return self.after >= max(self.before - MAX_LOSS if corrects else self.before + MIN_GAIN, MIN_F1)


def hold_contest(
    label: str,
    labelled: Sequence[Labelled],
    start: Model | None,
    holder: Entry | None,
    complete: bool,
    mistakes: Sequence[Mistake] = (),
) -> tuple[Verdict, Entry | None]:
    """The verdict and, if it is promoted, the winner. The new model stays close to `start`.

    A model that repeats `mistakes` is corrected first, and the `holder`, so corrected, then competes as well.
    """
    verdict = Verdict(label, _count(labelled), mistakes=len(mistakes))
    learning, judging = _split(labelled)
    enough = _suffice(learning, judging, MIN_OBJECTS, MIN_JUDGED_OBJECTS, MIN_TRACKS)
    if not (enough or (mistakes and _suffice(learning, judging, *_LEAST_TO_CORRECT))):
        return verdict, None
    perspective = _fit_perspective(learning) if enough else None
    if perspective:
        learning, judging = _split([each.fitting(perspective) for each in labelled])
    entries = [Entry(_train(label, learning, start, perspective, complete), perspective)] if enough else []
    cutouts = cut_out(labelled) if mistakes else []
    wrong = [MistakeScene(glimpse, cutouts) for mistake in mistakes for glimpse in mistake.glimpses]
    verdict = replace(verdict, before=0.0)
    if holder:
        verdict = replace(verdict, before=_judge(judging, holder, perspective), false_before=_fooled(wrong, holder))
        entries += [holder] if verdict.false_before or not entries else []
    challengers = [_correct(each, learning, wrong, complete) if _fooled(wrong, each) else each for each in entries]
    results = [
        (replace(verdict, after=_judge(judging, each, perspective), false_after=_fooled(wrong, each)), each)
        for each in challengers
    ]
    verdict, best = max(results, key=lambda result: (result[0].promoted, -result[0].false_after, result[0].after))
    return verdict, best if verdict.promoted else None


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


def _correct(entry: Entry, labelled: Sequence[Labelled], wrong: Sequence[Scene], complete: bool) -> Entry:
    """A step of its own, because a few mistakes would count for nothing among a whole training's negatives."""
    model = entry.model
    scenes = [*shot_scenes(labelled, entry.perspective, complete), *wrong]
    recipe = Recipe(model.window, rounds=2, penalty=500, box_penalty=1e6, negatives=1000, mistake_iou=0.35)
    template = Trainer(scenes, recipe, threads=1, start=with_silhouette(model).template).train()
    return replace(entry, model=replace(model, template=template))


def _fooled(wrong: Sequence[MistakeScene], entry: Entry) -> int:
    """The views of mistakes in which a detection could start a track."""
    count = 0
    for number, scene in enumerate(wrong):
        finder = Finder(entry.model, scene.glimpse.size, entry.perspective)
        for view, regions in scene.search_views(entry.model.window, np.random.default_rng(number)):
            count += bool((finder.find_in(view.picture, regions)[:, 4] >= 0.5).any())
    return count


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


def _suffice(learning: Sequence[Labelled], judging: Sequence[Labelled], objects: int, judged: int, tracks: int) -> bool:
    return _count(learning) >= objects and _count(judging) >= judged and _tracks(learning) >= tracks


def _count(labelled: Sequence[Labelled]) -> int:
    return sum(int(each.sure.sum()) for each in labelled)


def _tracks(labelled: Sequence[Labelled]) -> int:
    return len({track for each in labelled for track in each.tracks[each.sure]})
