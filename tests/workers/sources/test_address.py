from urllib.parse import quote, unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from watchline.vision.errors import InputError
from watchline.workers.sources.address import check_url, redact


@pytest.mark.parametrize(
    ("typed", "opened"),
    [
        (" RTSP://cam.local:554/a?b=1 ", "rtsp://cam.local:554/a?b=1"),
        ("rtsp://admin:a@b#c/%23:@10.0.0.2/s", "rtsp://admin:a%40b%23c%2F%2523:@10.0.0.2/s"),
        ("rtsp://admin:a%40b@10.0.0.2/s", "rtsp://admin:a%40b@10.0.0.2/s"),
        ("rtsp://admin:100%@10.0.0.2", "rtsp://admin:100%25@10.0.0.2"),
        ("rtsp://admin:12/34@[::1]:8554/s", "rtsp://admin:12%2F34@[::1]:8554/s"),
        ("rtsp://first.last:pw@cam/s", "rtsp://first.last:pw@cam/s"),
        ("rtsp://10.0.0.2:554/live@main", "rtsp://10.0.0.2:554/live%40main"),
        ("http://u:p@cam/v?mail=a@b.example", "http://u:p@cam/v?mail=a%40b.example"),
    ],
)
def test_urls_as_people_type_them(typed, opened):
    assert check_url(typed).location == opened


@given(st.text(st.characters(min_codepoint=32, max_codepoint=255), min_size=1, max_size=12))
def test_any_encoded_password_arrives_and_is_hidden(password):
    url = f"rtsp://admin:{quote(password, safe='')}@10.0.0.2/s"
    assert unquote(urlsplit(check_url(url).location).password) == password
    assert redact(url) == "rtsp://admin:***@10.0.0.2/s"


@pytest.mark.parametrize(
    "text",
    [
        "could not open rtsp://admin:a@b#c/ hunter2:@10.0.0.2/s today",
        "rtsp://me@mail.example:hunter2@10.0.0.2/s",
        "http://cam/video.cgi?user=admin&pwd=hunter2&rate=5",
        "rtsp://cam/user=admin_password=hunter2_channel=1",
        "rtsp:/admin:hunter2@10.0.0.2/s",
        "admin:hunter2@10.0.0.2/s",
    ],
)
def test_redact(text):
    assert "hunter2" not in redact(text) and "***" in redact(text)


def test_redact_leaves_a_url_without_secrets():
    assert redact("rtsp://10.0.0.2:554/s?channel=1") == "rtsp://10.0.0.2:554/s?channel=1"


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("", "URL or a file name"),
        ("rtsp://cam/a\r\nb", "one line"),
        ("ftp://u:hunter2@cam/", "not supported"),
        ("rtsp://", "host"),
        ("rtsp://admin:hunter2/stream", "host"),
        ("rtsp://cam:99999/", "port"),
        (f"rtsp://u:{'hunter2' * 20}@cam/", "exceed"),
        ("admin:hunter2@cam/stream", "no such file"),
        ("sim://moon", "sim://street"),
        ("sim://street?fps=0", "fps"),
        ("sim://street?sede=1", "sede"),
    ],
)
def test_bad_sources_are_named_without_their_password(url, cause):
    with pytest.raises(InputError, match=cause) as raised:
        check_url(url)
    assert "hunter2" not in str(raised.value)


def test_files_stay_within_the_media_folder(tmp_path):
    media = tmp_path / "media"
    media.mkdir()
    (media / "a b.mp4").touch()
    (tmp_path / "private.mp4").touch()
    (media / "link.mp4").symlink_to(tmp_path / "private.mp4")
    assert check_url("a b.mp4", media) == check_url((media / "a b.mp4").as_uri(), media)
    for url in ("../private.mp4", "link.mp4", str(tmp_path / "private.mp4"), (tmp_path / "absent.mp4").as_uri()):
        with pytest.raises(InputError, match="outside the media folder"):
            check_url(url, media)
