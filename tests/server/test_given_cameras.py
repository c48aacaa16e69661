import pytest

from tests.clips import write_clip
from tests.rtsp import free_port
from watchline.server.given_cameras import ensure_cameras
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
