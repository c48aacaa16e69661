"""A scene: actors and effects before a camera. Any frame, and its truth, follows from the seed and its index."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import cast

import cv2
import numpy as np

from watchline.vision.frame import Frame, Pixels
from watchline.workers.simulation.actors import Actor, Journey
from watchline.workers.simulation.backdrop import backdrop
from watchline.workers.simulation.effects import Effect, Exposure, LightMap, lamp_light
from watchline.workers.simulation.sprites import Pose, Sprite, paint
from watchline.workers.simulation.view import View

EPISODE_SECONDS = 60.0
_IDS_PER_EPISODE = 1000
_DAYLIGHT_LEVEL = 64  # in an 8-bit light map, which leaves room for beams four times as bright

Script = Sequence[Actor | Effect]


@dataclass(frozen=True)
class Sighting:
    id: int
    label: str
    box: tuple[float, float, float, float]
    """Left, top, width and height in pixels, with what is hidden or outside the picture."""
    visibility: float
    """The share of its pixels that can be seen."""


@dataclass(frozen=True)
class Truth:
    time: float
    objects: list[Sighting]
    """Those whose box reaches into the picture."""
    mask: Pixels
    """255 where an object is seen. Shadows, scenery and weather are 0."""


class Role:
    """An actor in a scene."""

    def __init__(self, number: int, actor: Actor, view: View, shadow: float) -> None:
        self.id, self.actor, self.journey = number, actor, Journey(actor, view)
        self._view, self._shadow = view, shadow
        self._painted: tuple[Pose, tuple[Sprite, Sprite]] | None = None

    def may_be_seen(self, pose: Pose) -> bool:
        across = self._view.to_shares(pose.x_m, pose.y_m)[0]
        margin = self.actor.reach_m * self._view.focal_px / self._view.depth_m(pose.x_m, pose.y_m) / self._view.size[0]
        return -margin < across < 1 + margin

    def sprites(self, pose: Pose) -> tuple[Sprite, Sprite]:
        """Its body and shadow. One that stands still is painted only once."""
        if self._painted is None or self._painted[0] != pose:
            figure = self.actor.figure(pose, self._view)
            self._painted = pose, paint(figure, pose, self._view, self.actor.seed, self._shadow)
        return self._painted[1]


class Scene:
    def __init__(
        self,
        script: Script = (),
        *,
        seed: int = 0,
        view: View | None = None,
        fps: float = 10.0,
        night: bool = False,
        noise: float | None = None,
        episodes: Callable[[int], Script] | None = None,
    ) -> None:
        """Actors get ids from 1 in the script's order. `noise` is the sensor's, in grey levels.

        `episodes(n)` makes a scene endless: it gives what starts in minute n, all of which ends within the next.
        """
        self.view, self.fps = view or View(), fps
        if self.view.size[0] % 2 or self.view.size[1] % 2:
            raise ValueError("a simulated picture has an even width and height")
        self._seed, self._night = seed, night
        self._noise = noise if noise is not None else 5.0 if night else 2.0
        self._backdrop = backdrop(self.view, seed)
        self._script = self._cast(script, first_id=1)
        self._episode = lru_cache(maxsize=3)(
            lambda number: self._cast(episodes(number) if episodes else (), (number + 1) * _IDS_PER_EPISODE)
        )

    def frames(self, seconds: float = math.inf) -> Iterator[Frame]:
        indices = itertools.count() if math.isinf(seconds) else range(round(seconds * self.fps))
        return map(self.frame, indices)

    def frame(self, index: int) -> Frame:
        """The picture at `index / fps` seconds."""
        time, still = index / self.fps, self._backdrop
        posed, effects = self._on_stage(time)
        chance = np.random.default_rng((self._seed, index))
        exposure = Exposure(still.y.copy(), still.u.copy(), still.v.copy(), time, self.view, chance)
        for effect in effects:
            effect.behind_actors(exposure)
        sprites = [role.sprites(pose) for role, pose in posed]
        for _, shadow in sprites:
            shadow.shade(exposure.y)
        for body, _ in sprites:
            body.draw(exposure.y, exposure.u, exposure.v)
        for effect in effects:
            effect.light(exposure)
        self._light(exposure)
        for effect in effects:
            effect.before_lens(exposure)

        x, y = self._shift_px(effects, time)
        planes = [_shifted(exposure.y, x, y), exposure.u, exposure.v]
        _add_noise(planes[0], self._noise, chance)
        if not exposure.infrared:
            planes[1:] = (_shifted(plane, x / 2, y / 2) for plane in planes[1:])
            for plane in planes[1:]:
                _add_noise(plane, self._noise / 2, chance)
        return Frame(planes[0], planes[1], planes[2], time, full_range=True)

    def truth(self, index: int) -> Truth:
        time = index / self.fps
        posed, effects = self._on_stage(time)
        shift_x, shift_y = self._shift_px(effects, time)
        covered, mask = np.zeros((2, *self._backdrop.y.shape), np.uint8)
        objects = []
        for role, pose in reversed(posed):
            body = role.sprites(pose)[0]
            outline = Sprite(body.left, body.top, (body.pixels[..., 3] > 127).astype(np.uint8))
            in_front, in_picture = outline.overlap(covered)
            seen = in_picture > in_front
            in_front |= in_picture
            if role.actor.label and in_picture.any():
                outline.overlap(mask)[0][seen] = 255
                left, top, width, height = cv2.boundingRect(outline.pixels)
                box = (body.left + left + shift_x, body.top + top + shift_y, float(width), float(height))
                objects.append(Sighting(role.id, role.actor.label, box, float(seen.sum() / outline.pixels.sum())))
        objects.sort(key=lambda sighting: sighting.id)
        return Truth(time, objects, _shifted(mask, round(shift_x), round(shift_y)))

    def roles(self, seconds: float) -> list[Role]:
        """Every actor that starts within this many seconds, to know when the truth is worth asking for."""
        casts = [self._script, *map(self._episode, range(math.ceil(seconds / EPISODE_SECONDS)))]
        return [role for roles, _ in casts for role in roles if role.journey.start_seconds < seconds]

    def _cast(self, script: Script, first_id: int) -> tuple[list[Role], list[Effect]]:
        actors = (entry for entry in script if isinstance(entry, Actor))
        shadow = 0.25 if self._night else 0.38
        roles = [Role(number, actor, self.view, shadow) for number, actor in enumerate(actors, first_id)]
        return roles, [entry for entry in script if isinstance(entry, Effect)]

    def _on_stage(self, time: float) -> tuple[list[tuple[Role, Pose]], list[Effect]]:
        """The actors, from far to near, and the effects at a time."""
        minute = int(time // EPISODE_SECONDS)
        casts = [self._script, *map(self._episode, range(max(minute - 1, 0), minute + 1))]
        posed = [
            (role, role.journey.pose(time))
            for roles, _ in casts
            for role in roles
            if role.journey.start_seconds <= time <= role.journey.end_seconds
        ]
        posed = [(role, pose) for role, pose in posed if role.may_be_seen(pose)]
        posed.sort(key=lambda entry: -self.view.depth_m(entry[1].x_m, entry[1].y_m))
        return posed, [
            each for _, effects in casts for each in effects if 0 <= time - each.start_seconds < each.seconds
        ]

    def _shift_px(self, effects: Iterable[Effect], time: float) -> tuple[float, float]:
        shifts = [effect.shift_px(time, self.view) for effect in effects]
        return sum(x for x, _ in shifts), sum(y for _, y in shifts)

    def _light(self, exposure: Exposure) -> None:
        if self._night or exposure.infrared or exposure.beams:
            if exposure.beams:
                light = _enlarged(sum(exposure.beams, lamp_light(self.view, self._night, exposure.infrared)), self.view)
            else:
                light = _steady_light(self.view, self._night, exposure.infrared)
            cv2.multiply(exposure.y, light, exposure.y, exposure.gain / _DAYLIGHT_LEVEL)
        elif exposure.gain != 1:
            cv2.convertScaleAbs(exposure.y, exposure.y, exposure.gain)
        saturation = min(exposure.gain, 1) * (0.35 if self._night else 1)
        for plane in (exposure.u, exposure.v):
            if exposure.infrared:
                plane.fill(128)
            elif saturation != 1:
                cv2.convertScaleAbs(plane, plane, saturation, 128 * (1 - saturation))


def _enlarged(light: LightMap, view: View) -> Pixels:
    return cast(Pixels, cv2.resize(cv2.convertScaleAbs(light, alpha=_DAYLIGHT_LEVEL), view.size))


@lru_cache(maxsize=8)
def _steady_light(view: View, night: bool, infrared: bool) -> Pixels:
    return _enlarged(lamp_light(view, night, infrared), view)


def _shifted(plane: Pixels, x: float, y: float) -> Pixels:
    if not (x or y):
        return plane
    rows, columns = plane.shape
    return cast(Pixels, cv2.getRectSubPix(plane, (columns, rows), ((columns - 1) / 2 - x, (rows - 1) / 2 - y)))


def _add_noise(plane: Pixels, spread: float, chance: np.random.Generator) -> None:
    """Fresh random numbers for each pixel would cost more than all the rest, so it takes a window of a stock."""
    rows, columns = plane.shape
    top, left = divmod(int(chance.random() * rows * columns), columns)
    window = _noise_stock(rows, columns)[top : top + rows, left : left + columns]
    cv2.addWeighted(plane, 1, window, spread / 32, -4 * spread, plane)


@lru_cache(maxsize=8)
def _noise_stock(rows: int, columns: int) -> Pixels:
    """Around 128 with a spread of 32. Neighbours are alike, as they are after a camera's demosaicing."""
    grain = cv2.GaussianBlur(np.random.default_rng(0).standard_normal((2 * rows, 2 * columns), np.float32), (3, 3), 0.5)
    return cast(Pixels, np.clip(128.5 + 32 * grain / grain.std(), 0, 255).astype(np.uint8))
