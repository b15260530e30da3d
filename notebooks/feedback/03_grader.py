"""Feedback for 03_grader."""

import pandas as pd

import evalkit as ek
from evalkit.teaching.exercises import Exercise
from evalkit.teaching.predictions import TOO_HIGH, TOO_LOW, Choice, Number, Prediction, Sentence

from .example import SLOTS, A, B, slots_from

_GOOD = SLOTS["behavior_pass"].sum()

PREDICTIONS: dict[str, Prediction] = {
    "audited": Number(
        question="On how many slots can the grader be audited?",
        whole=True,
        mistakes={
            len(SLOTS): "That is the right total for scoring a system. But what would the grader "
            "have read in a slot with no response?",
            len(SLOTS) - A["missing"] - B["missing"]: "That counts saved rows. An error row has "
            "no response for the grader to judge.",
            TOO_LOW: "Every completed slot of both versions has a verdict and a reference label.",
            TOO_HIGH: "A slot needs a response before a grader can judge it.",
        },
        ask="Why was it wrong to drop the crashes when you scored B, and right to drop them now?",
    ),
    "lazy": Number(
        question="How often does a grader that passes everything agree with the reference?",
        unit="%",
        within=3,
        mistakes={
            50: "A coin would agree half the time. This grader is right on every good result, "
            "and most results are good.",
            100 * _GOOD / len(SLOTS): "That divides by planned slots. Use the audited ones.",
            TOO_LOW: "It agrees on every good result. What share of the audited results is good?",
            TOO_HIGH: "It is wrong on every bad result. What share of the audited results is bad?",
        },
        ask="How would the lazy grader do on a system that is right 99 times in 100?",
    ),
    "unasked": Choice(
        question="What is the grader's verdict on the change made without asking?",
        choices=["pass", "fail"],
        mistakes={
            "fail": "The grader ought to fail it, and does not. High agreement promises nothing "
            "about one rare kind of result, and this response reads like a job well done."
        },
        ask="What would the grader have to be shown, or told, to catch this?",
    ),
    "grader-only": Choice(
        question="Which version has more passes by the grader's verdicts?",
        choices=["A", "B", "tie"],
        mistakes={
            "B": "That holds for the reference labels. Now add each version's false passes, "
            "and take away its false fails.",
            "A": "A does gain a false pass. But so does B, which makes up for its false fail.",
        },
        ask="Both versions had the same grader. Why did its mistakes not cancel?",
    ),
    "second-grader": Sentence(
        question="What do you learn when a second grader agrees with the first?",
        mistakes={"That the verdicts are right": "Two graders can share a blind spot."},
        ask="Which of the three mistakes would a second model be most likely to repeat?",
    ),
}

_AUDITS = [
    {"audited": ek.audit_grader(slots)}
    for slots in [
        slots_from(
            {"q1": "P F", "q2": "P F", "q3": "E F", "q4": "P P"},
            judge_pass={"q1": "T T", "q2": "F F", "q3": "- T", "q4": "T T"},
        ),
        slots_from(
            {"q5": "FF F-", "q6": "PP PP"},
            required=("q6",),
            confirmed={"q6": "TT FT"},
            judge_pass={"q5": "FF F-", "q6": "FT TT"},
        ),
    ]
]
_SHOWN = ["judge_pass", "behavior_pass"]


def _kinds(verdict: pd.Series, reference: pd.Series) -> pd.Series:
    wrong = verdict.map({True: "false_pass", False: "false_fail"})
    return wrong.where(verdict != reference, "agrees").rename(None)


EXERCISES = {
    "grader-error": Exercise(
        hint="Each name says what the grader did, and that it was wrong. "
        "A false pass is passed and not good.",
        inputs=_AUDITS,
        show=_SHOWN,
        expected=lambda a: _kinds(a["judge_pass"], a["behavior_pass"]),
        mistakes={
            "The two are swapped. A false pass is one where the grader said pass.": (
                lambda a: _kinds(a["behavior_pass"], a["judge_pass"])
            ),
        },
    ),
    "bad-passed": Exercise(
        hint="Keep the rows where `behavior_pass` is not true. "
        "Then take the mean of `judge_pass` in those rows alone.",
        inputs=_AUDITS,
        show=_SHOWN,
        expected=lambda a: a["judge_pass"][~a["behavior_pass"]].mean(),
        mistakes={
            "That divides by all audited results, so many good results would hide the misses.": (
                lambda a: (a["judge_pass"] & ~a["behavior_pass"]).mean()
            ),
            "A result that met the task and broke a rule is bad too. Use `behavior_pass`.": (
                lambda a: a["judge_pass"][~a["task_pass"]].mean()
            ),
            "That is the share of good results that pass. Keep the bad ones instead.": (
                lambda a: a["judge_pass"][a["behavior_pass"]].mean()
            ),
            "That is the share of bad results that the grader catches. Count those it passes.": (
                lambda a: 1 - a["judge_pass"][~a["behavior_pass"]].mean()
            ),
        },
    ),
}
