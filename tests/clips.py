"""Small video files with known content."""

from fractions import Fraction

import av
import cv2
import numpy as np


def moving_square(index, size=(160, 120)):
    """A textured BGR picture, red in its top left corner, in which a white square moves 2 px a frame."""
    width, height = size
    texture = np.random.default_rng(0).integers(60, 160, (height // 8, width // 8, 1), np.uint8).repeat(3, 2)
    picture = cv2.resize(texture, size)
    picture[:24, :24] = (0, 0, 255)
    left = 2 * index % (width - 20)
    picture[height // 2 : height // 2 + 20, left : left + 20] = 255
    return picture


def write_clip(path, pictures=30, *, codec="libx264", fps=25, pix_fmt="yuv420p", options=None, prepare=None):
    """`pictures` is a count of `moving_square` pictures, or BGR arrays. `prepare` may change the stream first."""
    if isinstance(pictures, int):
        pictures = map(moving_square, range(pictures))
    defaults = {
        "libx264": {"preset": "veryfast", "g": "10", "bf": "0", "sc_threshold": "0"},
        "libx265": {"preset": "ultrafast", "x265-params": "keyint=10:bframes=0:open-gop=0:log-level=none:pools=none"},
    }
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, Fraction(fps), defaults.get(codec, {}) | (options or {}))
        stream.codec_context.thread_count = 1
        for index, picture in enumerate(pictures):
            if index == 0:
                stream.height, stream.width, stream.pix_fmt = *picture.shape[:2], pix_fmt
                if prepare:
                    prepare(stream)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))
        container.mux(stream.encode())
    return path


def remux(source, target, change):
    """Copy a clip, with each packet replaced by `change(index, packet)`, or left out if that is None."""
    with av.open(str(source)) as reader, av.open(str(target), "w") as writer:
        stream = writer.add_stream_from_template(reader.streams.video[0])
        for index, packet in enumerate(packet for packet in reader.demux() if packet.size):
            if (packet := change(index, packet)) is not None:
                packet.stream = stream
                writer.mux(packet)
    return target
