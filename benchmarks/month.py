"""A made-up month of one busy camera: people who walk curved paths between six doors, as a tracker would see them."""

from collections.abc import Iterator

import numpy as np

from watchline.kernels.track_points import ENDS, STORED, Stored, joined, quantise
from watchline.vision.tracks import COLOURS, POINT

START = 1_780_272_000  # 2026-06-01
DAYS = 30
END = START + DAYS * 86_400
CLASSES = ("person", "vehicle", "unknown")
FPS = 10
DOORS = np.array([[0.02, 0.45], [0.25, 0.2], [0.7, 0.18], [0.98, 0.5], [0.8, 0.98], [0.2, 0.98]])
JITTER = np.array([1 / 960, 1 / 540])
"""A pixel at the analysis size, as the standard deviation of each number of each box."""
CONFIRMED_AFTER_FRAMES = 3
ENDED_AFTER_FRAMES = 15


def _frame_times_ms(frames: np.ndarray) -> np.ndarray:
    """A network camera's frames come a few ms early or late."""
    return START * 1000 + frames * (1000 // FPS) + (frames * frames * 7919) % 104_729 % 7 - 3


def _hour(hour: int, count: int, first_track: int) -> Stored:
    random = np.random.default_rng(hour)
    lengths = random.integers(60, 141, count)
    first_frames = np.sort(random.integers(1, 3600 * FPS, count)) + hour * 3600 * FPS
    origin = random.integers(len(DOORS), size=count)
    destination = (origin + random.integers(1, len(DOORS), count)) % len(DOORS)
    start, end = (DOORS[door] + random.normal(0, 0.015, (count, 2)) for door in (origin, destination))
    bends = [start + (end - start) * share + random.normal(0, 0.12, (count, 2)) for share in (1 / 3, 2 / 3)]

    track = np.repeat(np.arange(count), lengths)
    step = np.arange(len(track)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    done = (step / (lengths[track] - 1))[:, None]
    weights = (1 - done) ** 3, 3 * done * (1 - done) ** 2, 3 * done**2 * (1 - done), done**3
    feet = sum(weight * corner[track] for weight, corner in zip(weights, (start, *bends, end), strict=True))
    size = (0.06 + 0.2 * feet[:, 1:].clip(0)) * random.normal(1, 0.06, (count, 1))[track] * (0.22, 1)
    feet, size = (values + random.normal(0, JITTER, values.shape) for values in (feet, size))

    seen = np.zeros(len(track), POINT)
    frames = first_frames[track] + step
    seen["track"], seen["time"] = track + first_track, _frame_times_ms(frames) / 1000
    seen["box"] = np.column_stack([feet - size * (0.5, 1), size])
    seen["score"] = random.normal(0.8, 0.07, len(track))
    label = random.choice(len(CLASSES), count, p=(0.9, 0.05, 0.05))
    seen["label"] = np.where(step < random.integers(0, 10, count)[track], CLASSES.index("unknown"), label[track])
    seen["colours"] = random.integers(1, len(COLOURS), (count, 2))[track] * (step >= 5)[:, None]

    rows = quantise(seen, range(first_track, first_track + count), (START + (hour + 2) * 3600) * 1000, False)
    known = (
        np.maximum(frames, first_frames[track] + CONFIRMED_AFTER_FRAMES),
        first_frames + lengths + ENDED_AFTER_FRAMES,
    )
    rows["known"] = _frame_times_ms(np.concatenate(known))
    rows["time"][-count:] = rows["known"][-count:]
    return rows


def hours(tracks: int) -> Iterator[Stored]:
    """The rows of the tracks that begin in each hour, track by track, then their ends. Days are busier than nights."""
    rates = 1.2 - np.cos(np.arange(DAYS * 24) * 2 * np.pi / 24)
    before = np.round(np.concatenate([[0], np.cumsum(rates)]) / rates.sum() * tracks).astype(int).tolist()
    for hour in range(DAYS * 24):
        if count := before[hour + 1] - before[hour]:
            yield _hour(hour, count, before[hour] + 1)


def as_heard(tracks: int, chunk_minutes: int = 5) -> Iterator[Stored]:
    """The same rows in the order in which they became known, in chunks."""
    later = np.zeros(0, STORED)
    for rows in hours(tracks):
        hour_end = (rows["time"][0] // 3_600_000 + 1) * 3_600_000
        rows = joined([later, rows])
        rows = rows.take(np.argsort(rows["known"], kind="stable"))
        ready = np.searchsorted(rows["known"], hour_end)
        rows, later = rows[:ready], rows[ready:]
        yield from np.split(rows, np.flatnonzero(np.diff(rows["known"] // (chunk_minutes * 60_000))) + 1)
    if len(later):
        yield later


def paths(tracks: int) -> Iterator[tuple[int, Stored]]:
    """Each track's number and points."""
    for rows in hours(tracks):
        rows = rows[: np.count_nonzero(rows["flags"] & ENDS == 0)]
        for points in np.split(rows, np.flatnonzero(np.diff(rows["track"])) + 1):
            yield int(points["track"][0]), points
