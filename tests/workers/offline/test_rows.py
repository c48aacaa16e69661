import pytest

from watchline.vision.errors import InputError
from watchline.workers.offline.rows import read_rows


def read(tmp_path, text):
    (tmp_path / "rows.txt").write_bytes(text.encode())
    return read_rows(tmp_path / "rows.txt").tolist()


@pytest.mark.parametrize(
    "text",
    [
        "1,7,10.5,20,30,40,1\n2,7,11,20,30,40,1\n",
        "2,7,11,20,30,40,1,-1,-1,-1\n1,7,10.5,20,30,40,1,-1,-1,-1",
        "1,7,10.5,20,30,40\n2,7,11,20,30,40\n",
        "1, 7, 10.5, 20, 30, 40, -1\r\r2, 7, 11, 20, 30, 40, -1\r",
        "\ufeffGate 3, 12 May 2026\r\n\r\nFrame;ID;Left;Top;Width;Height;Conf\r\n"
        "1;7;10,5;20;30;40;1\r\n;;;;;;\r\n2;7;11;20;30;40;1",
        "# made by a tracker\n1.0e0 7  10.5 20 30 40 1\n# a note\n2 7 11 20 30 40 1\n",
        '"1"\t"7"\t"10.5"\t20\t30\t40\t\n2\t7\t11\t20\t30\t40\t\n',
        "track_id,frame,w,h,x,y\n7,1,30,40,10.5,20\n7,2,30,40,11,20\n",
    ],
)
def test_the_same_rows_however_they_were_saved(tmp_path, text):
    assert read(tmp_path, text) == [[1, 7, 10.5, 20, 30, 40, 1], [2, 7, 11, 20, 30, 40, 1]]


@pytest.mark.parametrize("text", ["", "\n\n", "frame,id,left,top,width,height,score\n"])
def test_no_rows(tmp_path, text):
    assert read(tmp_path, text) == []


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2,1,10,20,30", "expected numbers"),
        ("2,1,ten,20,30,40,1", "expected numbers"),
        ("2,1,nan,20,30,40,1", "finite"),
        ("0,1,10,20,30,40,1", "from 1"),
        ("2.5,1,10,20,30,40,1", "whole"),
        ("2,-2,10,20,30,40,1", "an id"),
        ("2,1,10,20,0,40,1", "above 0"),
        ("2,-1,10,20,30,40,87", "score"),
        ("1,1,10,20,30,40,1", "already"),
    ],
)
def test_a_bad_row_is_named_by_its_line(tmp_path, row, cause):
    with pytest.raises(InputError, match=f"line 3: .*{cause}"):
        read(tmp_path, f"1,1,10,20,30,40,1\n\n{row}\n3,1,10,20,30,40,1\n")


def test_corners_are_not_mistaken_for_sizes(tmp_path):
    with pytest.raises(InputError, match="no column 'width'"):
        read(tmp_path, "frame,id,x1,y1,x2,y2,score\n1,1,10,20,30,40,1\n")
