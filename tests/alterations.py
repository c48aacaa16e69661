"""What can happen to a camera or in front of it, applied to any frame."""

from dataclasses import replace

import cv2
import numpy as np

from watchline.vision.frame import Frame

_NOISE = np.random.default_rng(0).normal(0, 1, (1400, 1400)).astype(np.float32)


def with_luma(frame, luma, noise=0):
    top, left = np.random.default_rng(round(frame.time * 1000)).integers(0, 300, 2)
    grain = noise * _NOISE[top : top + luma.shape[0], left : left + luma.shape[1]]
    return replace(frame, y=np.clip(luma + grain, 0, 255).astype(np.uint8))


def grey(frame):
    return replace(frame, u=np.full_like(frame.u, 128), v=np.full_like(frame.v, 128))


def turned(frame, right=0.0, down=0.0, zoom=1.0, degrees=0.0):
    def warp(plane):
        height, width = plane.shape
        matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, zoom)
        matrix[:, 2] += right * width, down * height
        return cv2.warpAffine(plane, matrix, (width, height), borderMode=cv2.BORDER_REFLECT)

    return replace(frame, y=warp(frame.y), u=warp(frame.u), v=warp(frame.v))


def upside_down(frame):
    """Stands for another place, in the same light."""
    return turned(frame, degrees=180)


def blurred(frame, share=0.008):
    return with_luma(frame, cv2.GaussianBlur(frame.y, (0, 0), share * frame.size[0]), noise=2)


def covered(frame):
    folds = np.random.default_rng(1).uniform(50, 130, (3, 4)).astype(np.float32)
    return grey(with_luma(frame, cv2.resize(folds, frame.size, interpolation=cv2.INTER_CUBIC), noise=3))


def dimmed(frame, gain=0.03, noise=6):
    black = 0 if frame.full_range else 16
    return with_luma(frame, black + (frame.y - np.float32(black)) * gain, noise)


def smeared(frame):
    """As after a lost packet: one row runs down the picture."""
    luma = frame.y.copy()
    luma[len(luma) // 8 :] = luma[len(luma) // 8]
    return replace(frame, y=luma)


def with_bus(frame):
    """A patterned side that fills more than half the picture."""
    luma, (width, height) = frame.y.copy(), frame.size
    side = luma[height // 5 :, : width * 7 // 10]
    pattern = np.random.default_rng(2).integers(30, 220, (6, 10), np.uint8)
    side[:] = cv2.resize(pattern, side.shape[::-1], interpolation=cv2.INTER_NEAREST)
    return replace(frame, y=luma)


def with_clock(frame):
    luma = frame.y.copy()
    for colour, thickness in ((0, 4), (255, 2)):
        cv2.putText(luma, f"2026-06-01 {frame.time:08.1f}", (10, 30), cv2.FONT_HERSHEY_SIMPLEX, 0.7, colour, thickness)
    return replace(frame, y=luma)


def with_patch(frame, box, level=60, colour=(128, 128)):
    """A plain thing at left, top, width and height, as shares of the picture."""
    planes = [plane.copy() for plane in (frame.y, frame.u, frame.v)]
    for plane, value in zip(planes, (level, *colour), strict=True):
        left, top, width, height = np.rint(np.multiply(box, np.tile(plane.shape[::-1], 2))).astype(int)
        plane[top : top + height, left : left + width] = value
    return Frame(*planes, frame.time, frame.full_range)


def during(frames, start, end, alter):
    return (alter(frame) if start <= frame.time < end else frame for frame in frames)
