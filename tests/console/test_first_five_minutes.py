import re

from playwright.sync_api import expect

from tests.browser import click_picture, console, press
from tests.servers import inside, until
from watchline.server import simulated_past


def open_page(page, name):
    page.get_by_role("navigation", name="Pages").get_by_role("link", name=name).click()


def test_an_operator_adds_a_camera_draws_a_line_and_finds_alarms(browser, tmp_path):
    with inside(tmp_path / "data", running=True, workers=1) as api, console(browser, api.root) as page:
        press(page, "Add a camera", "link")
        assert "token" not in page.url
        page.get_by_label("Stream URL").fill("sim://moon")
        press(page, "Test")
        expect(page.get_by_role("alert")).to_contain_text("no such simulated scene")
        press(page, "Use a simulated street")
        press(page, "Test")
        expect(page.get_by_text("It works")).to_be_visible()
        page.get_by_label("Name", exact=True).fill("Yard")
        press(page, "Add this camera")

        press(page, "Draw a line")
        expect(page.get_by_alt_text("Picture of Yard")).to_be_visible()
        click_picture(page, (0.5, 0.42), (0.5, 0.97))
        page.get_by_label("Name", exact=True).fill("Gate")
        press(page, "Save rule")
        expect(page.get_by_role("button", name="Edit Gate")).to_be_visible()
        [rule] = api.items("rules")
        assert [[round(x, 2), round(y, 2)] for x, y in rule["points"]] == [[0.5, 0.42], [0.5, 0.97]]

        page.get_by_role("link", name=re.compile("new alarm")).click()
        page.locator(".alarm", has_text="Gate").first.click()
        expect(page.get_by_alt_text("Snapshot")).to_have_js_property("naturalWidth", 640)
        expect(page.locator(".detail .track .trail")).to_be_attached()
        press(page, "Acknowledge")
        expect(page.locator(".detail header")).to_contain_text("Acknowledged")
        clip = api.read(f"events/{re.search(r'alarms/([0-9]+)', page.url)[1]}")["clip"]
        until(lambda: api.get(api.root + clip).status_code == 200)
        press(page, "Clip")
        until(lambda: page.locator("video").evaluate("(video) => video.currentTime") > 0)
        press(page, "Real")
        expect(page.get_by_role("button", name="Reopen")).to_be_visible()
        assert api.items("events", status="real")

        simulated_past.fill(api.runtime, rule["camera"], days=2)
        open_page(page, "Alarms")
        expect(page.get_by_text("Choose an alarm")).to_be_visible()
        page.get_by_label("When").select_option(label="Yesterday")
        expect(page.locator("h2.day")).to_have_text(["Yesterday"])
        page.locator(".alarm").first.click()
        expect(page.locator(".detail header")).to_contain_text("Yard · Yesterday")

        open_page(page, "Live")
        expect(page.locator(".tile .track rect").first).to_be_visible()
        assert page.errors == []
