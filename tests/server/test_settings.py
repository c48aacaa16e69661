import pytest

from watchline.server.settings import load_settings
from watchline.vision.errors import InputError


def test_an_option_beats_a_variable_which_beats_the_file(tmp_path, monkeypatch):
    config = tmp_path / "site.yaml"
    config.write_text(
        "\ufeff# Site\r\nPort: 1\r\nworkers: 1\r\ntime-zone: europe/berlin\r\ndata_dir: here\r\nhost:\r\n"
    )
    monkeypatch.setenv("WATCHLINE_PORT", "2")
    monkeypatch.setenv("WATCHLINE_WORKERS", "2")
    monkeypatch.setenv("WATCHLINE_CAMERAS", "rtsp://a/1,2 rtsp://b")
    settings = load_settings(config, port=3, host=None)
    assert (settings.port, settings.workers, settings.time_zone, settings.host) == (3, 2, "Europe/Berlin", "127.0.0.1")
    assert settings.data_dir == tmp_path / "here"
    assert settings.cameras == ["rtsp://a/1,2", "rtsp://b"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("prot: 1", "prot is not a setting"),
        ("port: many", "site.yaml: port"),
        ("time_zone: Mars/Olympus", "Mars/Olympus"),
        ("port = 1", "one setting a line"),
        ("port: 1\ncameras: [rtsp://u:hunter2@host", "line 2"),
        ("cameras: [{url: 'rtsp://u:hunter2@host'}]", "cameras"),
        ("admin_token: hunter2 with spaces", "admin_token"),
    ],
)
def test_a_bad_file_is_named_without_its_secrets(tmp_path, text, cause):
    (tmp_path / "site.yaml").write_text(text)
    with pytest.raises(InputError, match=cause) as caught:
        load_settings(tmp_path / "site.yaml")
    assert "hunter2" not in str(caught.value)


def test_a_bad_value_is_blamed_on_where_it_came_from(monkeypatch):
    monkeypatch.setenv("WATCHLINE_PORT", "many")
    with pytest.raises(InputError, match=r"^WATCHLINE_PORT"):
        load_settings(None)
    with pytest.raises(InputError, match=r"^--port"):
        load_settings(None, port=70000)
