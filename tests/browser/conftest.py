"""Real Chromium. A test fails on any console error, dialog or request to another place."""

import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_PATIENCE_MS = 20_000
_LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@pytest.fixture(scope="module")  # Playwright keeps an event loop going, which others must not meet
def browser():
    if not (program := next(filter(None, map(shutil.which, _NAMES)), None)):
        pytest.skip(f"no browser to test pages in: put one of {', '.join(_NAMES)} on PATH")
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[_LOOPBACK_ONLY])


@pytest.fixture
def complaints():
    """What pages did wrong. A test that provokes something takes it out again."""
    found = []
    yield found
    assert found == []


@pytest.fixture
def visit(browser, complaints):
    """Opens a file or an address as a new person. The options are those of `new_page`."""
    pages = []

    def visit(place, **options):
        url = place.resolve().as_uri() if isinstance(place, Path) else place
        pages.append(page := browser.new_page(**options))
        page.set_default_timeout(_PATIENCE_MS)
        _watch(page, url, complaints)
        page.goto(url)
        return page

    yield visit
    for page in pages:
        page.close()


def _watch(page, home, complaints):
    def is_outside(url):
        if url.startswith(("data:", "blob:")):
            return False
        if home.startswith("file:"):
            return url != home
        return urlsplit(url)[:2] != urlsplit(home)[:2]

    page.on("request", lambda asked: is_outside(asked.url) and complaints.append(asked.url))
    page.on("console", lambda said: said.type == "error" and complaints.append(said.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
