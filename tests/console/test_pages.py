import csv
import time

import pytest
from playwright.sync_api import expect

from tests.browser import click_picture, press, visit
from tests.clips import write_clip
from tests.console.alarming import raise_alarms
from tests.onvif_camera import PASSWORD, USER, OnvifCamera
from tests.rtsp import RtspServer
from tests.servers import DOOR, Receiver, until
from tests.sites import Gate
from watchline.rules.schema import RULE_TYPES
from watchline.server import simulated_past

COUNT_NOTES = """() => {
    window.notes = 0;
    const start = OscillatorNode.prototype.start;
    OscillatorNode.prototype.start = function (time) { window.notes++; start.call(this, time); };
}"""


def open_afresh(page, path):
    page.reload()
    visit(page, path)


def test_repeats_are_grouped_and_sound_until_someone_takes_them(api, page):
    now = time.time()
    raise_alarms(Gate(api), now - 3600, now - 0.002, now - 0.001, now)
    open_afresh(page, "alarms")
    page.evaluate(COUNT_NOTES)
    expect(page.locator(".alarm")).to_have_count(2)
    page.locator(".alarm", has_text="×3").click()  # noqa: RUF001
    until(lambda: page.evaluate("window.notes") >= 4)
    press(page, "Acknowledge")
    expect(page.get_by_role("link", name="1 new alarm")).to_be_visible()
    api.post("alarms/acknowledge", json={"events": [1]})
    expect(page.locator(".ringing")).to_have_count(0)
    notes = page.evaluate("window.notes")
    page.wait_for_timeout(3500)
    assert page.evaluate("window.notes") == notes


def test_every_type_of_rule_can_be_drawn_and_saved(api, page):
    camera = api.add("cameras", name="gate", url="sim://street", enabled=False)["id"]
    mounting = {"height_m": 5, "tilt_degrees": 30, "field_of_view_degrees": 85}
    api.add(f"cameras/{camera}/calibrations", size=[640, 360], mounting=mounting)
    open_afresh(page, "draw")
    for name in RULE_TYPES:
        if name in ("line", "zone"):
            press(page, f"Draw a {name}")
        else:
            page.get_by_label("Another kind of rule").select_option(name)
        press(page, "Place it for me")
        if name == "route":
            press(page, "Second zone")
            click_picture(page, (0.05, 0.1), (0.2, 0.1), (0.2, 0.3))
        if name == "line":
            page.get_by_role("button", name="Point 1").press("Shift+ArrowRight")
        press(page, "Save rule")
        expect(page.get_by_role("button", name="Draw a line")).to_be_visible()
    rules = {rule["type"]: rule for rule in api.items("rules")}
    assert rules.keys() == RULE_TYPES.keys()
    assert rules["line"]["points"] == [[0.55, 0.3], [0.5, 0.9]]

    press(page, "Edit Line 1")
    press(page, "Only count")
    press(page, "Save rule")
    expect(page.get_by_text("only counts")).to_be_visible()
    assert api.read(f"rules/{rules['line']['id']}") == rules["line"] | {"alarm": False, "version": 2}


def test_masks_and_a_calibration_are_drawn(api, page):
    Gate(api)
    for field, adding, name in [
        ("ignore_areas", "an ignore area", "area"),
        ("privacy_masks", "a privacy mask", "mask"),
    ]:
        open_afresh(page, f"draw/1/{field}")
        press(page, f"Draw {adding}")
        click_picture(page, (0.1, 0.1), (0.4, 0.1), (0.4, 0.4), (0.1, 0.4))
        press(page, f"Save {name}")
        expect(page.get_by_role("button", name=f"Edit {name} 1")).to_be_visible()
        assert [len(polygon) for polygon in api.read("cameras/1")[field]] == [4]

    api.add(
        "cameras/1/calibrations",
        size=[640, 360],
        mounting={"height_m": 5, "tilt_degrees": 30, "field_of_view_degrees": 85},
    )
    visit(page, "draw/1/calibration")
    press(page, "Place four for me")
    for number, (x, y) in enumerate([(0, 8), (5, 8), (5, 0), (0, 0)], 1):
        page.get_by_label(f"x (m) of point {number}").fill(str(x))
        page.get_by_label(f"y (m) of point {number}").fill(str(y))
    press(page, "Save calibration")
    expect(page.get_by_text("4 points")).to_be_visible()
    assert [round(metres, 1) for metres in api.read("cameras/1/ground", x=0.7, y=0.5)["ground_m"]] == [5, 8]


def test_a_drawn_line_is_tried_on_the_past_exported_and_saved(api, page):
    camera = api.add("cameras", name="gate", url="sim://street", enabled=False)["id"]
    simulated_past.fill(api.runtime, camera, days=0.9)
    line = {"type": "line", "points": [[0.5, 0.3], [0.5, 0.9]]}
    crossings, people = (
        api.post("search", json={"rule": line | filters}).json()["total"] for filters in ({}, {"classes": ["person"]})
    )
    assert people > 0

    open_afresh(page, "draw")
    press(page, "Draw a line")
    press(page, "Place it for me")
    expect(page.get_by_text(f"It would have raised {crossings:,} alarms")).to_be_visible()

    visit(page, "search")
    page.get_by_label("Where").select_option("line")
    press(page, "Place it for me")
    press(page, "Person")
    expect(page.get_by_text(f"{people:,} results")).to_be_visible()
    expect(page.locator(".drawing .trail").first).to_be_attached()
    press(page, "Show older")
    expect(page.locator(".hit")).to_have_count(72)
    with page.expect_download() as download:
        press(page, "Export")
    rows = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert [row["class"] for row in rows if row["type"] == "line"] == ["person"] * people
    press(page, "Save as a live rule")
    page.get_by_label("Name").fill("people")
    press(page, "Save")
    expect(page.get_by_role("button", name="Edit people")).to_be_visible()
    assert api.items("rules")[0].items() >= (line | {"classes": ["person"]}).items()


