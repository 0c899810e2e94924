from pathlib import Path

import pytest

from tests.browser import chromium


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def show(browser):
    """Opens a run's report. The test fails on any console message, dialog or request."""
    trouble, pages = [], []

    def show(result, **options):
        address = Path(result.run_dir, "report.html").as_uri()
        pages.append(page := browser.new_page(**options))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda happened: trouble.append(happened))
        page.on("request", lambda request: request.url == address or trouble.append(request.url))
        page.goto(address)
        return page

    yield show
    for page in pages:
        page.close()
    assert trouble == []
