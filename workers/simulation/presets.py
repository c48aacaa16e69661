"""The endless scenes behind `sim://` URLs."""

import random
from collections.abc import Callable
from functools import partial
from urllib.parse import parse_qsl, urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from watchline.vision.errors import InputError
from watchline.workers.simulation.actors import Actor, Cat, Path, Vehicle, Wait, Walker
from watchline.workers.simulation.backdrop import LANES_Y_M, PAVEMENTS_Y_M
from watchline.workers.simulation.bodies import Gait
from watchline.workers.simulation.effects import Effect, Headlights, Infrared, LightChange, Shake
from watchline.workers.simulation.nature import Foliage, Insect, Rain, Water
from watchline.workers.simulation.scene import EPISODE_SECONDS, Scene, Script
from watchline.workers.simulation.view import View

_STREET_ENDS_X_M = (-8.0, 31.0)
_GAITS: tuple[Gait, ...] = ("walk", "run", "crawl")


def street(seed: int = 0, view: View | None = None, fps: float = 10.0) -> Scene:
    """A day with traffic, people on the pavements and in the yard, and passing clouds."""
    view = view or View()
    return Scene([Foliage(seed=seed, sway=0.03)], seed=seed, view=view, fps=fps, episodes=partial(_day, seed, view))


def night(seed: int = 0, view: View | None = None, fps: float = 10.0, *, intruders: bool = True) -> Scene:
    """A night full of what raises false alarms, and one intruder every two minutes. Seeds 2, 5, 8... stay in colour."""
    chance = random.Random(f"night {seed}")
    scenery: list[Effect] = [
        Foliage(box=(chance.uniform(0.72, 0.8), chance.uniform(0.25, 0.35), 0.18, 0.3), seed=seed),
        Foliage(box=(chance.uniform(0.02, 0.3), 0.0, 0.14, 0.3), sway=0.1, seed=seed + 1),
        Water(box=(chance.uniform(0.02, 0.6), 0.8, 0.3, 0.18), seed=seed),
    ]
    if seed % 3 != 2:
        scenery.append(Infrared(-60))
    return Scene(scenery, seed=seed, view=view, fps=fps, night=True, episodes=partial(_night, seed, intruders))


def empty(seed: int = 0, view: View | None = None, fps: float = 10.0) -> Scene:
    """The street with nothing but sensor noise."""
    return Scene(seed=seed, view=view, fps=fps)


_SCENES: dict[str, Callable[[int, View, float], Scene]] = {"street": street, "night": night, "empty": empty}


class _Options(BaseModel):
    model_config = ConfigDict(extra="forbid")

    seed: int = Field(default=0, ge=0, lt=2**32)
    fps: float = Field(default=10, ge=1, le=60)
    width: int = Field(default=640, ge=160, le=1920, multiple_of=2)
    height: int = Field(default=360, ge=120, le=1080, multiple_of=2)


def parse_url(url: str) -> Callable[[], Scene]:
    """Check a URL such as `sim://street?seed=3`, and return what builds its scene."""
    parts = urlsplit(url)
    if (build := _SCENES.get(parts.netloc.lower() or "street")) is None:
        raise InputError(f"there is no such simulated scene: use {', '.join(f'sim://{name}' for name in _SCENES)}")
    try:
        options = _Options.model_validate(dict(parse_qsl(parts.query)))
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"the simulator's option {fault['loc'][0]}: {fault['msg'].lower()}") from None
    if not 1 <= options.width / options.height <= 2:
        raise InputError("a simulated picture's width must be one to two times its height")
    return partial(build, options.seed, View((options.width, options.height)), options.fps)


