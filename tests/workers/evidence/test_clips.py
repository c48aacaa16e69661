"""Clips from the packets of real files and streams, as a live source taps them."""

from contextlib import closing
from io import BytesIO
from itertools import islice

import av
import numpy as np
import pytest

from tests.clips import moving_square, remux, write_clip
from tests.rtsp import RtspServer
from watchline.workers.evidence import clips
from watchline.workers.sources.live import LiveSource, Patience
from watchline.workers.sources.tape import Tape

FPS = 100
TOP_LEFT = (((0, 0), (0.3, 0), (0.3, 0.3), (0, 0.3)),)


def record(url, pictures=35):
    """The stretches that hold so many pictures, and those pictures as the analysis saw them."""
    cuts = []
    tape = Tape(600, lambda name, stretches: cuts.append(stretches))
    source = LiveSource(str(url), tape=tape, patience=Patience(late_seconds=60, hopeless_seconds=60))
    with closing(source.pictures()) as stream:
        seen = [picture.frame() for picture in islice(stream, pictures)]
    tape.cut(0, seen[-1].time)
    tape.finish()
    return cuts[0], seen


def play(content):
    with av.open(BytesIO(content)) as container:
        (stream,) = container.streams
        frames = list(container.decode(stream))
        assert (stream.codec_context.name, stream.pix_fmt[:3], stream.pix_fmt[-4:]) == ("h264", "yuv", "420p")
    assert content.index(b"moov") < content.index(b"mdat")
    return np.array([frame.time for frame in frames]), [frame.to_ndarray()[: frame.height] for frame in frames]


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.mp4", {}), ("a.mp4", {"bf": "3", "b_strategy": "0"}), ("a.ts", {}), ("a.mkv", {"bf": "2"})],
)
def test_a_copy_has_the_very_same_pictures_at_their_pace(tmp_path, name, options):
    stretches, seen = record(write_clip(tmp_path / name, 50, fps=FPS, options=options))
    assert clips.can_copy(stretches)
    times, pictures = play(clips.copied(stretches))
    assert all(np.array_equal(picture, frame.y) for picture, frame in zip(pictures[:35], seen, strict=True))
    assert times[:35] == pytest.approx(np.arange(35) / FPS, abs=1e-3)


def test_a_copy_from_rtsp(tmp_path):
    with RtspServer(tmp_path, write_clip(tmp_path / "a.mp4", 50, fps=50)) as camera:
        stretches, seen = record(camera.url, 25)
    times, pictures = play(clips.copied(stretches))
    assert clips.can_copy(stretches) and np.array_equal(pictures[-1], seen[-1].y)
    assert len(pictures) == 25 and np.median(np.diff(times)) == pytest.approx(1 / 50, abs=1e-3)


def test_a_clip_runs_on_over_a_reconnection_and_wild_stamps(tmp_path):
    def restamp(index, packet):
        packet.pts += int((4 + {5: 10, 12: -3}.get(index, 0)) * 3600 / packet.time_base)
        return packet

    stretches, seen = record(remux(write_clip(tmp_path / "a.mp4", 20, fps=FPS), tmp_path / "wild.mp4", restamp), 20)
    times, pictures = play(clips.copied(stretches))
    assert (np.diff(times) > 0).all() and times[-1] < seen[-1].time - seen[0].time + 1
    assert len(pictures) > 40 and all(np.array_equal(pictures[place], seen[place % 20].y) for place in (0, 5, 20, 25))


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [
        ("a.mp4", "libx265", "yuv420p"),
        ("a.avi", "mjpeg", "yuvj422p"),
        ("a.mp4", "mpeg4", "yuv420p"),
        ("a.mp4", "libx264", "yuv444p"),
    ],
)
def test_what_browsers_do_not_play_is_encoded(tmp_path, name, codec, pixels):
    stretches, seen = record(write_clip(tmp_path / name, 50, fps=FPS, codec=codec, pix_fmt=pixels))
    assert not clips.can_copy(stretches)
    times, pictures = play(clips.encoded(stretches, ()))
    assert times[:35] == pytest.approx(np.arange(35) / FPS, abs=1e-3)
    assert np.abs(pictures[34].astype(int) - seen[34].y).mean() < 6


def test_masks_lie_on_the_upright_picture_of_every_frame(tmp_path):
    turned = (np.ascontiguousarray(np.rot90(moving_square(index), -1)) for index in range(50))
    clip = write_clip(tmp_path / "a.mp4", turned, fps=FPS, prepare=lambda stream: stream.set_display_rotation(90))
    stretches, seen = record(clip)
    assert not clips.can_copy(stretches) and seen[0].y[:32, :44].std() > 10
    _, pictures = play(clips.encoded(stretches, TOP_LEFT))
    assert len(pictures) == 35 and pictures[0].shape == (120, 160)
    assert max(picture[:32, :44].std() for picture in pictures) < 2
    assert np.abs(pictures[0][50:].astype(int) - seen[0].y[50:]).mean() < 6


def test_the_simulator_draws_its_clips_again():
    stretches, seen = record("sim://street?fps=50&width=320&height=180", 5)
    _, pictures = play(clips.encoded(stretches, ()))
    assert np.abs(pictures[0].astype(int) - seen[0].y).mean() < 6
