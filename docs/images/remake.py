"""Remakes the pictures in this folder from the demo: `python -m docs.images.remake`."""

import tempfile
from pathlib import Path

import cv2
import numpy as np
from playwright.sync_api import Page
from scipy.cluster.vq import kmeans2, vq

from tests.browser import chromium, click_picture, console, press, settle, visit
from tests.servers import Command

SIZE = {"width": 1240, "height": 800}
SCALE = 0.75
COLOURS = 128


def _save(page: Page, name: str) -> None:
    """With few colours, which keeps the file small."""
    settle(page)
    page.wait_for_function("() => [...document.querySelectorAll('.stage img')].every((image) => image.complete)")
    picture = cv2.imdecode(np.frombuffer(page.screenshot(), np.uint8), cv2.IMREAD_COLOR)
    picture = cv2.resize(picture, None, fx=SCALE, fy=SCALE, interpolation=cv2.INTER_AREA)
    pixels = picture.reshape(-1, 3).astype(np.float32)
    palette = kmeans2(pixels[::17], COLOURS, minit="++", seed=0)[0]
    reduced = palette.round().astype(np.uint8)[vq(pixels, palette)[0]].reshape(picture.shape)
    cv2.imwrite(str(Path(__file__).with_name(f"{name}.png")), reduced, [cv2.IMWRITE_PNG_COMPRESSION, 9])


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as scratch,
        Command(Path(scratch) / "log", "demo") as demo,
        chromium() as browser,
        console(browser, demo.api.root, viewport=SIZE) as page,
    ):
        visit(page, "draw/3")
        page.get_by_text("Online").wait_for()
        press(page, "Draw a line")
        click_picture(page, (0.3, 0.5), (0.33, 0.95))
        page.get_by_text("It would have raised").wait_for()
        page.locator(".track.person").first.wait_for()
        _save(page, "draw")

        visit(page, "alarms")
        page.locator(".alarm.new").first.click()
        page.locator(".detail .trail").wait_for()
        _save(page, "alarms")

        visit(page, "crowd")
        _save(page, "crowd")

        page.emulate_media(color_scheme="dark")
        page.set_viewport_size(SIZE | {"height": 672})
        visit(page, "live")
        page.wait_for_function("() => document.querySelectorAll('.tile:has(.track.person)').length >= 3")
        _save(page, "live")


if __name__ == "__main__":
    main()
