"""Who moves through a scene, where and when."""

import math
import random
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import ClassVar, get_args

import numpy as np

from watchline.workers.simulation import bodies
from watchline.workers.simulation.sprites import Figure, Part, Pose, Rgb, ink
from watchline.workers.simulation.vehicles import Coachwork, Shape
from watchline.workers.simulation.view import View

PALETTE: dict[str, Rgb] = {
    "black": (28, 28, 32),
    "grey": (125, 127, 130),
    "white": (232, 232, 228),
    "red": (190, 32, 36),
    "orange": (235, 125, 30),
    "yellow": (230, 205, 45),
    "green": (45, 130, 60),
    "blue": (40, 75, 180),
    "purple": (115, 50, 150),
    "pink": (235, 140, 175),
    "brown": (105, 68, 40),
}
_COMMON_COLOURS = [*PALETTE, "black", "black", "black", "grey", "grey", "white", "white", "blue", "red"]
_TROUSERS = [(30, 30, 34), (38, 50, 82), (60, 80, 118), (70, 70, 72), (150, 135, 105), (24, 28, 44)]
_SKINS = [(228, 185, 160), (205, 155, 120), (160, 112, 80), (100, 68, 50)]
_HAIRS = [(22, 20, 20), (22, 20, 20), (60, 42, 30), (145, 115, 70), (150, 150, 150)]
_SPEEDS_MPS = {"walk": 1.35, "run": 3.8, "crawl": 0.45}


@dataclass(frozen=True)
class Wait:
    """A stop, as a step of a path. It may last for ever: `Wait(math.inf)`."""

    seconds: float


Path = Sequence[tuple[float, float] | Wait]


@dataclass(frozen=True, eq=False)
class Actor(ABC):
    """It exists from `start_seconds` to its path's end, so a path should begin and end outside the picture."""

    path: Path
    """Places on the ground, as shares of the picture, and stops between them."""
    _: KW_ONLY
    start_seconds: float = 0.0
    speed_mps: float | None = None
    colour: str | None = None
    """A name from PALETTE. Unset, `seed` chooses."""
    seed: int = 0
    """Chooses whatever else there is to its looks."""

    label: ClassVar[str]
    turning_m: ClassVar[float] = 0.4
    reach_m: ClassVar[float] = 1.7
    """How far it and its shadow can extend sideways from its place."""

    @property
    @abstractmethod
    def usual_speed_mps(self) -> float: ...

    @abstractmethod
    def figure(self, pose: Pose, view: View) -> Figure: ...

    def _main_colour(self, chance: random.Random) -> Rgb:
        return PALETTE[self.colour or chance.choice(_COMMON_COLOURS)]


@dataclass(frozen=True, eq=False, kw_only=True)
class Walker(Actor):
    """`colour` is that of the upper body."""

    gait: bodies.Gait = "walk"
    trousers: str | None = None
    height_m: float = bodies.STANDARD_HEIGHT_M

    label = "person"

    @property
    def usual_speed_mps(self) -> float:
        return _SPEEDS_MPS[self.gait]

    @cached_property
    def _outfit(self) -> bodies.Outfit:
        chance = random.Random(self.seed)
        return bodies.Outfit(
            top=self._main_colour(chance),
            trousers=PALETTE[self.trousers] if self.trousers else chance.choice(_TROUSERS),
            skin=chance.choice(_SKINS),
            hair=chance.choice(_HAIRS),
            shoes=chance.choice([(25, 25, 25), (60, 42, 30), (200, 200, 200)]),
            girth=chance.uniform(0.95, 1.2),
            long_sleeves=chance.random() < 0.75,
            bag=chance.choice(_TROUSERS) if chance.random() < 0.2 else None,
        )

    def figure(self, pose: Pose, view: View) -> Figure:
        return bodies.person(self._outfit, self.gait, self.height_m, pose, pose.eye(view))


@dataclass(frozen=True, eq=False, kw_only=True)
class Vehicle(Actor):
    shape: Shape | None = None

    label = "vehicle"
    turning_m = 1.6
    reach_m = 4.5
    usual_speed_mps = 6.0

    @cached_property
    def _coachwork(self) -> Coachwork:
        chance = random.Random(self.seed)
        return Coachwork(paint=self._main_colour(chance), shape=self.shape or chance.choice(get_args(Shape)))

    def figure(self, pose: Pose, view: View) -> Figure:
        return self._coachwork.figure(pose, pose.eye(view))


