import io

import numpy as np
import pytest

from watchline.vision.tracks import POINT, TrackUpdate
from watchline.workers.offline.track_writer import TrackWriter


@pytest.mark.parametrize("seed", range(4))
def test_rows_equal_plain_interpolation_and_are_written_as_they_settle(seed):
    chance = np.random.default_rng(seed)
    times = np.cumsum(chance.uniform(0.02, 0.1, 3000))
    expected, announced = [], {}
    for track in range(1, 40):
        frames = chance.integers(0, 2500) + np.cumsum(chance.integers(1, 12, chance.integers(1, 40)))
        points = np.zeros(len(frames), POINT)
        points["track"], points["time"], points["score"] = track, times[frames], 0.5
        points["box"] = chance.random((len(frames), 4))
        for point, frame in zip(points, frames, strict=True):
            # The first three points come late, as they do when a track is confirmed.
            announced.setdefault(max(frame, frames[:3][-1]), []).append(point)
        for frame in range(frames[0], frames[-1] + 1):
            box = [np.interp(times[frame], points["time"], side) for side in points["box"].T]
            expected.append([frame + 1, track, *np.multiply(box, (200, 100, 200, 100)), 0.5])

    file = io.StringIO()
    writer = TrackWriter(file, (200, 100))
    for frame, time in enumerate(times):
        writer.note_frame(frame + 1, time)
        writer.add(TrackUpdate(time, ("person",), np.array(announced.get(frame, []), POINT), times[max(frame - 25, 0)]))
    written_early = file.tell()
    writer.finish()
    assert np.loadtxt(file.getvalue().splitlines(), delimiter=",") == pytest.approx(
        np.array(sorted(expected)), abs=0.006
    )
    assert written_early > 0.7 * file.tell()
