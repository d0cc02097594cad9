"""Retake the playground's pictures: `python docs/screenshot.py`. It needs Chromium."""

import shutil
from pathlib import Path
from queue import SimpleQueue
from threading import Thread

from playwright.sync_api import sync_playwright

from neuronkit.playground.server import serve

IMAGES = Path(__file__).parent / "images"

addresses: SimpleQueue[str] = SimpleQueue()
Thread(target=serve, args=[0, addresses.put], daemon=True).start()
with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1220, "height": 885}, device_scale_factor=1.5)
    page.goto(addresses.get())
    page.wait_for_selector(".soma")
    page.screenshot(path=IMAGES / "playground.png")

    page.set_default_timeout(300_000)  # The first fit may have to compile its kernels.
    page.get_by_role("link", name="Card").click()
    for name in ["569 biopsies", *["Fewer columns"] * 7]:
        page.get_by_role("button", name=name).click()
    page.wait_for_selector(".columns:not(.stale)")
    page.get_by_role("button", name="Edit the card").click()
    page.get_by_role("button", name="Merge line 1").first.click()
    page.wait_for_selector(".columns:not(.stale) .badge")
    page.mouse.move(0, 0)
    page.set_viewport_size({"width": 1220, "height": 1600})
    page.locator(".columns").screenshot(path=IMAGES / "playground-card.png")
