"""The system's Chromium, driven by Playwright."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-pings",
    "--no-proxy-server",
    # Whatever a page asks for, no name resolves but loopback's.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def chromium_path():
    """Skips the test without Chromium, or fails it if FOURFOLD_TEST_ALL is set."""
    if path := shutil.which("chromium") or shutil.which("chromium-browser"):
        return path
    give_up = pytest.fail if os.environ.get("FOURFOLD_TEST_ALL") else pytest.skip
    return give_up("Chromium is not on PATH.")


@contextmanager
def chromium():
    """A headless browser: `with chromium() as browser: page = browser.new_page()`."""
    path = chromium_path()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=QUIET)
        try:
            yield browser
        finally:
            browser.close()
