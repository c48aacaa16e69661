"""People and cats as jointed figures."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from watchline.workers.simulation.sprites import Figure, Ink, Part, Pose, Rgb, ink

Gait = Literal["walk", "run", "crawl"]
Point = tuple[float, float, float]

STANDARD_HEIGHT_M = 1.75
_THIGH_M, _SHIN_M, _UPPER_ARM_M, _FOREARM_M = 0.43, 0.42, 0.29, 0.27


@dataclass(frozen=True)
class Outfit:
    top: Rgb
    trousers: Rgb
    skin: Rgb
    hair: Rgb
    shoes: Rgb
    girth: float
    long_sleeves: bool
    bag: Rgb | None


class _Stride(NamedTuple):
    """Length of two steps, and the swing of each joint in radians."""

    metres: float
    hip: float
    knee: float
    arm: float
    elbow: float
    lean: float


_STRIDES = {"walk": _Stride(1.35, 0.33, 0.95, 0.35, 0.25, 0.04), "run": _Stride(2.7, 0.62, 1.7, 0.7, 1.4, 0.2)}


class _Side(NamedTuple):
    hip: Point
    knee: Point
    ankle: Point
    toe: Point
    shoulder: Point
    elbow: Point
    hand: Point


class _Sketch:
    """Collects a figure's parts in drawing order."""

    def __init__(self) -> None:
        self._points: list[Point] = []
        self._parts: list[Part] = []

    def add(self, colour: Ink, radius_m: float, *points: Point, shadow: bool = True) -> None:
        start = len(self._points)
        self._points += points
        self._parts.append(Part(slice(start, start + len(points)), colour, radius_m, shadow))

    def figure(self, scale: float) -> Figure:
        return Figure(np.array(self._points) * scale, self._parts)


def person(outfit: Outfit, gait: Gait, height_m: float, pose: Pose, eye: Point) -> Figure:
    scale = height_m / STANDARD_HEIGHT_M
    left, right, head = _crawling(pose) if gait == "crawl" else _upright(_STRIDES[gait], pose, scale)
    far, near = (right, left) if eye[1] > 0 else (left, right)
    facing_camera, girth = eye[0] > 0, outfit.girth * scale
    neck, seat = _between(left.shoulder, right.shoulder, 0.5), _between(left.hip, right.hip, 0.5)
    sketch = _Sketch()

    def arm(side: _Side, light: float) -> None:
        sleeve, skin = ink(outfit.top, light), ink(outfit.skin, light)
        wrist = _between(side.elbow, side.hand, 0.85)
        sketch.add(skin, 0.036 * scale, wrist, side.hand, shadow=False)
        sketch.add(sleeve if outfit.long_sleeves else skin, 0.043 * girth, side.elbow, wrist)
        sketch.add(sleeve, 0.055 * girth, side.shoulder, side.elbow)

    def bag() -> None:
        if outfit.bag and gait != "crawl":
            ends = (_moved(_between(neck, seat, share), -0.17, 0, 0) for share in (0.25, 0.6))
            sketch.add(ink(outfit.bag), 0.12 * scale, *ends, shadow=False)

    arm(far, 0.75)
    for side, light in ((far, 0.78), (near, 1.0)):
        sketch.add(ink(outfit.shoes, light), 0.043 * scale, _moved(side.ankle, -0.03, 0, -0.03), side.toe, shadow=False)
        sketch.add(ink(outfit.trousers, light * 0.9), 0.058 * girth, side.knee, _between(side.knee, side.ankle, 0.95))
        sketch.add(ink(outfit.trousers, light), 0.08 * girth, side.hip, _between(side.hip, side.knee, 0.92))
    if facing_camera:
        bag()
    for side, light in ((far, 0.85), (near, 1.0)):
        chest = _between(_between(side.shoulder, neck, 0.58), side.hip, 0.1)
        waist = _between(_between(side.hip, seat, 0.25), neck, 0.12)
        sketch.add(ink(outfit.top, light), 0.112 * girth, chest, waist)
    sketch.add(ink(outfit.top, 1.12), 0.05 * girth, left.shoulder, _between(neck, head, 0.2), right.shoulder)
    if not facing_camera:
        bag()
    sketch.add(ink(outfit.skin, 0.75), 0.048 * scale, _between(neck, head, 0.35), head, shadow=False)
    face = (ink(outfit.skin), 0.068 * scale, _moved(head, 0.03, 0, 0), _moved(head, 0.035, 0, -0.05))
    hair = (ink(outfit.hair), 0.086 * scale, _moved(head, -0.01, 0, 0.03), _moved(head, -0.02, 0, 0))
    for colour, radius_m, *ends in (hair, face) if facing_camera else (face, hair):
        sketch.add(colour, radius_m, *ends)
    arm(near, 0.92)
    return sketch.figure(scale)


