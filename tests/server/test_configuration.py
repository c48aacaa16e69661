import pytest

from tests.clips import write_clip
from tests.rtsp import free_port
from tests.servers import DOOR
from watchline.store import cameras, destinations


def refused(reply):
    assert reply.status_code == 422, reply.text
    return reply.json()["detail"]


@pytest.fixture
def camera(api):
    return api.add("cameras", name="gate", url="sim://street", enabled=False)["id"]


def test_a_camera_that_is_down_is_accepted_and_its_password_never_comes_back(api):
    url = f"rtsp://viewer:a@b#c/%23:@127.0.0.1:{free_port()}/main"
    made = api.add("cameras", name="gate", url=url)
    assert made["url"].startswith("rtsp://viewer:***@127.0.0.1")
    replies = [
        api.get("cameras"),
        api.patch("cameras/1", json={"name": "yard", "url": made["url"]}),
        api.post("cameras", json={"url": url}),
        api.post("cameras", json={"name": "x", "url": url.replace("127.0.0.1", "")}),
        api.post("cameras", json={"name": "x", "url": url.removeprefix("rtsp://")}),
    ]
    assert [reply.status_code for reply in replies] == [200, 200, 422, 422, 422]
    assert not any("b#c" in reply.text or "b%23c" in reply.text for reply in replies)
    with api.runtime.database.read() as connection:
        assert cameras.get(connection, 1).url == url


def test_only_videos_in_the_media_folder_can_be_cameras(api, tmp_path):
    media = api.runtime.settings.media_folder
    media.mkdir()
    private = write_clip(tmp_path / "private.mp4", 3)
    write_clip(media / "yard.mp4", 3)
    (media / "link.mp4").symlink_to(private)
    (media / "list.m3u8").write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{private}\n#EXT-X-ENDLIST\n")
    api.add("cameras", name="yard", url="yard.mp4")
    for url in (str(private), private.as_uri(), "../../private.mp4", "link.mp4", str(tmp_path / "absent.mp4")):
        assert "outside the media folder" in refused(api.post("cameras", json={"name": "x", "url": url}))
        assert "outside the media folder" in refused(api.patch("cameras/1?check=false", json={"url": url}))
    for url in ("list.m3u8", f"concat:{private}", f"file:{private}"):
        refused(api.post("cameras", json={"name": "x", "url": url}))
    assert len(api.items("cameras")) == 1


def test_a_change_of_analysis_keeps_its_other_settings(api, camera):
    api.patch(f"cameras/{camera}", json={"analysis": {"rate_fps": 5, "max_side_px": 320}})
    changed = api.patch(f"cameras/{camera}", json={"analysis": {"overhead": True, "max_side_px": None}}).json()
    assert changed["analysis"].items() >= {"rate_fps": 5, "max_side_px": None, "overhead": True}.items()
    assert changed["health"]["state"] == "disabled"
    assert "disabled" in api.get(f"cameras/{camera}/still").json()["detail"]


def test_a_rule_is_never_left_waiting_for_a_class_that_is_not_tracked(api, camera):
    assert "dragon" in refused(api.patch(f"cameras/{camera}", json={"analysis": {"classes": ["dragon"]}}))
    assert "people" in refused(api.post("rules", json=DOOR | {"camera": camera, "classes": ["people"]}))
    api.add("rules", **DOOR, camera=camera, classes=["person"])
    assert "rule 1" in refused(api.patch(f"cameras/{camera}", json={"analysis": {"classes": ["unknown"]}}))


def test_a_rule_keeps_its_versions(api, camera):
    first = api.add("rules", **DOOR | {"type": "Line"}, camera=camera)
    assert first.items() >= (DOOR | {"id": 1, "camera": camera, "version": 1}).items()
    assert api.put("rules/1", json=first).json() == first
    second = api.patch("rules/1", json={"direction": "left"}).json()
    assert second == first | {"direction": "left", "version": 2}
    assert api.items("rules", camera=camera) == [second] and api.items("rules", camera=9) == []
    assert api.put("rules/1", json=DOOR).json() == first | {"version": 3}
    assert api.delete("rules/1").status_code == 204
    assert api.get("rules/1").status_code == 404
    assert api.read("rules/1/versions/2") == second


def test_a_bad_rule_is_refused_with_its_field(api, camera):
    saved = api.add("rules", **DOOR, camera=camera)
    for field, value in [
        ("points", [[0.5, 0.5]]),
        ("points", [[100, 20], [100, 400]]),
        ("type", "circle"),
        ("direction", "up"),
        ("colour", "red"),
        ("camera", 9),
        ("min_speed_kmh", 5),
    ]:
        assert refused(api.post("rules", json=DOOR | {"camera": camera, field: value})).startswith(field)
        assert refused(api.patch("rules/1", json={field: value})).startswith(field)
    assert api.items("rules") == [saved]


def test_a_removed_camera_takes_its_rules_along_and_its_id_is_not_reused(api, camera):
    api.add("rules", **DOOR, camera=camera)
    assert api.delete(f"cameras/{camera}").status_code == 204
    assert api.items("cameras") == api.items("rules") == []
    assert api.add("cameras", name="gate", url="sim://street", enabled=False)["id"] != camera


def test_a_webhooks_secret_is_shown_once(api):
    url = "http://vms:hunter2@127.0.0.1:9/hook"
    made = api.add("webhooks", url=url)
    secret = made.pop("secret")
    assert secret.startswith("whsec_") and "hunter2" not in made["url"]
    assert api.items("webhooks") == [made]
    assert api.patch("webhooks/1", json={"url": made["url"], "enabled": False}).json() == made | {"enabled": False}
    with api.runtime.database.read() as connection:
        assert (destinations.get(connection, 1).url, destinations.get(connection, 1).secret) == (url, secret)
    assert api.delete("webhooks/1").status_code == 204 and api.items("webhooks") == []


@pytest.mark.parametrize(
    "fields",
    [
        {"url": url}
        for url in ("vms/hook", "ftp://vms/", "http://", "http://vms:99999/", "http://a b/", "http://u:p#w@vms")
    ]
    + [{"url": "http://127.0.0.1:9/", "secret": secret} for secret in ("whsec_c2hvcnQ=", "not base64!", "é")],
)
def test_a_webhook_that_could_never_be_posted_to_is_refused(shared_api, fields):
    assert refused(shared_api.post("webhooks", json=fields)).startswith(list(fields)[-1])
