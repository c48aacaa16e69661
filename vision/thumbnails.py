"""Small pictures of tracked objects."""

import cv2

from watchline.vision.frame import Frame

MAX_SIDE_PX = 192
_MARGIN = 0.15
_QUALITY = 80


def thumbnail(frame: Frame, box: tuple[float, float, float, float]) -> bytes:
    """A JPEG of the box and a little of its surroundings."""
    left, top, width, height = box
    margin = _MARGIN * max(width, height)
    crop = frame.crop(left - margin, top - margin, width + 2 * margin, height + 2 * margin)
    return cv2.imencode(".jpg", crop.shrunk(MAX_SIDE_PX).to_bgr(), [cv2.IMWRITE_JPEG_QUALITY, _QUALITY])[1].tobytes()
