"""A yard with an advertising figure that the general model takes for a person whenever it is blown up."""

import cv2
import numpy as np

from watchline.vision.frame import Frame
from watchline.workers.simulation import Scene, Walker

FPS = 10
FOOT = np.array([0.7, 0.72])


def _figure(picture, sway, height):
    def at(across, up):
        return np.rint(16 * (FOOT * (640, 360) + height * np.array([across + sway * up**2, -up]))).astype(int).tolist()

    def tube(start, end, width, colour=(40, 40, 150)):
        cv2.line(picture, at(*start), at(*end), colour, round(width * height), cv2.LINE_AA, 4)

    for side in (-1, 1):
        tube((0.08 * side, 0.03), (0.05 * side, 0.45), 0.09)
        tube((0.1 * side, 0.76), (0.17 * side, 0.5), 0.06)
    tube((0, 0.5), (0, 0.72), 0.22)
    tube((0, 0.92), (0, 0.93), 0.14)
    for up in (0.5, 0.62, 0.74):
        tube((-0.1, up), (0.1, up), 0.04, (200, 200, 200))


def yard(seed, seconds, walkers_at=(), figure_from=np.inf):
    """The walkers cross at all depths, the first of them through the figure's place."""
    random = np.random.default_rng(seed)
    rows = [FOOT[1], *random.uniform(0.5, 0.95, len(walkers_at))]
    walkers = [
        Walker([(-0.05, row), (1.05, row)][:: -1 if n % 2 else 1], start_seconds=start, seed=100 * seed + n)
        for n, (start, row) in enumerate(zip(walkers_at, rows, strict=False))
    ]
    phase, hertz = random.uniform(0, 6), random.uniform(0.3, 0.6)
    for frame in Scene(walkers, fps=FPS).frames(seconds):
        picture = frame.to_bgr()
        if frame.time >= figure_from:
            _figure(picture, 0.1 * np.sin(phase + 2 * np.pi * hertz * frame.time), 78)
        yield Frame.from_bgr(picture, frame.time)
