"""MOTChallenge text, as `analyze --tracks` writes it and `replay` reads it."""

from watchline.kernels.text import number, rows
from watchline.kernels.track_points import SCORE_STEPS
from watchline.server.export.sources import CameraTracks, Pieces
from watchline.store.track_stream import on_frames


def tracks(camera: CameraTracks, origin_ms: int, fps: float) -> Pieces:
    """Each run numbers its tracks from 1, so a later one's ids go on from the highest so far."""
    assert camera.size_px is not None
    highest = 0
    for stretch in camera.stretches:
        before = highest
        for table in on_frames(stretch.heard(), origin_ms, fps):
            frames, ids = table[:, 0] + 1, table[:, 1] + before
            highest = max(highest, int(ids.max()))
            left, top, width, height = (number(px, 2) for px in (table[:, 2:6] * (camera.size_px * 2)).T)
            yield rows(
                len(table),
                [number(frames), ",", number(ids), ",", left, ",", top, ",", width, ",", height],
                [",", number(table[:, 6] / SCORE_STEPS, 3), "\n"],
            )
