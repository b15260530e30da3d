"""Reading what people type, and choosing a diagnosis."""

import numpy as np
import pytest

from evalkit.teaching import TOO_HIGH, TOO_LOW, Choice, Number
from evalkit.teaching.feedback import load_feedback
from evalkit.teaching.predictions import why_unclear

PERCENT = Number(question="What share passed?", unit="%")
POINTS = Number(question="What is the change?", unit=" points")
COUNT = Number(question="How many pairs?", whole=True, between=(0, 48))
CASES = Number(question="How many?", unit=" cases", whole=True)
VERDICT = Choice(question="Which?", choices=["passes", "inconclusive", "do not release"])
LABEL = Choice(question="Which?", choices=["pass", "fail"])
WINNER = Choice(question="Which?", choices=["A", "B", "tie"], also={"tie": ["level"]})
GATE = Choice(question="Does it?", choices=["yes", "no"])

READINGS = [
    (PERCENT, 75, ["75%", "“75 %”", "75 percent", "about 75%?", "~75", "...75", "75...", "075"]),
    (PERCENT, 75, [0.75, ".75", "0,75", "12/16", "12 out of 16", "3 in 4", np.float32(0.75)]),
    (PERCENT, 7, [0.07]),
    (PERCENT, 0.5, ["0.5%", "0,5 percent"]),
    (PERCENT, 1, [1, "1%"]),
    (PERCENT, 100, ["16/16", "100."]),
    (PERCENT, None, [750, -5, "5,200", "70-80", "70 or 80", "not 75", "1/0", "1,2,3", True, None]),
    (POINTS, 12.5, ["12,5", "12.5 points", "+12.5pp", "12.5 percentage points", 0.125, "12.5%"]),
    (POINTS, -30, ["−30", "- 30 pts", "minus 30", "negative 30 points", -0.3]),
    (POINTS, None, ["30 points lower", "down 30", "--30", 101, float("inf")]),
    (COUNT, 12, ["twelve", "12 pairs", "12 of 48", "12/48", "12 of them", "24/2", 12.0, "all 12"]),
    (COUNT, 0, ["none", "Zero.", "-0"]),
    (COUNT, None, [49, 0.25, "101%", "-1%", "twenty twelve", "half a pair", "12 apples"]),
    (COUNT, 12, ["25%", "a quarter", "still 12", "all twelve"]),
    (COUNT, 16, ["one third", "33%"]),
    (COUNT, 24, ["half", "about half of them", "fifty percent"]),
    (COUNT, 25, ["twenty five", "Twenty-five"]),
    (COUNT, 48, ["all", "all of them", "100%"]),
    (PERCENT, 50, ["half", "half the time"]),
    (PERCENT, 60, ["sixty percent", "sixty"]),
    (PERCENT, 100, ["all", "a hundred percent", "one hundred"]),
    (CASES, None, ["half", "all", "25%", "two hundred fifty"]),
    (CASES, 5200, ["5,200", "5 200", "5.200", "5'200", "5_200", "5.2k", "5,200 cases"]),
    (CASES, None, ["5,20", "2 million", "52,00,0"]),
    (Number(question="How much?"), 1234.5, ["1,234.5", "1.234,5", "1 234,5", "1234,5"]),
    (VERDICT, "passes", ["pass", "Passed!", "it passes", "Passes the evidence rule", "release"]),
    (VERDICT, "do not release", ["don't release", "Don’t release it", "dont release"]),
    (VERDICT, "do not release", ["do_not_release", "do-not-release", "'DO NOT RELEASE'"]),
    (VERDICT, None, ["conclusive", "does not pass", "no", "passes or inconclusive", "it", None]),
    (LABEL, "pass", ["passes", "PASS"]),
    (LABEL, "fail", ["it fails", "failed"]),
    (WINNER, "B", ["b", "version B"]),
    (WINNER, "tie", ["it's a tie", "the same", "level"]),
    (WINNER, None, ["A or B", "C"]),
    (GATE, "no", [False, np.False_, "N", "nope"]),
    (GATE, "yes", ["yep"]),
    (GATE, None, ["pass", "fail"]),
    (Choice(question="Why is it not so?", choices=["true", "false"]), None, ["not true"]),
    (Choice(question="Which?", choices=["same", "equal"]), None, ["tie"]),
]


@pytest.mark.parametrize(("prediction", "meaning", "typings"), READINGS)
def test_an_answer_is_read_as_it_was_meant_or_sent_back(prediction, meaning, typings):
    assert [prediction.read(typed) for typed in typings] == [meaning] * len(typings)


def test_a_small_result_is_never_taken_for_a_fraction():
    assert PERCENT.result(0.5) == 0.5


def test_the_nearest_mistake_gives_the_diagnosis():
    mistakes = {80: "rows", 81.25: "labels", TOO_LOW: "low", TOO_HIGH: "high"}
    number = Number(question="?", within=1, mistakes=mistakes)
    said = [number.judge(answer, 75)[1] for answer in (70, 76, 80.4, 81, 90)]
    assert said == ["low", None, "rows", "labels", "high"]


@pytest.mark.parametrize(
    ("lesson", "name", "meanings"),
    [
        ("03_grader", "unasked", {"True": "pass", "False": "fail"}),
        ("03_grader", "grader-only", {"B has more passes": "B", "B has fewer": None}),
        ("04_decide", "verdict", {"B fails": "do not release", "B passes": "passes"}),
        ("04_decide", "mended", {"don't release B": "do not release", "B does not pass": None}),
        ("04_decide", "deleted", {"still inconclusive": "inconclusive", "release B": "passes"}),
        ("05_events", "same-tools", {"B and C": "both", "only C": "C", "not B": None}),
        ("05_events", "verdict", {"C passes": "passes"}),
        ("06_signals", "unparsed", {"NaN": "nothing", "None": "nothing", "not true": None}),
        ("07_calibrate", "flat", {"the system's own confidence": "confidence"}),
        ("07_calibrate", "map-ranking", {"nothing": "same", "it stays the same": "same"}),
        ("07_calibrate", "tidy", {"higher": "too high", "lower": "too low", "all": None}),
        ("08_gate", "new-notices", {"over it": "over", "the risk will be within": "within"}),
        ("08_gate", "pilot-gate", {"none will pass": "no", "no threshold will pass": "no"}),
        ("11_behavior_tests", "worst", {"the negation slice": "negation"}),
        ("13_real_models", "gate", {"it passes": "yes", "it does not pass": "no"}),
        ("14_your_results", "same-cases", {"go up": "up", "stay the same": "same"}),
    ],
)
def test_a_lessons_choice_reads_the_words_of_its_own_question(lesson, name, meanings):
    choice = load_feedback(lesson).PREDICTIONS[name]
    assert {typed: choice.read(typed) for typed in meanings} == meanings


def test_a_range_or_half_a_verdict_is_told_why_it_is_sent_back():
    assert all("one number" in why_unclear(PERCENT, said)[0] for said in ("60-70%", "60 to 70"))
    assert '"do not release" or "inconclusive"?' in why_unclear(VERDICT, "no")[0]
    assert why_unclear(PERCENT, "no") == why_unclear(WINNER, "no") == []
