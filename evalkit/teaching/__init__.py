"""The lesson engine, practice sets and simulated systems. These names write a lesson's feedback."""

from evalkit.teaching.exercises import Exercise
from evalkit.teaching.predictions import TOO_HIGH, TOO_LOW, Choice, Number, Sentence

__all__ = ["TOO_HIGH", "TOO_LOW", "Choice", "Exercise", "Number", "Sentence"]
