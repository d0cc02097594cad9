"""One user for two browsers: real clicks and keys, with `user.js` to find and watch things.

Playwright drives only its own builds of Firefox, so Debian's is driven by WebDriver BiDi directly.
"""

import base64
import json
import re
import subprocess
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from websockets.sync.client import connect

from neuronkit.core.model_file import loads

SIZE = {"width": 1200, "height": 900}
VISITS = count()
# Starting a process for each tab would take longer than most tests.
FIREFOX_SETTINGS = {
    "fission.autostart": False,
    "dom.ipc.processCount": 1,
    "dom.ipc.keepProcessesAlive.web": 1,
    "dom.ipc.processPrelaunch.enabled": False,
}


class ChromiumWindow:
    def __init__(self, browser):
        self.page = browser.new_page(viewport=SIZE)
        self.go, self.click, self.evaluate = (
            self.page.goto,
            self.page.mouse.click,
            self.page.evaluate,
        )

    def type(self, text):
        self.page.keyboard.type(text)


class FirefoxWindow:
    def __init__(self, socket):
        self.socket, self.numbers = socket, count()
        self.send("session.new", capabilities={})
        self.context = None

    def send(self, method, **params):
        self.socket.send(json.dumps({"id": next(self.numbers), "method": method, "params": params}))
        reply = json.loads(self.socket.recv(timeout=300))
        assert reply["type"] == "success", reply
        return reply["result"]

    def go(self, url):
        # In a used tab, the old page's change to its own address can pass for the end of loading.
        used, self.context = (
            self.context,
            self.send("browsingContext.create", type="tab")["context"],
        )
        if used:
            self.send("browsingContext.close", context=used)
        self.send("browsingContext.setViewport", context=self.context, viewport=SIZE)
        self.send("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def evaluate(self, expression):
        target = {"context": self.context}
        reply = self.send(
            "script.evaluate", expression=expression, target=target, awaitPromise=True
        )
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        return reply["result"].get("value")

    def click(self, x, y):
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._perform("pointer", [{"type": "pointerMove", "x": x, "y": y}, *presses])

    def type(self, text):
        keys = text.replace("\n", "\ue007")  # WebDriver's code for Enter.
        self._perform(
            "key", [{"type": way, "value": key} for key in keys for way in ("keyDown", "keyUp")]
        )

    def _perform(self, device, actions):
        sequence = {"type": device, "id": device, "actions": actions}
        self.send("input.performActions", context=self.context, actions=[sequence])


@contextmanager
def firefox_window(program, profile):
    """Under remote control Firefox turns off its updates and other connections of its own."""
    lines = (f"user_pref({json.dumps(pair)[1:-1]});\n" for pair in FIREFOX_SETTINGS.items())
    (profile / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as firefox:
        try:
            found = (re.search(r"ws://\S+", line) for line in firefox.stderr)
            with connect(
                f"{next(filter(None, found))[0]}/session", proxy=None, max_size=None
            ) as socket:
                yield FirefoxWindow(socket)
        finally:
            firefox.terminate()


class User:
    """Controls are named by their labels. Every look waits until what it looks for is there."""

    def __init__(self, window, address):
        self.window, self.address = window, address

    def run(self, name, *arguments):
        call = f"user.{name}(...{json.dumps(arguments)})"
        return json.loads(
            self.window.evaluate(f"(async () => JSON.stringify((await {call}) ?? null))()")
        )

    def visit(self, link):
        self.window.go(f"{self.address}/?{next(VISITS)}{link}")  # A new query loads it afresh.
        self.window.evaluate(Path(__file__).with_name("user.js").read_text("utf-8"))
        self.run("settle")

    def reload(self):
        self.visit(self.run("link"))

    def click(self, *names):
        for name in names:
            self.window.click(*self.run("placeOf", name))

    def click_plane(self, across, down):
        self.window.click(*self.run("placeIn", ".plane .outline", across, down))

    def fill(self, name, text):
        self.run("selectText", name)
        self.window.type(text)

    def choose(self, name, option):
        self.run("choose", name, option)

    def drop(self, name, content):
        content = content.encode() if isinstance(content, str) else content
        self.run("drop", name, base64.b64encode(content).decode())

    def see(self, text):
        self.run("see", text)

    def value(self, name):
        return self.run("valueOf", name)

    def texts(self, selector):
        return self.run("texts", selector)

    def download(self):
        """The model, or None if the page says that nothing was downloaded."""
        self.click("Download", "Model file")
        return self.downloaded()

    def downloaded(self):
        text = self.run("downloaded")
        return text and loads(text)
