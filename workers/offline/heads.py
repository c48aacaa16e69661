"""Learns a crowd's density from a video and a table of the heads in some of its frames."""

from collections import Counter
from pathlib import Path

import numpy as np

from watchline.vision.density import Density
from watchline.vision.errors import InputError
from watchline.vision.profile import Light, light_of
from watchline.vision.training.crowds import MAX_PICTURES, MIN_HEADS, MIN_PICTURES, Example, are_enough, learn_density
from watchline.workers.offline.table import FRAME_NAMES, Layout, Table, read_table
from watchline.workers.sources.file import VideoFile

_LAYOUT = Layout((FRAME_NAMES, ("x", "xpx", "headx"), ("y", "ypx", "heady")), required=3)
_BEYOND_EDGE_SHARE = 0.03
"""A head that the picture's edge cuts may be marked a little outside it."""
_TOO_FEW = f"it takes at least {MIN_HEADS} heads, in at least {MIN_PICTURES} frames of one light"


def read_heads(path: Path, size: tuple[int, int]) -> Table:
    """Rows of frame, x and y, which fit a video of that size."""
    table = read_table(path, _LAYOUT)
    places = table.rows[:, 1:]
    if len(places) < MIN_HEADS or len(np.unique(table.rows[:, 0])) < MIN_PICTURES:
        raise InputError(f"{path}: {_TOO_FEW}")
    if places.max() <= 1:
        raise InputError(f"{path}: every head lies between 0 and 1: give pixels, not shares of the picture")
    table.require(
        (np.abs(places / size - 0.5) <= 0.5 + _BEYOND_EDGE_SHARE).all(axis=1),
        f"this head lies outside the video's {size[0]}x{size[1]} pixels",
    )
    return table


def density_from_heads(video: Path, heads: Path) -> Density:
    """Only the frames that the table names are used. Of day and night, the one with more of them is learned."""
    examples: list[tuple[Light, Example]] = []
    with VideoFile(video) as file:
        table = read_heads(heads, file.size)
        rows = table.rows[np.argsort(table.rows[:, 0], kind="stable")]
        numbers, starts = np.unique(rows[:, 0].astype(int), return_index=True)
        every = list(zip(numbers.tolist(), np.split(rows[:, 1:].astype(np.float32), starts[1:]), strict=True))
        marked = dict(every[:: -(-len(every) // MAX_PICTURES)])
        for picture in file.pictures():
            if picture.number in marked:
                frame = picture.frame()
                examples.append((light_of(frame), Example.of(frame.y, marked[picture.number])))
            if picture.number >= numbers[-1]:
                break
        table.require(table.rows[:, 0] <= file.frames_read, f"the video has only {file.frames_read:,} frames")
    for light, _ in Counter(light for light, _ in examples).most_common(1):
        if are_enough(chosen := [example for its, example in examples if its == light]):
            return learn_density(chosen, light)
    raise InputError(f"{heads}: {_TOO_FEW}")
