"""Trains a detector: objects against random windows first, then against its own worst mistakes."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from watchline.kernels import sgd
from watchline.kernels.boxes import Boxes, centres, merge
from watchline.kernels.hog import CHANNELS, OUTPUTS, Cells, Picture, Template, Window
from watchline.vision.errors import InputError
from watchline.vision.model import SCALE_STEP
from watchline.vision.training import learner
from watchline.vision.training.scenes import Scene

T = TypeVar("T")
Report = Callable[[str], None]
"""Takes the name of the step that begins."""

_OBJECT_CELLS = 48
_MARGIN = -1.0
_DISTINCT_IOU = 0.6
_FAR_CELLS, _FAR_SCALE = 1.2, 0.25
"""How far from its object, in cells and in log height, a window still learns the way to it."""


@dataclass(frozen=True)
class Recipe:
    window: Window
    rounds: int = 2
    """Searches for hard negatives."""
    penalty: float = 60
    """On the squared weights. Features run from 0 to 63, so this is 0.015 for features from 0 to 1."""
    box_penalty: float = 3000
    object_share: float = 0.25
    """Of the loss. The negatives have the rest."""
    negatives: int = 30_000
    """The most that a round adds, and the most that it keeps from earlier rounds."""
    mistake_iou: float = 0.3
    """A window that overlaps every object less than this is a negative."""


def choose_window(boxes: Boxes) -> Window:
    """A window of the boxes' usual shape, with about 48 cells on the object and some of its surroundings."""
    aspect = float(np.clip(np.median(boxes[:, 2] / boxes[:, 3]), 0.1, 10))
    cells = round((_OBJECT_CELLS / aspect) ** 0.5)
    return Window(cells + 2 * max(round(cells / 6), 1), 2 * round(cells * aspect / 2 + 2.2), cells, round(aspect, 2))


class Trainer:
    """The same scenes and recipe give the same model, on any number of threads."""

    def __init__(
        self, scenes: Sequence[Scene], recipe: Recipe, threads: int = os.cpu_count() or 1, start: Template | None = None
    ) -> None:
        """With a `start`, the result differs from it only as far as the scenes demand."""
        self._start = start
        self._scenes, self._recipe, self._window, self._threads = scenes, recipe, recipe.window, threads
        self._passes = 0

    def train(self, report: Report = lambda step: None) -> Template:
        recipe, window = self._recipe, self._window
        report("Describing the objects")
        objects, misplaced = self._objects()
        blank = np.zeros((window.rows, window.columns, CHANNELS), np.float32), 0.0
        starts = (
            list(zip(self._start.weights, self._start.biases.tolist(), strict=True))
            if self._start
            else [blank] * OUTPUTS
        )
        negatives, score = objects[:0], starts[0] if self._start else None
        for number in range(recipe.rounds + 1):
            report(
                f"Searching for hard negatives, round {number} of {recipe.rounds}" if score else "Sampling negatives"
            )
            negatives = np.concatenate([negatives, self._negatives(score)])
            if not len(negatives) and not self._start:
                raise InputError("the pictures show nothing to tell the objects from: add some without them")
            if len(negatives):
                score = learner.fit_score(window, objects, negatives, recipe.penalty, recipe.object_share, starts[0])
                negatives = learner.hardest(negatives, score, recipe.negatives)
        assert score is not None
        report("Fitting the boxes")
        return learner.template(window, [score, *learner.fit_boxes(window, misplaced, recipe.box_penalty, starts[1:])])

    def _objects(self) -> tuple[sgd.Samples, learner.Misplaced]:
        window = self._window

        def describe(scene: Scene, random: np.random.Generator) -> Iterator[tuple[sgd.Samples, learner.Misplaced]]:
            for view in scene.object_views(window, random):
                # A scan misses an object by up to half a cell and half a scale.
                near = _jitter(view.boxes, 0.5 / window.object_cells, np.log(SCALE_STEP) / 2, random)
                far = _jitter(view.boxes, _FAR_CELLS / window.object_cells, _FAR_SCALE, random)
                yield (
                    learner.fold(self._describe(view.picture, near)),
                    learner.Misplaced(self._describe(view.picture, far), learner.corrections(window, far, view.boxes)),
                )

        objects, misplaced = zip(*self._each(describe), strict=True)
        return np.concatenate(objects), learner.Misplaced(
            np.concatenate([each.cells for each in misplaced]), np.concatenate([each.corrections for each in misplaced])
        )

    def _negatives(self, score: learner.Fit | None) -> sgd.Samples:
        """The best-scoring windows that are no object. Without a score yet, random weights choose them."""
        window, budget = self._window, self._recipe.negatives
        noise = np.random.default_rng(0).standard_normal((window.rows, window.columns, CHANNELS), np.float32)
        template = learner.template(window, [score or (noise, 0)])
        per_view = (3 * budget if score else budget // 2) // len(self._scenes) + 1

        def mine(scene: Scene, random: np.random.Generator) -> Iterator[sgd.Samples]:
            for view, regions in scene.search_views(window, random):
                found = template.scan(view.picture, regions, _MARGIN if score else -np.inf)
                found = view.mistakes(found, self._recipe.mistake_iou)
                if score:
                    found = merge(found[np.argsort(-found[:, 4])[: 20 * per_view]], _DISTINCT_IOU)[:per_view]
                else:
                    found = found[random.permutation(len(found))[:per_view]]
                yield learner.fold(self._describe(view.picture, np.column_stack([centres(found), found[:, 3]])))

        parts, held = [], 0
        for part in self._each(mine):
            parts.append(part)
            held += len(part)
            if score and held > 1.5 * budget:  # thinning as they come bounds the memory, and keeps the same ones
                parts, held = [learner.hardest(np.concatenate(parts), score, budget)], budget
        mined = np.concatenate(parts)
        return learner.hardest(mined, score, budget) if score else mined

    def _describe(self, picture: Picture, places: learner.Places) -> Cells:
        """As a scan sees these windows: their outer cells are normalised with their neighbours outside."""
        wider = replace(self._window, rows=self._window.rows + 2, columns=self._window.columns + 2)
        return picture.describe(wider, places)[:, 1:-1, 1:-1]

    def _each(self, work: Callable[[Scene, np.random.Generator], Iterator[T]]) -> Iterator[T]:
        self._passes += 1

        def run(number: int) -> list[T]:
            return list(work(self._scenes[number], np.random.default_rng([self._passes, number])))

        with ThreadPoolExecutor(self._threads) as pool:
            for results in pool.map(run, range(len(self._scenes))):
                yield from results


def _jitter(boxes: Boxes, shift: float, scale: float, random: np.random.Generator) -> learner.Places:
    """Places near the boxes: up to `shift` of their height away, and up to `scale` larger or smaller in log."""
    noise, heights = random.uniform(-1, 1, (len(boxes), 3)), boxes[:, 3:4]
    places = np.hstack([centres(boxes), heights * np.exp(noise[:, 2:] * scale)]).astype(np.float32)
    places[:, :2] += noise[:, :2] * shift * heights
    return places
