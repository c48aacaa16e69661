import av
import cv2
import numpy as np
import pytest

from tests.clips import moving_square, remux, write_clip
from watchline.vision.errors import InputError
from watchline.workers.sources.file import VideoFile


def read(path):
    with VideoFile(path) as file:
        return file, list(file.pictures())


def difference(frame, bgr):
    return np.abs(frame.to_bgr().astype(int) - bgr).mean()


@pytest.mark.parametrize(
    ("name", "codec", "pix_fmt"),
    [
        ("a.mp4", "libx264", "yuv420p"),
        ("a.h264", "libx264", "yuv420p"),
        ("a.avi", "libx264", "yuv420p"),
        ("a.ts", "libx264", "yuvj420p"),
        ("a.mkv", "libx264", "yuv422p10le"),
        ("a.mp4", "libx265", "yuv420p10le"),
        ("a.avi", "mpeg4", "yuv420p"),
        ("a.avi", "mjpeg", "yuvj422p"),
        ("a.mkv", "ffv1", "bgr0"),
        ("a.nut", "rawvideo", "nv12"),
        ("a.avi", "rawvideo", "bgr24"),
    ],
)
def test_formats_give_the_same_pictures_and_times(tmp_path, name, codec, pix_fmt):
    options = {"bf": "2"} if codec in ("libx264", "mpeg4") else None
    file, pictures = read(write_clip(tmp_path / name, 12, codec=codec, pix_fmt=pix_fmt, fps=10, options=options))
    assert [picture.number for picture in pictures] == list(range(1, 13))
    assert [picture.time for picture in pictures] == pytest.approx(np.arange(12) / 10, abs=1e-3)
    assert difference(pictures[7].frame(), moving_square(7)) < 4
    assert (file.size, file.damaged, file.cut_short) == ((160, 120), 0, False)


@pytest.mark.parametrize(("pix_fmt", "size"), [("gray", (161, 121)), ("gray16le", (33, 17)), ("yuv444p", (1, 1))])
def test_grey_and_odd_sizes(tmp_path, pix_fmt, size):
    bgr = np.full((size[1], size[0], 3), 30, np.uint8)
    frame = read(write_clip(tmp_path / "a.mkv", [bgr], codec="ffv1", pix_fmt=pix_fmt))[1][0].frame()
    assert frame.size == size and frame.u.shape == ((size[1] + 1) // 2, (size[0] + 1) // 2)
    assert difference(frame, bgr) < 2


def test_ordinary_video_is_not_copied(tmp_path):
    picture = read(write_clip(tmp_path / "a.mp4", 1))[1][0]
    assert np.shares_memory(picture.frame().y, picture.frame().y)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("quarter_turns", range(4))
def test_phones_orientations_are_undone(tmp_path, quarter_turns, mirrored):
    def turn(stream):
        stream.set_display_rotation(90 * quarter_turns, hflip=mirrored)

    file, pictures = read(write_clip(tmp_path / "a.mp4", 1, prepare=turn))
    upright = np.rot90(moving_square(0), quarter_turns)[:, :: -1 if mirrored else 1]
    assert file.size == upright.shape[1::-1]
    assert difference(pictures[0].frame(), upright) < 4


def test_interlaced_video_has_no_comb(tmp_path):
    woven = moving_square(0)
    woven[1::2] = moving_square(20)[1::2]
    frame = read(write_clip(tmp_path / "a.mkv", [woven] * 2, options={"flags": "+ildct", "crf": "5"}))[1][0].frame()
    assert np.abs(np.diff(frame.y[64:76].astype(int), axis=0)).max() < 20


def test_s6_wild_stamps_in_a_file(tmp_path):
    def restamp(index, packet):
        packet.pts += int({5: 10 * 3600}.get(index, 0) / packet.time_base)
        return packet

    _, pictures = read(remux(write_clip(tmp_path / "a.mp4", 12, fps=10), tmp_path / "wild.mkv", restamp))
    assert [picture.time for picture in pictures] == pytest.approx(np.arange(12) / 10)


def corrupted(packet):
    data = bytearray(bytes(packet))
    middle, count = len(data) // 2, len(data) // 4
    data[middle : middle + count] = np.random.default_rng(0).bytes(count)
    copy = av.Packet(bytes(data))
    copy.pts, copy.dts, copy.time_base, copy.is_keyframe = packet.pts, packet.dts, packet.time_base, packet.is_keyframe
    return copy


@pytest.mark.parametrize(
    ("codec", "damage"), [("libx264", corrupted), ("mpeg4", corrupted), ("libx265", lambda packet: None)]
)
def test_s7_damage_is_skipped_until_the_next_keyframe(tmp_path, codec, damage):
    clip = write_clip(tmp_path / "a.mp4", 30, codec=codec, options={"g": "10"})
    file, pictures = read(remux(clip, tmp_path / "b.mkv", lambda i, packet: damage(packet) if i == 10 else packet))
    indices = [round(picture.time * 25) for picture in pictures]
    assert indices == [*range(10), *range(20, 30)] and file.damaged >= 9
    sound = read(clip)[1]
    assert all(np.array_equal(p.frame().y, sound[i].frame().y) for p, i in zip(pictures, indices, strict=True))


def test_s8_h264_may_change_its_size(tmp_path):
    parts = [
        write_clip(tmp_path / f"{size[0]}.h264", [moving_square(i, size) for i in range(3)]).read_bytes()
        for size in ((640, 480), (320, 240))
    ]
    (tmp_path / "both.h264").write_bytes(b"".join(parts))
    assert [picture.frame().size for picture in read(tmp_path / "both.h264")[1]] == [(640, 480)] * 3 + [(320, 240)] * 3


def test_a_file_that_breaks_off_gives_what_it_has(tmp_path):
    whole = tmp_path / "a.mp4"
    with (
        av.open(write_clip(tmp_path / "b.mp4", 60)) as source,
        av.open(whole, "w", options={"movflags": "faststart"}) as out,
    ):
        stream = out.add_stream_from_template(source.streams.video[0])
        for packet in source.demux():
            packet.stream = stream
            out.mux(packet)
    whole.write_bytes(whole.read_bytes()[: whole.stat().st_size * 2 // 3])
    file, pictures = read(whole)
    assert file.cut_short and 10 < len(pictures) < 60


def test_a_name_is_never_taken_for_a_protocol(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_clip(tmp_path / "a.mp4", 2).rename("gate:12%d é.mp4")
    assert len(read("gate:12%d é.mp4")[1]) == 2


def test_what_is_not_a_video_is_refused(tmp_path):
    write_clip(tmp_path / "real.ts")
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "notes.txt").write_text("some words\n" * 500)
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile real.ts\n")
    cv2.imwrite(str(tmp_path / "still.png"), moving_square(0))
    for name in ("empty.mp4", "notes.txt", "list.mp4", "still.png"):
        with pytest.raises(InputError, match=f"{name}: not a video file"):
            VideoFile(tmp_path / name)
    with pytest.raises(InputError, match="no such file"):
        VideoFile(tmp_path / "absent.mp4")
    with pytest.raises(InputError, match="limit is 8192"):
        VideoFile(write_clip(tmp_path / "wide.mkv", [np.zeros((16, 8200, 3), np.uint8)], codec="ffv1"))


@pytest.mark.parametrize("share", [0.5, 1])
def test_half_a_matroska_file_is_cut_short(tmp_path, share):
    path = write_clip(tmp_path / "clip.mkv", 100, fps=10)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with VideoFile(path) as file:
        assert list(file.pictures()) and file.cut_short == (share < 1)
