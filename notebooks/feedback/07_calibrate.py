"""Feedback for 07_calibrate."""

import pandas as pd

from evalkit.teaching.exercises import Exercise
from evalkit.teaching.predictions import TOO_HIGH, TOO_LOW, Choice, Number, Prediction

from .example import graded_from

PREDICTIONS: dict[str, Prediction] = {
    "point-nine": Number(
        question="How often is an answer with a confidence of about 0.9 right?",
        unit="%",
        within=8,
        mistakes={
            90: "That takes the system at its word. Nothing has made its numbers match its record.",
            TOO_HIGH: "It is worse than that. In the rows above, even the invented answers to "
            "unanswerable questions score close to 0.9.",
            TOO_LOW: "It is too sure of itself, but not by that much. Most answers in the rows "
            "above are right.",
        },
        ask="What would a user do differently on hearing 90%, and on hearing the true figure?",
    ),
    "pairs": Number(
        question="How often does a right answer outscore a wrong one?",
        unit="%",
        within=8,
        mistakes={
            50: "The two means look alike, but so do all the scores. Compare the gap between the "
            "means with the width of the middle half.",
            TOO_LOW: "A small gap is enough when the scores hardly spread. Only their order "
            "counts here.",
            TOO_HIGH: "Right answers score higher on average, but the two groups overlap.",
        },
        ask="If you halved every score, what would happen to this figure? And to calibration?",
    ),
    "flat": Choice(
        question="Which has the better Brier score, the raw confidence or a flat forecast?",
        choices=["confidence", "flat"],
        also={
            "confidence": [
                "raw confidence",
                "own confidence",
                "system's own confidence",
                "system's confidence",
                "system's",
                "system",
                "own",
            ],
            "flat": ["flat forecast", "flat one"],
        },
        mistakes={
            "confidence": "It does know more. But the Brier score takes its numbers literally, "
            "and every wrong answer is charged for a claim near 0.9."
        },
        ask="The flat forecast has the better score. Why would you still not want it?",
    ),
    "map-ranking": Choice(
        question="What does a calibration map do to the AUROC?",
        choices=["higher", "same", "lower"],
        mistakes={
            "higher": "The map spreads the scores out, but the AUROC asks only which of two is "
            "higher. Can a rising curve swap them?",
            "lower": "Most scores do fall, but they keep their order. The AUROC sees only that.",
        },
        ask="What would you have to change to raise the AUROC?",
    ),
    "tidy": Choice(
        question="How does a map fitted without unanswerable questions do on all questions?",
        choices=["too high", "about right", "too low"],
        mistakes={
            "about right": "It would be, if a score meant the same on both kinds of question. "
            "But a bluff can score as high as a right answer.",
            "too low": "The questions left out are the ones that the system gets wrong most. "
            "Without them, every score looks better than it is.",
        },
        ask="What else do your users ask that nobody would write as a test question?",
    ),
}

_GRADED = [
    graded.assign(band=(graded["score"] * 20).round() / 20)
    for graded in [
        graded_from([0.21, 0.19, 0.22, 0.22, 0.79, 0.82, 0.82], "TFFFTTF"),
        graded_from([0.96, 0.51, 0.93, 0.71, 0.97], "FTTFT"),
    ]
]


def _table(
    graded: pd.DataFrame, predicted: str = "score", observed: str = "correct", how: str = "mean"
) -> pd.DataFrame:
    return graded.groupby("band").agg(
        items=("correct", "size"), predicted=(predicted, "mean"), observed=(observed, how)
    )


def _gap(graded: pd.DataFrame) -> pd.Series:
    return graded["score"] - graded["correct"]


EXERCISES = {
    "reliability-table": Exercise(
        hint='A pair looks like `("column", "mean")`. The claims are in `score`, and the mean of '
        "a true-or-false column is the share that is true.",
        inputs=[{"graded": graded} for graded in _GRADED],
        show=["score", "correct", "band"],
        expected=_table,
        mistakes={
            "That counts the right answers. To compare it with a chance, you need their share.": (
                lambda graded: _table(graded, how="sum")
            ),
            "The two are swapped. `predicted` is what the system claimed.": (
                lambda graded: _table(graded, "correct", "score")
            ),
            "That is the band's name. Take the mean of the scores that are in it.": (
                lambda graded: _table(graded, "band")
            ),
        },
    ),
    "brier": Exercise(
        hint="Subtract the `correct` column from the `score` column. `gap**2` squares every gap.",
        inputs=[{"graded": graded} for graded in _GRADED],
        show=["score", "correct"],
        expected=lambda graded: (_gap(graded) ** 2).mean(),
        mistakes={
            "The gaps are not squared, so claims that are too high and too low cancel.": (
                lambda graded: _gap(graded).mean()
            ),
            "That is the mean size of the gaps. Square them, so that a large one costs more.": (
                lambda graded: _gap(graded).abs().mean()
            ),
            "That squares the mean. Square each gap first, and then take the mean.": (
                lambda graded: _gap(graded).mean() ** 2
            ),
            "That is the sum, which grows with the number of answers. Take the mean.": (
                lambda graded: (_gap(graded) ** 2).sum()
            ),
        },
    ),
}
