"""A few dozen of the simulated street's passers-by, each with the track that a faultless tracker would give."""

import random
from dataclasses import dataclass, replace
from typing import Literal
from urllib.parse import parse_qs, urlsplit

import numpy as np

from watchline.kernels.track_points import Stored, quantise
from watchline.store.cameras import Camera
from watchline.vision.frame import Frame
from watchline.vision.thumbnails import thumbnail
from watchline.vision.tracks import COLOURS, POINT
from watchline.workers.privacy import masked
from watchline.workers.simulation import Foliage, Scene, Walker, street
from watchline.workers.simulation.actors import PALETTE, Actor, Journey
from watchline.workers.simulation.presets import parse_url

CLASSES = ("person", "vehicle")
STEP_SECONDS = 0.5
YARD_TOP = 0.42
"""As a share of the picture's height. Above it are the pavement and the road."""

_STREET_SECONDS = 150
_VEHICLES = 8
_TROUSERS = ("black", "black", "blue", "blue", "grey", "brown")
_CLEARLY = 0.05

Way = Literal["east", "west", "past"]


@dataclass(frozen=True, slots=True)
class Passage:
    actor: Actor
    way: Way
    """The side of the yard's middle to which it crosses, if it does."""
    rows: Stored
    """With their end. Their times count from when the actor sets out."""
    thumbnail: bytes


class Repertoire:
    def __init__(self, camera: Camera) -> None:
        self._camera = camera
        self._seed = int(parse_qs(urlsplit(camera.url).query).get("seed", ["0"])[-1])
        self._view = parse_url(camera.url)().view
        self._foliage = Foliage(seed=self._seed, sway=0.03)
        chance = random.Random(self._seed)
        cast = [role.actor for role in street(self._seed, self._view).roles(_STREET_SECONDS)]
        actors = [
            replace(actor, path=actor.path[::step], trousers=chance.choice(_TROUSERS))
            for actor in cast
            if isinstance(actor, Walker)
            for step in (1, -1)
        ] + [actor for actor in cast if not isinstance(actor, Walker)][:_VEHICLES]
        dressed = (replace(actor, start_seconds=0, colour=chance.choice(list(PALETTE))) for actor in actors)
        self.passages = [passage for actor in dressed if (passage := self._passage(actor))]

    def picture(self, actor: Actor, seconds: float) -> Frame:
        """With the camera's masks."""
        return masked(self._scene(actor).frame(round(seconds / STEP_SECONDS)), self._camera.privacy_masks)

    def _scene(self, actor: Actor) -> Scene:
        return Scene([self._foliage, actor], seed=self._seed, view=self._view, fps=1 / STEP_SECONDS)

    def _passage(self, actor: Actor) -> Passage | None:
        """None for one that comes or goes at the yard's middle, where a slight shift would decide if it crosses."""
        view, journey = self._view, Journey(actor, self._view)
        times = np.arange(0, journey.end_seconds, STEP_SECONDS)
        ground = np.array([(*journey.pose(time)[:2], 1) for time in times]) @ view.ground_matrix.T
        feet = ground[:, :2] / ground[:, 2:] / view.size
        seen = ((feet > 0) & (feet < 1)).all(axis=1)
        times, feet, depths = times[seen], feet[seen], ground[seen, 2]
        if len(times) < 2 or np.abs(feet[[0, -1], 0] - 0.5).min() < _CLEARLY:
            return None
        first, last = feet[[0, -1], 0] > 0.5
        way: Way = "past" if first == last or np.median(feet[:, 1]) < YARD_TOP else "east" if last else "west"

        # It is painted once, and its box follows from its distance.
        best = len(times) // 2
        (sighting,) = self._scene(actor).truth(round(times[best] / STEP_SECONDS)).objects
        sizes = np.array(sighting.box[2:]) / view.size * (depths[best] / depths)[:, None]
        points = np.zeros(len(times), POINT)
        points["time"], points["score"], points["label"] = times, 0.9, CLASSES.index(actor.label)
        points["box"] = np.column_stack([feet - sizes * (0.5, 1), sizes])
        lower = actor.trousers if isinstance(actor, Walker) else actor.colour
        points["colours"] = COLOURS.index(actor.colour), COLOURS.index(lower)
        rows = quantise(points, [0], round(times[-1] * 1000) + 1, self._camera.analysis.overhead)
        rows["known"][:-1] = rows["time"][:-1]
        return Passage(actor, way, rows, thumbnail(self.picture(actor, times[best]), sighting.box))
