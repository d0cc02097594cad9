"""Retake images/playground.png: `python docs/screenshot.py`. It needs Chromium."""

import shutil
from pathlib import Path
from queue import SimpleQueue
from threading import Thread

from playwright.sync_api import sync_playwright

from neuronkit.playground.server import serve

addresses: SimpleQueue[str] = SimpleQueue()
Thread(target=serve, args=[0, addresses.put], daemon=True).start()
with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1220, "height": 885}, device_scale_factor=1.5)
    page.goto(addresses.get())
    page.wait_for_selector(".soma")
    page.screenshot(path=Path(__file__).parent / "images" / "playground.png")
