import socket

import pytest

from tests.clips import write_clip
from tests.rtsp import free_port
from tests.servers import DOOR, inside
from tests.workers.sources.cameras import camera
from watchline.cli.main import main
from watchline.server.given_cameras import ensure_cameras
from watchline.store import coverage
from watchline.vision.errors import InputError


def test_the_same_camera_is_stored_once_even_with_a_new_password(api):
    place = f"127.0.0.1:{free_port()}/main"
    database = api.runtime.database
    (first,) = ensure_cameras(database, [f"rtsp://u:old@{place}"] * 2)
    api.patch("cameras/1", json={"name": "gate"})
    (again,) = ensure_cameras(database, [f"rtsp://u:n@w@{place}"])
    assert (first.name, again.id, again.name, again.url) == (place, first.id, "gate", f"rtsp://u:n@w@{place}")
    ensure_cameras(database, [f"rtsp://u:old@{place}?channel=1", f"rtsp://u:old@{place}?channel=2"])
    assert len(api.items("cameras")) == 3


def test_a_file_is_the_same_from_any_folder_and_one_mistake_stores_nothing(api, tmp_path, monkeypatch):
    clip = write_clip(tmp_path / "yard.mp4", 3)
    (tmp_path / "notes.mp4").write_text("not a video")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError):
        ensure_cameras(api.runtime.database, ["yard.mp4", "notes.mp4"])
    assert api.items("cameras") == []
    assert ensure_cameras(api.runtime.database, ["yard.mp4"]) == ensure_cameras(api.runtime.database, [str(clip)])


@pytest.mark.parametrize("code", [socket.EAI_NONAME, socket.EAI_AGAIN])
def test_an_unknown_host_name_is_one_line_and_a_failure_and_stores_nothing(tmp_path, monkeypatch, capsys, code):
    def look_up(host, *arguments, real=socket.getaddrinfo, **options):
        if host == "camrea.invalid":
            raise socket.gaierror(code, "")
        return real(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    with pytest.raises(SystemExit) as ending:
        main(["serve", "--port", "0", "--data-dir", str(tmp_path), "--camera", "rtsp://u:hunter2@camrea.invalid/a"])
    (line,) = capsys.readouterr().err.splitlines()
    assert ending.value.code != 0 and "camrea.invalid" in line and "host name" in line and "hunter2" not in line
    with inside(tmp_path) as api:
        assert api.items("cameras") == []


def test_a_web_page_is_not_a_camera_that_is_down(api):
    def page(connection):
        connection.request_head()
        connection.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 20\r\n\r\n<html>Sign in</html>")

    with camera(page) as host, pytest.raises(InputError, match="video"):
        ensure_cameras(api.runtime.database, [f"http://{host}/"])


def test_a_camera_that_was_never_reached_goes_when_another_takes_its_place(api):
    database, port = api.runtime.database, free_port()
    mistyped, seen, ruled, changed, right = (f"rtsp://127.0.0.1:{port}/{number}" for number in range(5))
    ensure_cameras(database, [mistyped, seen, ruled, changed])
    with database.write() as connection:
        coverage.add(connection, 2, 1, 2)
    api.add("rules", **DOOR, camera=3)
    api.patch("cameras/4", json={"name": "gate"})
    api.add("cameras", name="by the API", url=f"{right}0")
    ensure_cameras(database, [])
    assert len(api.items("cameras")) == 5
    ensure_cameras(database, [right])
    assert [each["url"] for each in api.items("cameras")] == [seen, ruled, changed, f"{right}0", right]
