"""Scripted and random tracks, recorded into a database as a camera's worker and the recorder would."""

from dataclasses import replace

import numpy as np
import pytest
from sqlalchemy import create_engine

from tests.walks import CLASSES, Walk, through, updates
from watchline.rules.engine import Engine
from watchline.store.schema import metadata
from watchline.store.tracks import blocks, compaction, log

MIDNIGHT = 1_780_272_000
"""2026-06-01, in UTC."""


@pytest.fixture
def connection():
    engine = create_engine("sqlite://")
    metadata.create_all(engine)
    with engine.begin() as connection:
        yield connection
    engine.dispose()


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "MAX_ROWS", 1500)
    monkeypatch.setattr(blocks, "HEAT_MIN_ROWS", 300)


def crowd(seed, tracks=30, seconds=60):
    """Objects that wander, wait, jitter, hide, leave the picture, change class and are confirmed late."""
    random = np.random.default_rng(seed)
    walks = []
    for start in np.sort(random.uniform(0, seconds, tracks)):
        times = start + np.cumsum([0, *random.uniform(0.3, 5, random.integers(1, 6))])
        places = random.uniform(-0.1, 1.1, (len(times), 2))
        for stop in range(1, len(places)):
            if random.random() < 0.25:
                places[stop] = places[stop - 1]
        path = through(*np.column_stack([times, places]))
        path[:, 1:] += random.normal(0, random.choice([0, 0.002, 0.01]), (len(path), 2))
        hidden = (abs(path[:, 0] - random.uniform(times[0], times[-1])) < random.uniform(0, 1)) & (
            path[:, 0] > path[0, 0]
        )
        walks.append(
            Walk(
                path[~hidden],
                size=tuple(random.uniform(0.02, 0.3, 2)),
                labels={-np.inf: random.choice(CLASSES), start + random.uniform(0, 8): random.choice(CLASSES)},
                colours=tuple(random.choice(["red", "blue", "none"], 2)),
                confirmed_after=random.integers(0, 8),
                missed_for=random.uniform(0, 3),
            )
        )
    return walks


class Recording:
    """With a seed for `cutting`, chunks are cut and compacted at random. `events` are what the rules gave live."""

    def __init__(self, connection, camera=1, epoch=1, rules=(), cutting=None, **options):
        self.connection, self.camera, self.epoch = connection, camera, epoch
        self.engine = Engine(rules, **options)
        self.events = []
        self._random = np.random.default_rng(cutting)
        self._flush_chance = 0 if cutting is None else self._random.choice([0.005, 0.03, 0.3])

    def hear(self, walks, first_track=1, cut=None, **timing):
        """With `cut`, the stream breaks off after the last update."""
        present = set()
        for update in updates(walks, **timing):
            update.points["track"] += first_track - 1
            update = replace(update, ended=[n + first_track - 1 for n in update.ended])
            present = present.union(update.points["track"].tolist()).difference(update.ended)
            self.events += self.engine.process(update)
            if self._random.random() < self._flush_chance:
                self.flush()
                if self._random.random() < 0.3:
                    compaction.compact(self.connection, self.camera)
        if cut:
            last = replace(update, points=update.points[:0], settled=update.time, ended=sorted(present))
            self.events += self.engine.process(last, cut)

    def flush(self):
        log.append(self.connection, self.camera, self.epoch, self.engine.drain())

    def play(self, walks, **options):
        self.hear(walks, **options)
        self.flush()
        return self
