"""Feedback for 00_start."""

from evalkit.teaching.exercises import Exercise
from evalkit.teaching.predictions import TOO_HIGH, TOO_LOW, Number, Prediction

from .example import labels

PREDICTIONS: dict[str, Prediction] = {
    "mean": Number(
        question="What does `results.mean()` give when one result is missing?",
        unit="%",
        mistakes={
            100 * 3 / 5: "You divided by all the questions, which is the honest score. "
            "pandas does something else with the missing value.",
            100 * 4 / 5: "That counts the crash as a right answer. pandas leaves it out instead.",
            TOO_LOW: "Count the `True` values, and then ask what pandas divides them by.",
            TOO_HIGH: "The wrong answer still counts. Only the missing value is left out.",
        },
        ask="What would the score be if the system had crashed on its wrong answer too?",
    ),
}

EXERCISES = {
    "share-right": Exercise(
        hint="`len` counts every entry of a Series, blank or not.",
        inputs=[{"results": labels(marks)} for marks in ("TF-T-T", "T---", "TTF")],
        expected=lambda results: results.fillna(False).mean(),
        mistakes={
            "`count()` skips missing values, just as `mean()` does.": lambda results: (
                results.mean()
            ),
            "That number fits the lesson's results only. Compute it from `results`.": (
                lambda results: results.sum() / 5
            ),
        },
    ),
}
