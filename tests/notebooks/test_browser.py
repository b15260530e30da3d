"""What a round guarantees, in real JupyterLab: one learner, one lesson, one server."""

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


@pytest.fixture
def address(tmp_path):
    command = [
        sys.executable,
        "-m",
        "evalkit",
        "start",
        str(tmp_path / "my lessons"),
        "--no-browser",
    ]
    environment = os.environ | {"JUPYTERLAB_SETTINGS_DIR": str(tmp_path / "settings")}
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


class Notebook:
    """The open lesson. A cell is found by a piece of its code."""

    def __init__(self, page):
        self.page = page
        expect(page.get_by_text(re.compile(r"\| Idle"))).to_be_visible()

    def cell(self, code):
        editor = self.page.locator(".cm-content", has_text=code)
        return self.page.locator(".jp-CodeCell").filter(has=editor).first

    def shows(self, code, text):
        expect(self.cell(code).locator(".jp-OutputArea")).to_contain_text(text)

    def run(self, code, new=None):
        self.cell(code).locator(".cm-content").click()
        if new:
            self.page.keyboard.press("ControlOrMeta+a")
            self.page.keyboard.insert_text(new)
        self.page.keyboard.press("Control+Enter")

    def run_own(self, below, code):
        self.cell(below).locator(".jp-InputPrompt").click()
        self.page.keyboard.press("b")
        self.page.locator(".jp-CodeCell.jp-mod-active .cm-content").click()
        self.page.keyboard.insert_text(code)
        self.page.keyboard.press("Control+Enter")

    def choose(self, menu, command):
        self.page.get_by_role("menuitem", name=menu, exact=True).click()
        self.page.locator(f'.lm-Menu-item[data-command="{command}"]').click()


def test_a_careless_learner_meets_each_guarantee(address, page, tmp_path):
    page.goto(address)
    lesson = Notebook(page)
    opening, predict, check = "ek.Lesson(", 'predict("mean"', 'check("mean"'
    exercise, recap = "def share_right", "recap()"

    # 1. No result before its prediction. The opening cell leads back to it.
    lesson.choose("Run", "runmenu:run-all")
    lesson.shows(predict, "Your turn: replace ... with a percentage from 0 to 100")
    expect(lesson.cell(check).locator(".jp-OutputArea-output")).to_have_count(0)
    expect(page.locator("details[open]")).to_have_count(0)
    lesson.shows(opening, "Run > Run All Cells")
    link = page.get_by_role("link", name="Your next prediction")
    link.click()
    expect(lesson.cell(predict)).to_have_class(re.compile("jp-mod-active"))
    expect(lesson.cell(predict)).to_be_in_viewport()
    for later in (check, exercise):
        lesson.run(later)
        lesson.shows(later, 'Not yet: first answer lesson.predict("mean", ...)')
    lesson.run_own(check, "6 * 7")
    lesson.shows("6 * 7", "42")
    lesson.run(predict, 'lesson.predict("mean", 750)')
    lesson.shows(predict, "This used up no try.")
    lesson.run(check)
    lesson.shows(check, "Not yet")

    # 2. An answer is read as it was typed.
    lesson.run(predict, 'lesson.predict("mean", about 60%)')
    lesson.shows(predict, "Noted as 60%.")
    lesson.shows(opening, "No prediction is open.")
    lesson.run(check)
    lesson.shows(check, "Not quite. You predicted 60%, and the result is 75%.")

    # 3. Feedback is true, also after a change to explore.
    lesson.run(predict, 'lesson.predict("mean", 0.75)')
    lesson.run(check)
    lesson.shows(check, "Right. The result is 75%.")
    lesson.run_own(predict, "results[0] = False")
    lesson.run(check)
    lesson.shows(check, "Exploring. With your change, the result is 50%.")

    # 4. A check judges the answer, and not its spelling.
    for body, reply in [("3 / 5", "Not yet."), ("r.fillna(False).mean()", "Right.")]:
        code = f'def share_right(r): return {body}\nlesson.check("share-right", share_right)'
        lesson.run(exercise, code)
        lesson.shows(exercise, reply)

    # 5. The first try is a file of the learner's, and outlives the kernel.
    assert "60%" in (tmp_path / "my lessons" / "answers" / "00_start.jsonl").read_text("utf-8")
    lesson.choose("Run", "runmenu:restart-and-run-all")
    page.locator(".jp-Dialog .jp-mod-accept").click()
    lesson.shows(recap, "You said 60%.")
