import re
import time
from contextlib import ExitStack

import httpx
from playwright.sync_api import expect

from tests.browser import console, press, visit
from tests.console.alarming import raise_alarms
from tests.people import PASSWORD
from tests.servers import inside
from tests.sites import Gate

MARKUP = "<img src=x onerror=alert(1)>"
PAGES = ["live", "alarms", "search", "crowd", "draw", "cameras", "cameras/add", "settings"]
# Notes when the warning appears by the page's own clock, which a busy test process cannot hold up.
NOTE_WARNING = """() => new MutationObserver(() => {
    if (document.querySelector(".lost")) window.warned ??= Date.now();
}).observe(document.body, { childList: true, subtree: true })"""


def test_names_stay_text_on_every_page(api, page):
    gate = Gate(api, MARKUP, {"name": MARKUP})
    area = api.add("areas", name=MARKUP, lines=[{"rule": gate.rule}])["id"]
    api.add("groups", name=MARKUP, cameras=[gate.camera])
    api.add("users", name=MARKUP, password=PASSWORD, role="viewer")
    api.add("destinations", kind="webhook", name=MARKUP, url=api.root, enabled=False)
    key = api.add("displays", name=MARKUP, areas=[area])["key"]
    page.reload()
    settings = ["settings/destinations", "settings/destinations/1", "settings/users", "settings/displays"]
    for path in ["live", "live/1", "alarms", "search", "crowd", "draw", "cameras", "cameras/1", *settings]:
        visit(page, path)
        expect(page.locator("main")).to_contain_text(MARKUP)
        assert page.locator("img[src=x]").count() == 0, path
    page.goto(f"{api.root}/#display={key}")
    expect(page.get_by_role("heading", name=MARKUP)).to_have_count(2)


def test_an_alarm_s_names_and_note_stay_text(api, page):
    raise_alarms(Gate(api, MARKUP, {"name": MARKUP}), time.time())
    page.reload()
    visit(page, "alarms/1")
    page.get_by_label("Note").fill(MARKUP)
    press(page, "Test")
    expect(page.locator(".facts")).to_contain_text(MARKUP)
    expect(page.locator(".alarm b")).to_have_text(MARKUP)
    expect(page.locator(".drawing text", has_text=MARKUP)).to_be_visible()
    assert page.locator("img[src=x]").count() == 0


def test_the_policy_refuses_markup_and_inline_scripts(api, page):
    assert "unsafe" not in httpx.get(api.root).headers["content-security-policy"]
    refusal = page.evaluate(
        "(text) => { try { document.body.innerHTML = text; } catch (e) { return e.name; } }", MARKUP
    )
    assert refusal == "TypeError"
    page.goto("about:blank")
    page.errors.clear()


def test_only_the_console_s_own_files_are_served(api):
    script = re.search(r'src="([^"]+)/main.js"', httpx.get(api.root).text)[1]
    assert "immutable" in httpx.get(f"{api.root}{script}/main.js").headers["cache-control"]
    for path in (f"{script}/..%2Fserving.py", f"{script}/nothing.js", "/console/older/main.js"):
        assert httpx.get(api.root + path).status_code == 404


def test_every_page_warns_within_ten_seconds_of_losing_the_server(browser, tmp_path):
    # More tabs than a browser has connections to one host.
    with ExitStack() as tabs_open:
        with inside(tmp_path / "data") as api:
            area = api.add("areas", name="hall", lines=[{"rule": Gate(api).rule}])["id"]
            key = api.add("displays", name="lobby", areas=[area])["key"]
            first = tabs_open.enter_context(console(browser, api.root))
            tabs = [tabs_open.enter_context(console(browser, api.root, token=None))]
            for address in [*(f"/{path}" for path in PAGES), f"display={key}"]:
                tabs.append(first.context.new_page())
                tabs[-1].goto(f"{api.root}/#{address}")
            for tab in tabs:
                expect(tab.locator("h1")).to_be_visible()
                expect(tab.locator(".lost")).to_have_count(0)
                tab.evaluate(NOTE_WARNING)
        gone = time.time()
        for tab in tabs:
            expect(tab.get_by_text("No connection to the server")).to_be_visible()
            assert tab.evaluate("window.warned") / 1000 - gone < 10, tab.url


def test_a_server_that_only_falls_silent_is_noticed_and_so_is_its_return(page):
    page.route("**/alarms/summary", lambda route: None)
    expect(page.get_by_text("No connection to the server")).to_be_visible()
    page.unroute_all(behavior="ignoreErrors")
    expect(page.locator(".lost")).to_have_count(0)


def test_a_viewer_signs_in_and_is_offered_only_what_is_theirs(api, browser):
    mine = Gate(api, "mine")
    Gate(api, "theirs")
    raise_alarms(mine, time.time())
    api.add("users", name="anna", password=PASSWORD, role="viewer", cameras=[mine.camera])
    with console(browser, api.root, token=None) as page:
        page.get_by_label("Name").fill("anna")
        page.get_by_label("Password").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_be_visible()
        page.errors.clear()
        page.get_by_label("Password").fill(PASSWORD)
        page.keyboard.press("Enter")
        expect(page.locator(".tile b.clipped")).to_have_text(["mine"])
        for path in [*PAGES, "alarms/1"]:
            visit(page, path)
            expect(page.get_by_text(re.compile("^(Draw|Add a camera|Acknowledge|Export|Users)$"))).to_have_count(0)
        assert page.errors == []
        visit(page, "settings")
        press(page, "Sign out")
        expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_a_user_who_is_removed_is_taken_to_the_sign_in_page(api, browser):
    token = api.add("tokens", name="guard", role="operator")
    with console(browser, api.root, token["token"]) as page:
        api.delete(f"tokens/{token['id']}")
        expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
        assert all("401" in error for error in page.errors)