def cat(fur: Rgb, pose: Pose) -> Figure:
    sketch, phase = _Sketch(), 2 * math.pi * pose.travelled_m / 0.4
    for ahead, aside, lag in ((0.15, 0.04, 0), (0.15, -0.04, 2), (-0.15, 0.04, 3), (-0.15, -0.04, 1)):
        swing = 0.08 * pose.pace * math.sin(phase + lag * math.pi / 2)
        sketch.add(ink(fur, 0.8), 0.02, (ahead, aside, 0.18), (ahead + swing, aside, 0.02))
    sketch.add(ink(fur, 0.9), 0.018, (-0.2, 0, 0.23), (-0.33, 0, 0.26), (-0.4, 0.05 * math.sin(phase / 3), 0.38))
    sketch.add(ink(fur), 0.07, (-0.15, 0, 0.2), (0.14, 0, 0.2))
    sketch.add(ink(fur, 1.1), 0.05, (0.24, 0, 0.27), (0.27, 0, 0.26))
    sketch.add(ink(fur, 0.8), 0.012, (0.24, 0.04, 0.35), (0.24, 0, 0.29), (0.24, -0.04, 0.35))
    return sketch.figure(1.0)


def _upright(stride: _Stride, pose: Pose, scale: float) -> tuple[_Side, _Side, Point]:
    phase, pace = 2 * math.pi * pose.travelled_m / (stride.metres * scale), pose.pace
    legs = []
    for sign, turn in ((1, phase), (-1, phase + math.pi)):
        thigh = pace * stride.hip * (math.sin(turn) + 0.25)
        shin = thigh - pace * (0.1 + stride.knee * max(0.0, math.cos(turn + 0.2)) ** 2)
        legs.append((sign, turn, thigh, shin))
    # The hips sink and rise so that the lower foot is on the ground.
    hip_height = 0.07 + max(_THIGH_M * math.cos(thigh) + _SHIN_M * math.cos(shin) for _, _, thigh, shin in legs)
    lean = stride.lean * pace
    sides = []
    for sign, turn, thigh, shin in legs:
        hip = (0.0, sign * 0.085, hip_height)
        knee = _swung(hip, thigh, _THIGH_M)
        ankle = _swung(knee, shin, _SHIN_M)
        toe = _swung(_moved(ankle, 0, sign * 0.03, -0.03), math.pi / 2 + 0.5 * shin, 0.15)
        shoulder = (0.5 * lean, sign * 0.175, hip_height + 0.49)
        upper_arm = -pace * stride.arm * math.sin(turn) - 0.05
        elbow = _moved(_swung(shoulder, upper_arm, _UPPER_ARM_M), 0, sign * 0.045, 0)
        hand = _swung(elbow, upper_arm + 0.15 + pace * stride.elbow, _FOREARM_M + 0.05)
        sides.append(_Side(hip, knee, ankle, toe, shoulder, elbow, hand))
    return sides[0], sides[1], (0.02 + 0.75 * lean, 0.0, hip_height + 0.715)


def _crawling(pose: Pose) -> tuple[_Side, _Side, Point]:
    sides = []
    for sign in (1, -1):
        swing = sign * 0.17 * pose.pace * math.sin(2 * math.pi * pose.travelled_m / 0.7)
        knee = (-0.25 + swing, sign * 0.15, 0.07)
        ankle = _moved(knee, -_SHIN_M, 0, 0.02)
        hip, shoulder = (-0.2, sign * 0.085, 0.46), (0.3, sign * 0.175, 0.48)
        elbow, hand = (0.3 - swing / 2, sign * 0.26, 0.26), (0.42 - swing, sign * 0.22, 0.04)
        sides.append(_Side(hip, knee, ankle, _moved(ankle, -0.13, 0, -0.04), shoulder, elbow, hand))
    return sides[0], sides[1], (0.5, 0.0, 0.56)


def _swung(joint: Point, angle: float, length_m: float) -> Point:
    """The far end of a limb that is swung ahead by `angle` from hanging straight down."""
    return _moved(joint, length_m * math.sin(angle), 0, -length_m * math.cos(angle))


def _moved(point: Point, ahead: float, aside: float, up: float) -> Point:
    return point[0] + ahead, point[1] + aside, point[2] + up


def _between(start: Point, end: Point, share: float) -> Point:
    return _moved(start, share * (end[0] - start[0]), share * (end[1] - start[1]), share * (end[2] - start[2]))
