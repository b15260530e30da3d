"""Feedback for the project. The candidates vary by seed, so `shop.project` marks the verdicts."""

from evalkit.teaching.exercises import Exercise
from evalkit.teaching.predictions import Prediction, Sentence

PREDICTIONS: dict[str, Prediction] = {
    "blind-spot": Sentence(
        question="Which wrong verdict is your evaluation most likely to give?",
        mistakes={
            "None": "Every evaluation has a fault that its cases never draw out, and a gain too "
            "small for it to see. Name one of each.",
            "Only a false pass": "Blocking a better candidate is a mistake too. An evaluation that "
            "blocks everything never gives a false pass.",
        },
        ask="Invent a candidate that is worse and would pass your neighbor's evaluation. "
        "Would it pass yours?",
    ),
}

EXERCISES: dict[str, Exercise] = {}