def test_an_area_on_a_dead_camera_is_incomplete_and_not_zero(api, page):
    Gate(api)
    open_afresh(page, "crowd")
    press(page, "Add an area")
    page.get_by_label("Name").fill("Hall")
    page.get_by_label("gate: door").select_option("left")
    page.get_by_label("Capacity").fill("40")
    press(page, "Save")
    expect(page.locator(".occupancy")).to_contain_text("Incomplete")
    expect(page.locator(".count b")).to_have_text("?")
    expect(page.locator(".totals dd").first).to_have_text("?")

    visit(page, "settings/displays")
    press(page, "Make a link")
    page.get_by_label("Name").fill("Lobby")
    press(page, "Make it")
    link = page.get_by_role("textbox", name="display’s link").input_value()  # noqa: RUF001
    page.goto("about:blank")
    page.context.clear_cookies()
    page.goto(link)
    expect(page.locator(".count b")).to_have_text("?")
    expect(page.locator("img, video, button, a")).to_have_count(0)


@pytest.fixture
def delivering(api):
    api.runtime.courier.start()
    yield
    api.runtime.courier.stop()


def test_a_destination_is_connected_in_one_screen_and_a_delivery_resent(api, page, delivering):
    gate = Gate(api)
    open_afresh(page, "settings/destinations/webhook")
    with Receiver() as receiver:
        page.get_by_label("URL").fill(receiver.url)
        press(page, "Save and test")
        press(page, "Done")
        expect(page.get_by_text("The test arrived")).to_be_visible()
        raise_alarms(gate, time.time())
        expect(page.get_by_role("row", name="Event 1")).to_contain_text("Delivered")
        press(page, "Resend")
        until(lambda: [event.get("id") for event in receiver.events].count(1) == 2)
    for kind in ("mqtt", "milestone", "nx"):
        visit(page, f"settings/destinations/{kind}")
        page.get_by_label("URL").fill(receiver.url.replace("http", "mqtt" if kind == "mqtt" else "http")[:-5])
        if kind == "nx":
            page.get_by_label("User name").fill("admin")
            page.get_by_label("Password").fill("secret")
        page.get_by_label("Send alarms").uncheck()
        press(page, "Save")
        expect(page.get_by_role("heading", name="Delivery log")).to_be_visible()
    assert [one["kind"] for one in api.items("destinations")] == ["webhook", "mqtt", "milestone", "nx"]


def test_a_list_of_cameras_has_a_dry_run_and_settings_are_copied(api, page):
    def choose(text):
        page.locator("[type=file]").set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": text.encode()})

    visit(page, "cameras/add/csv")
    choose("name,url\nGate,sim://street\nYard,nonsense://\n")
    expect(page.get_by_role("alert")).to_contain_text("3")
    choose("name,url\nGate,sim://street\nYard,sim://night\n")
    expect(page.get_by_text("Dry run: 2 changes")).to_be_visible()
    assert api.items("cameras") == []
    press(page, "Apply")

    press(page, "Gate", "link")
    page.get_by_label("Pictures a second").fill("5")
    press(page, "Save")
    expect(page.get_by_text("Settings saved")).to_be_visible()
    press(page, "Copy to others")
    press(page, "Yard")
    press(page, "Copy")
    expect(page.locator("dialog")).to_have_count(0)
    assert [camera["analysis"]["rate_fps"] for camera in api.items("cameras")] == [5, 5]


def test_a_camera_is_added_through_onvif(api, page, tmp_path):
    with RtspServer(tmp_path, write_clip(tmp_path / "clip.mp4")) as stream, OnvifCamera() as camera:
        camera.streams = {"main": stream.url, "sub": stream.url}
        visit(page, "cameras/add/onvif")
        page.get_by_label("Address").fill(camera.address)
        page.get_by_label("User name").fill(USER)
        page.get_by_label("Password").fill("wrong")
        press(page, "Find its streams")
        expect(page.get_by_role("alert")).to_contain_text("password")
        page.get_by_label("Password").fill(PASSWORD)
        press(page, "Find its streams")
        press(page, "Test")
        press(page, "Add this camera")
        expect(page.get_by_role("button", name="Draw a line")).to_be_visible()
    assert [camera["name"] for camera in api.items("cameras")] == ["Acme Dome 4"]


def test_only_an_admin_s_confirmation_teaches_the_camera(api, page):
    camera = api.add("cameras", name="gate", url="sim://street", enabled=False)["id"]
    api.add("rules", **DOOR, camera=camera, classes=["person"])
    simulated_past.fill(api.runtime, camera, days=0.5)
    path = f"events/{api.items('events', alarm=True)[0]['id']}"
    api.post(f"{path}/reopen")
    open_afresh(page, path.replace("events", "alarms"))
    press(page, "Nothing there")
    expect(page.get_by_text("Once an admin confirms")).to_be_visible()
    assert not api.read(path)["hard_negative"]
    press(page, "Confirm and teach the camera")
    expect(page.get_by_role("button", name="Withdraw")).to_be_visible()
    assert api.read(path)["hard_negative"]
