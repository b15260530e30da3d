"""A learner's first minute in real JupyterLab."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="There is no Chromium on PATH.")
PATIENCE = 90_000  # Milliseconds. A busy machine is no failure.


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("browser")
    command = [sys.executable, "-m", "evalkit", "start", str(folder / "my lessons"), "--no-browser"]
    environment = os.environ | {"JUPYTERLAB_SETTINGS_DIR": str(folder / "settings")}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            yield next(
                found[0] for line in server.stdout if (found := re.search(r"http://\S+", line))
            )
        finally:
            server.terminate()


@pytest.fixture
def page():
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        opened = browser.new_page(viewport={"width": 1280, "height": 720})
        opened.set_default_timeout(PATIENCE)
        yield opened
        browser.close()


def run_all(page):
    expect(page.get_by_text(re.compile(r"\| Idle"))).to_be_visible()
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator('.lm-Menu-item[data-command="runmenu:run-all"]').click()


def test_a_learner_meets_the_blank_then_answers_wrongly_then_rightly(address, page):
    page.goto(address)
    cells = page.locator(".jp-CodeCell")
    predict, check, recap = (
        cells.filter(has_text=code) for code in ('predict("mean"', 'check("mean"', "recap()")
    )

    def answer(number):
        predict.locator(".cm-content").click()
        page.keyboard.press("ControlOrMeta+a")
        page.keyboard.insert_text(f'lesson.predict("mean", {number})')
        run_all(page)

    run_all(page)
    expect(predict.locator(".jp-OutputArea-output")).to_have_text(
        "Your turn: replace ... with a number, and run this cell again."
    )
    expect(check.locator(".jp-OutputArea-output")).to_have_count(0)
    explanation = page.locator(".jp-RenderedMarkdown").get_by_text("pandas skips missing values")
    explanation.locator("xpath=../summary").scroll_into_view_if_needed()
    expect(explanation).to_be_hidden()

    answer(60)
    check.scroll_into_view_if_needed()
    expect(check).to_contain_text("Not quite. You predicted 60%, and the result is 75%.")
    expect(check).to_contain_text("You divided by all the questions")

    answer(75)
    expect(check).to_contain_text("Right. The result is 75%.")
    expect(recap).to_contain_text("You said 60%.")
