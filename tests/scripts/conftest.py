import shutil

import pytest
from playwright.sync_api import expect, sync_playwright


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("There is no Chromium on PATH.")
    expect.set_options(timeout=30_000)  # A busy machine is no failure.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def new_page(browser):
    """Open pages with no network. A script's error, or a request for the network, is a failure."""
    contexts, faults = [], []

    def note(request):
        if not request.url.startswith(("file:", "data:")):
            faults.append(request.url)

    def open_page(width=375, height=667, **options):
        size = {"width": width, "height": height}
        context = browser.new_context(viewport=size, offline=True, **options)
        context.on("request", note)
        context.on("weberror", lambda error: faults.append(error.error.message))
        contexts.append(context)
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