def _day(seed: int, view: View, minute: int) -> Script:
    chance, start = random.Random(f"day {seed} {minute}"), minute * EPISODE_SECONDS
    script: list[Actor | Effect] = []
    for lane_y, direction in zip(LANES_Y_M, (1, -1), strict=True):
        path: Path = [view.to_shares(x, lane_y) for x in _STREET_ENDS_X_M[::direction]]
        for slot in range(0, 60, 15):
            leaves = start + slot + chance.uniform(0, 10)
            script.append(
                Vehicle(path, start_seconds=leaves, speed_mps=chance.uniform(6, 8), seed=chance.getrandbits(30))
            )
    for slot in range(0, 60, 6):
        if slot % 30 == 12:
            pavement_y = chance.choice(PAVEMENTS_Y_M)
            path = [view.to_shares(x, pavement_y) for x in _STREET_ENDS_X_M[:: chance.choice((1, -1))]]
        else:
            path = _across_yard(chance, pause_seconds=chance.uniform(3, 14) if chance.random() < 0.25 else 0)
        script.append(_someone(chance, path, start + slot + chance.uniform(0, 4) * bool(slot), "walk"))
    if chance.random() < 0.4:
        script.append(LightChange(start + chance.uniform(10, 50), 35, gain=chance.uniform(0.7, 0.9), fade_seconds=8))
    return script


def _night(seed: int, intruders: bool, minute: int) -> Script:
    chance, start = random.Random(f"night {seed} {minute}"), minute * EPISODE_SECONDS

    def sometime() -> float:
        return start + chance.uniform(0, EPISODE_SECONDS)

    script: list[Actor | Effect] = []
    shower = random.Random(f"rain {seed} {minute // 5}")
    if shower.random() < 0.45:
        # The minutes of a shower overlap by their fade, so it does not let up between them.
        script.append(Rain(start, EPISODE_SECONDS + 2, shower.choice((80, 200, 350)), shower.choice((-0.25, 0.15))))
    for _ in range(chance.randint(0, 4)):
        size, speed, brightness = chance.uniform(0.01, 0.06), chance.uniform(0.3, 1.8), chance.randint(90, 230)
        script.append(Insect(sometime(), chance.uniform(0.5, 8), size, speed, brightness, chance.getrandbits(30)))
    if chance.random() < 0.1:
        size, speed = chance.uniform(0.08, 0.2), chance.uniform(0.04, 0.15)
        script.append(Insect(sometime(), chance.uniform(5, 20), size, speed, 110, chance.getrandbits(30)))
    if chance.random() < 0.5:
        source, aim = chance.choice((((-7.0, 13.0), 0), ((22.0, 12.0), 180), ((-3.0, 3.0), 50)))
        turn, seconds = chance.choice((-1, 1)) * chance.uniform(25, 60), chance.uniform(2, 7)
        script.append(Headlights(sometime(), seconds, source, aim - turn, aim + turn, chance.uniform(0.8, 2.2)))
    if chance.random() < 0.35:
        script.append(Shake(sometime(), chance.uniform(4, 20), chance.uniform(0.003, 0.012), chance.uniform(1, 3)))
    if chance.random() < 0.15:
        path = _across_yard(chance, pause_seconds=chance.uniform(0, 8))
        script.append(
            Cat(path, start_seconds=sometime(), speed_mps=chance.uniform(0.6, 2), seed=chance.getrandbits(30))
        )
    if intruders and minute % 2:
        path = _across_yard(chance, pause_seconds=chance.choice((0, 0, 4)))
        script.append(_someone(chance, path, start + chance.uniform(0, 30), _GAITS[minute // 2 % len(_GAITS)]))
    return script


def _across_yard(chance: random.Random, pause_seconds: float) -> Path:
    """From beyond one edge of the picture to beyond another."""
    west, east = (-0.14, chance.uniform(0.45, 0.95)), (1.14, chance.uniform(0.62, 0.95))
    south = (chance.uniform(0.2, 0.8), 1.5)
    first, last = chance.choice(((west, east), (west, east), (west, south), (east, south)))[:: chance.choice((1, -1))]
    return [first, (chance.uniform(0.35, 0.65), chance.uniform(0.5, 0.8)), Wait(pause_seconds), last]


def _someone(chance: random.Random, path: Path, start_seconds: float, gait: Gait) -> Walker:
    speed = Walker(path, gait=gait).usual_speed_mps * chance.uniform(0.8, 1.2)
    height, seed = chance.uniform(1.58, 1.92), chance.getrandbits(30)
    return Walker(path, start_seconds=start_seconds, speed_mps=speed, gait=gait, height_m=height, seed=seed)
