"""Feedback for practice. The verdict and the diagnosis vary by seed, so `Practice` marks those."""

from evalkit.teaching.exercises import Exercise
from evalkit.teaching.predictions import Prediction, Sentence

PREDICTIONS: dict[str, Prediction] = {
    "memo": Sentence(
        question="What would you tell the team?",
        mistakes={
            "The verdict alone": "A rule sees only what its steps ask about. The team also needs "
            "to hear of each trap, and what to do about it."
        },
        ask="Which of the traps that you found could this rule never notice? What step would?",
    ),
}

EXERCISES: dict[str, Exercise] = {}
