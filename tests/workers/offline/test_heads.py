import cv2
import numpy as np
import pytest

from benchmarks import crowd as benchmark
from tests.clips import write_clip
from tests.crowds import SIZE, crowd
from tests.parts import footage
from watchline.cli.main import main
from watchline.vision.errors import InputError
from watchline.vision.profile import Profile
from watchline.workers.offline.heads import density_from_heads, read_heads

ROWS = [(1 + index % 6, 10.5 + 7 * index, 300.25 - index) for index in range(24)]


def written(folder, row="{0},{1},{2}", header="frame,x,y\n", rows=ROWS):
    path = folder / "heads.csv"
    path.write_text(header + "".join(row.format(*each) + "\n" for each in rows), "utf-8")
    return path


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    crowds = [crowd(seed, 10 + seed % 20) for seed in range(40)]
    pictures = (cv2.cvtColor(each.luma, cv2.COLOR_GRAY2BGR) for each in crowds)
    return write_clip(tmp_path_factory.mktemp("crowd") / "crowd.mp4", pictures, fps=25), crowds


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "{0},{1},{2}"),
        ("\ufeffHall 2, 2026-06-01\n\nFrame;X (px);Y (px)\n", "{0};{1};{2}\r\n;;"),
        (",y,x,frame,note\n", "7,{2},{1},{0},seated"),
        ('"frame"\t"x"\t"y"\n', '"{0}"\t"{1}"\t"{2}"'),
    ],
)
def test_heads_are_read_however_they_were_saved(tmp_path, header, row):
    assert read_heads(written(tmp_path, row, header), SIZE).rows.tolist() == [list(each) for each in ROWS]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([], "at least 20 heads"),
        ([(1, x, y) for _, x, y in ROWS], "at least 5 frames"),
        ([(frame - 1, x, y) for frame, x, y in ROWS], "line 2: frames are whole numbers from 1"),
        ([(frame, x / 480, y / 360) for frame, x, y in ROWS], "give pixels"),
        ([*ROWS, (3, 900, 20)], "line 26: this head lies outside the video's 480x360"),
        ([(1, "?", 20), *ROWS], "line 2: expected numbers"),
        ([*ROWS, (41, 20, 20)], "line 26: the video has only 40 frames"),
    ],
)
def test_a_mistake_is_named(tmp_path, clip, rows, cause):
    with pytest.raises(InputError, match=cause):
        density_from_heads(clip[0], written(tmp_path, rows=rows))


def test_adapt_learns_from_some_frames_and_analyze_counts_all(tmp_path, clip):
    video, crowds = clip
    rows = [(number, *head) for number, each in enumerate(crowds[:25], 1) for head in each.heads.tolist()]
    heads, profile, counts = written(tmp_path, rows=rows), tmp_path / "profile", tmp_path / "counts.csv"
    for line in (
        f"adapt {video} --heads {heads} -o {profile}",
        f"analyze {video} --profile {profile} --counts {counts} --rate-fps 25",
    ):
        with pytest.raises(SystemExit) as ended:
            main(line.split())
        assert ended.value.code == 0
    assert counts.read_text().startswith("frame,count\n")
    frames, counted = np.loadtxt(counts, delimiter=",", skiprows=1).T
    assert frames.tolist() == list(range(1, 41))
    assert np.abs(counted - [len(each.heads) for each in crowds])[25:].mean() < 2


def test_a_density_model_from_another_view_counts_nothing(tmp_path, clip, capsys):
    video, crowds = clip
    rows = [(number, *head) for number, each in enumerate(crowds[:25], 1) for head in each.heads.tolist()]
    profile, counts = tmp_path / "profile", tmp_path / "counts.csv"
    profile.write_bytes(Profile(density=density_from_heads(video, written(tmp_path, rows=rows))).to_bytes())
    other = write_clip(tmp_path / "other.mp4", [np.dstack([crowd(0, 0).luma[::-1]] * 3)] * 5)
    with pytest.raises(SystemExit):
        main(f"analyze {other} --profile {profile} --counts {counts}".split())
    assert not np.loadtxt(counts, delimiter=",", skiprows=1)[:, 1].any()
    assert "another view" in capsys.readouterr().err


def test_the_mall_is_counted_to_within_three_people():
    train = footage("crowd/mall_train")
    assert benchmark.error(density_from_heads(train / "video.mp4", train / "heads.csv")) < 3
