import os
import shutil
import signal
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
# A shell starts a background job with Ctrl-C ignored, and the tests of Ctrl-C would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def program():
    """Find a system program. Where it is missing the test skips, except in CI."""

    def find(name):
        path = shutil.which(name)
        if path is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return path

    return find


@pytest.fixture
def neuronkit(tmp_path, monkeypatch, capfd):
    """Run a command in an empty folder. It must succeed, unless `fails` says otherwise."""
    from neuronkit.cli.app import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments, fails=False):
        monkeypatch.setattr(sys, "argv", ["neuronkit", *map(str, arguments)])
        capfd.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capfd.readouterr()
        assert bool(stop.value.code) == fails, err
        return SimpleNamespace(out=out, err=err)

    return run


@pytest.fixture
def patients():
    """Invented patients, whose illness depends on age and smoking."""
    random = np.random.default_rng(0)
    age, smoker = random.integers(30, 90, 400), random.random(400) < 0.4
    ill = (age - 65) / 8 + 2 * smoker + random.logistic(size=400) > 1
    return pd.DataFrame(
        {
            "age": age,
            "smoker": np.where(smoker, "yes", "no"),
            "ward": random.choice(["north", "south", "east"], 400),
            "weight": random.normal(75, 10, 400).round(1),
            "state": np.where(ill, "ill", "well"),
        }
    )


@pytest.fixture(scope="module")
def browser(program):
    """Chromium, making no connections of its own."""
    from playwright.sync_api import sync_playwright

    quiet = ["gpu", "quic", "sync", "background-networking", "component-update"]
    flags = ["--no-first-run", *(f"--disable-{feature}" for feature in quiet)]
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program("chromium"), args=flags)
        yield chromium
        chromium.close()