class Cat(Actor):
    label = "animal"
    usual_speed_mps = 0.8

    def figure(self, pose: Pose, view: View) -> Figure:
        return bodies.cat(PALETTE[self.colour or ("black", "grey", "white", "brown")[self.seed % 4]], pose)


@dataclass(frozen=True, eq=False, kw_only=True)
class Occluder(Actor):
    """A hoarding that faces the camera from the first point of its path. It is scenery, so not in the truth."""

    width_m: float = 2.0
    height_m: float = 2.4

    label = ""
    reach_m = math.inf
    usual_speed_mps = 1.0

    def figure(self, pose: Pose, view: View) -> Figure:
        board = PALETTE[self.colour or "green"]
        panels = [(0.5, 0.0, 1.0, ink((60, 62, 66))), (0.45, 0.1, 0.95, ink(board)), (0.3, 0.6, 0.8, ink(board, 1.6))]
        points = [
            (side * reach * self.width_m, 0, share * self.height_m)
            for reach, low, high, _ in panels
            for side in (1, -1)
            for share in (low, high)
        ]
        return Figure(np.array(points), [Part(slice(4 * i, 4 * i + 4), panel[3]) for i, panel in enumerate(panels)])


class Journey:
    """An actor's path in metres and seconds. One that is a single place, with no stop, stays there for ever."""

    def __init__(self, actor: Actor, view: View) -> None:
        self._turning_m = actor.turning_m
        self._speed_mps = actor.speed_mps or actor.usual_speed_mps
        self._resting_heading = -math.radians(view.pan_degrees)
        self._places: list[tuple[float, float]] = []
        self._distances = [0.0]
        self._times, self._travelled = [actor.start_seconds], [0.0]
        if not actor.path or isinstance(actor.path[0], Wait):
            raise ValueError("a path starts with a place")
        for step in actor.path if len(actor.path) > 1 else [*actor.path, Wait(math.inf)]:
            if isinstance(step, Wait):
                self._times.append(self._times[-1] + step.seconds)
                self._travelled.append(self._travelled[-1])
                continue
            x, y = view.to_ground(step).tolist()
            if not self._places:
                self._places.append((x, y))
            elif metres := math.dist((x, y), self._places[-1]):
                self._places.append((x, y))
                self._distances.append(self._distances[-1] + metres)
                self._times.append(self._times[-1] + metres / self._speed_mps)
                self._travelled.append(self._distances[-1])
        self.start_seconds, self.end_seconds = self._times[0], self._times[-1]

    def pose(self, time: float) -> Pose:
        travelled = self._travelled_by(time)
        if len(self._places) == 1:
            return Pose(*self._places[0], self._resting_heading, 0.0, 0.0)
        behind, ahead = self._place(travelled - self._turning_m), self._place(travelled + self._turning_m)
        heading = math.atan2(ahead[1] - behind[1], ahead[0] - behind[0])
        pace = (self._travelled_by(time + 0.25) - self._travelled_by(time - 0.25)) / (0.5 * self._speed_mps)
        return Pose(*self._place(travelled), heading, travelled, pace)

    def _travelled_by(self, time: float) -> float:
        leg, share = _locate(self._times, time)
        return self._travelled[leg] + share * (self._travelled[leg + 1] - self._travelled[leg])

    def _place(self, travelled: float) -> tuple[float, float]:
        leg, share = _locate(self._distances, travelled)
        (x0, y0), (x1, y1) = self._places[leg : leg + 2]
        return x0 + share * (x1 - x0), y0 + share * (y1 - y0)


def _locate(marks: list[float], value: float) -> tuple[int, float]:
    """The interval between rising marks that holds the value, and how far into it that is, from 0 to 1."""
    leg = min(max(bisect_right(marks, value) - 1, 0), len(marks) - 2)
    return leg, min(max((value - marks[leg]) / (marks[leg + 1] - marks[leg] or 1), 0.0), 1.0)
