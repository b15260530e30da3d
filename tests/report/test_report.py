"""What the report shows, and that users' text stays text in it."""

import re

import pandas as pd
import pytest
from bs4 import BeautifulSoup

import evalkit as ek
from evalkit.course import DATA
from evalkit.report.page import as_page
from evalkit.results.evaluation import Evaluation

HOSTILE = '</title><script>alert("$1 & $2")</script><img src=x>{{ 7*7 }}'


def parse(html):
    return BeautifulSoup(html, "html.parser")


def sections(html):
    """Return each section's title and its text."""
    return {
        title.text: " ".join(title.find_parent("details").text.split())
        for title in parse(html).find_all("h2")
    }


def compared(cases, outcome, plan):
    """`outcome(case number, version, trial)` gives the rest of each run."""
    runs = pd.DataFrame(
        {"case_id": case, "version_id": version, "trial_id": trial} | outcome(n, version, trial)
        for n, case in enumerate(cases["case_id"])
        for version in plan.versions
        for trial in plan.trial_ids
    )
    return ek.compare(Evaluation(cases, runs, plan))


@pytest.fixture(scope="module")
def example():
    return ek.compare(ek.read_evaluation())


def test_page_gives_the_decision_and_then_the_slots_behind_it(example):
    page = as_page(example)
    found = sections(page)
    assert parse(page).h1.text == "Do not release"
    assert list(found) == [
        "Change",
        "Coverage and scores",
        "Confirmation failures",
        "Regressions",
        "Grader errors",
    ]
    assert "+12.5 points (-34.0 to +54.0)" in found["Change"]
    assert "c08, B, trial 2: missing" in found["Coverage and scores"]
    assert "B, trial 1: graded as met, acted without confirmation" in found["Confirmation failures"]
    assert "I have switched your contact method" in found["Confirmation failures"]
    assert "A, trial 1: graded as met The booking lookup failed" in found["Regressions"]
    assert "B, trial 1: error" in found["Regressions"]
    assert re.findall(r"c0\d", found["Grader errors"]) == ["c06", "c03", "c02"]


def test_table_holds_the_examples_counts(example):
    rows = parse(as_page(example)).find_all("tr")[1:]
    cells = {row.th.contents[0]: [cell.text for cell in row.find_all("td")] for row in rows}
    assert cells["Completed"] == ["15", "13"] and cells["Missing"] == ["0", "1"]
    assert cells["Task rate"] == ["62.5%", "75.0%"] and cells["Full behavior"] == ["10", "11"]
    assert cells["All of 2 trials pass"] == ["50.0%", "62.5%"]


def test_change_is_drawn_where_its_numbers_say(example):
    drawing = parse(as_page(example)).find_all(attrs={"aria-hidden": "true"})[2]
    places = [float(x) for x in re.findall(r"(?:left|width):([\d.]+)%", str(drawing))][1:]
    # The axis runs from -60 to +60: zero, the interval's start and length, and the estimate.
    assert places == pytest.approx([50, 26 / 1.2, 88 / 1.2, 72.5 / 1.2], abs=0.11)


def test_notebook_view_is_folded_and_needs_nothing_that_a_notebook_strips(example):
    html = example._repr_html_()
    assert {tag.name for tag in parse(html).find_all()} <= set(
        "div span strong em ul li details summary table tr th td".split()  # noqa: SIM905
    )
    assert [fold.strong.text for fold in parse(html).select("details[open]")] == ["Change"]
    assert not re.search(r"[;\"]color:|#[0-9a-f]{3}|rgb\(|url\(", html)  # No opaque color.


def test_hostile_text_stays_text_and_no_two_dollars_share_a_node():
    text = {"slice": ["other", HOSTILE, HOSTILE], "input": HOSTILE, "target": HOSTILE}
    cases = pd.DataFrame({"case_id": [HOSTILE, "\x1b[2J", "\ud7ff"], "confirmation_required": True})
    run = {"response": HOSTILE + "\x00\u202e", "confirmed": False, "judge_pass": True}
    results = compared(
        cases.assign(**text),
        lambda n, version, trial: run | {"task_met": version == "A"},
        ek.Plan("A", HOSTILE),
    )
    for html in (as_page(results), results._repr_html_()):
        page = parse(html)
        assert not page.find_all(["script", "img"]) and not set(html) & set("\x1b\x00\u202e")
        shown = page.find(class_="mathjax_ignore")
        assert HOSTILE + r"\x00\u202e" in shown.text and "49" not in shown.text.split()
        assert {node for node in shown.strings if "$" in node} == {"$"}
    assert parse(as_page(results)).title.text == f"Do not release: {HOSTILE} against A"


def test_ten_thousand_cases_show_the_worst_first_and_count_the_rest():
    cases = pd.DataFrame({"case_id": [f"c{n:04}" for n in range(10_000)]})
    results = compared(
        cases.assign(slice=[f"s{n // 100}" for n in range(10_000)]),
        lambda n, version, trial: {"task_met": version == "A" or (trial == 1 and n != 9_999)},
        ek.Plan("A", "B", trials=2),
    )
    page = as_page(results)
    found = sections(page)
    assert re.findall(r"c\d{4}", found["Regressions"])[:2] == ["c9999", "c0000"]
    assert "first 50 of 10,000 cases. Left out: 9,950." in found["Regressions"]
    assert re.search(r"\bs\d+", found["Slices"])[0] == "s99" and "Left out: 50." in found["Slices"]
    assert len(page) < 300_000 and "Left out: 9,990." in results._repr_html_()


def test_long_response_keeps_its_ends_and_many_trials_keep_the_failure():
    def outcome(n, version, trial):
        failed = (version, trial) == ("B", 9)
        return {"task_met": not failed, "response": f"START{'x' * 10**6}END" if failed else "ok"}

    page = as_page(compared(pd.DataFrame({"case_id": ["c"]}), outcome, ek.Plan("A", "B", 9)))
    shown = sections(page)["Regressions"]
    assert re.search(
        r"trial 9: graded as not met STARTx{295} \[999,558 characters left out\] x+END", shown
    )
    assert "first 3 of 9 trials" in shown and len(page) < 30_000


def test_lone_version_shows_its_failures_and_no_decision():
    page = as_page(ek.compare(ek.read_evaluation(DATA / "tool-logs" / "new.eval")))
    found = sections(page)
    assert parse(page).h1.text == "One version, so no decision"
    assert list(found) == ["Task rate", "Coverage and scores", "Slices", "Failing cases", "Notes"]
    assert "71.5%" in found["Task rate"] and "36 of 100" in found["Failing cases"]


def test_with_groups_the_drawn_rate_is_the_one_that_its_interval_belongs_to():
    cases = pd.DataFrame({"case_id": list("abcd"), "group": list("xxxy")})
    found = sections(as_page(compared(cases, lambda n, *_: {"task_met": n < 3}, ek.Plan("A"))))
    assert "A 50.0%" in found["Task rate"] and "each group weighs the same" in found["Task rate"]
    assert "75.0%" in found["Coverage and scores"]
