"""Chromium from PATH, driven by Playwright."""

import re
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.parts import program
from tests.servers import TOKEN

PATIENCE_MS = 60_000
DESKTOP = {"width": 1360, "height": 850}
PHONE = {"width": 390, "height": 800}
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]

expect.set_options(timeout=PATIENCE_MS)


@contextmanager
def chromium():
    path = program("chromium")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path, args=FLAGS) as browser:
        yield browser


@contextmanager
def console(browser, root, token=TOKEN, **options):
    """A page in a browser of its own, signed in unless `token` is None. What it logs or throws is in `errors`."""
    with browser.new_context(**{"viewport": DESKTOP, "timezone_id": "UTC", "locale": "en-GB"} | options) as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.errors = []
        page.on("pageerror", lambda error: page.errors.append(error.stack or str(error)))
        page.on("console", lambda note: note.type == "error" and page.errors.append(f"{note.text} {note.location}"))
        page.goto(f"{root}/#token={token}" if token else root)
        if token:
            expect(page.get_by_role("navigation", name="Pages")).to_be_visible()
        yield page


def settle(page):
    """Waits until nothing is loading."""
    page.evaluate("() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    expect(page.locator(".spinner, .stale")).to_have_count(0)


def visit(page, path):
    page.evaluate(
        """(hash) => hash === location.hash || new Promise((done) => {
            addEventListener("hashchange", () => done(), { once: true });
            location.hash = hash;
        })""",
        f"#/{path}",
    )
    settle(page)


def press(page, name, role="button"):
    """Clicks the one control of that name, within the dialog if one is open."""
    within = page.locator("dialog") if page.locator("dialog").count() else page
    within.get_by_role(role, name=re.compile(f"^{re.escape(name)}$")).click()


def click_picture(page, *points):
    for x, y in points:
        drawing = page.locator(".drawing:has(.editor)")
        box = drawing.bounding_box()
        drawing.click(position={"x": x * box["width"], "y": y * box["height"]})
