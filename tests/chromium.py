"""Finds Chromium for the browser tests. Run as a script, it downloads one if there is none."""

import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright


def on_path():
    """The headless shell is the same engine without a window, and takes a fifth less time."""
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


def find(playwright):
    downloaded = playwright.chromium.executable_path
    return on_path() or (downloaded if Path(downloaded).exists() else None)


def install():
    with sync_playwright() as playwright:
        if not find(playwright):
            subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"])
        if not find(playwright):
            print("\n*** NO CHROMIUM COULD BE INSTALLED: THE BROWSER TESTS CANNOT RUN ***\n")


if __name__ == "__main__":
    install()
