"""The kinds of prediction, and how each is compared with the value that was just computed.

In each, `question` is the question in brief, for the recap. `mistakes` maps a likely wrong
answer to its diagnosis. `ask` is what an instructor might ask next.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

TOO_LOW, TOO_HIGH = "too low", "too high"


@dataclass(frozen=True, kw_only=True)
class Number:
    """Right when within `within` of the computed value, which is shown to `decimals` places.

    Besides numbers, TOO_LOW and TOO_HIGH are keys of `mistakes` for every other wrong answer.
    """

    question: str
    ask: str = ""
    mistakes: Mapping[Any, str]
    unit: str = ""  # Written after the number: "%", " points".
    within: float = 0.0
    decimals: int = 1
    wanted = "a number"

    def read(self, answer: object) -> float | None:
        """Return the answer as a number, or None if it is not one."""
        try:
            number = float(str(answer).strip().removesuffix("%").replace("\u2212", "-"))
        except ValueError:
            return None
        return number if math.isfinite(number) else None

    def show(self, value: float) -> str:
        """Write a value with its unit, and no trailing zeros."""
        return f"{round(value, self.decimals) + 0:,.12g}{self.unit}"

    def judge(self, answer: float, value: float) -> tuple[bool, str | None]:
        """Say whether the answer is right, and diagnose it if it is not."""
        if self._near(answer, value):
            return True, None
        if self.looks_like_a_fraction(answer) and self._near(100 * answer, value):
            return False, f"That is the right share as a fraction. Write it as {100 * answer:.6g}."
        for mistake, diagnosis in self.mistakes.items():
            if not isinstance(mistake, str) and self._near(answer, mistake):
                return False, diagnosis
        return False, self.mistakes.get(TOO_LOW if answer < value else TOO_HIGH)

    def looks_like_a_fraction(self, answer: float) -> bool:
        """Say whether the learner may have typed 0.75 where the question wants 75."""
        return self.unit in ("%", " points") and 0 < abs(answer) < 1

    def _near(self, answer: float, value: float) -> bool:
        # The value as it is shown always counts, so that copying it back is never called wrong.
        gaps = abs(answer - value), abs(answer - round(value, self.decimals))
        return min(gaps) <= self.within + 1e-9


@dataclass(frozen=True, kw_only=True)
class Choice:
    """One of a few words, in any letter case. True and False read as "yes" and "no"."""

    question: str
    ask: str = ""
    choices: Sequence[str]
    mistakes: Mapping[Any, str]

    @property
    def wanted(self) -> str:
        """The choices, as the learner should type them."""
        *most, last = (f'"{choice}"' for choice in self.choices)
        return f"{', '.join(most)} or {last}"

    def read(self, answer: object) -> str | None:
        """Return the choice that the answer names, or None."""
        if isinstance(answer, bool | np.bool_) and "yes" in self.choices:
            answer = "yes" if answer else "no"
        return {_loosely(choice): choice for choice in self.choices}.get(_loosely(answer))

    def show(self, value: str) -> str:
        """Write a choice in quotes."""
        return f'"{value}"'

    def judge(self, answer: str, value: str) -> tuple[bool, str | None]:
        """Say whether the answer is right, and diagnose it if it is not."""
        return (True, None) if answer == value else (False, self.mistakes.get(answer))


@dataclass(frozen=True, kw_only=True)
class Sentence:
    """The learner's own words. They are not marked; a sample answer follows in the lesson."""

    question: str
    ask: str = ""
    mistakes: Mapping[Any, str] = field(default_factory=dict)  # For the instructor guide alone.
    wanted = "a sentence in quotes"

    def read(self, answer: object) -> str | None:
        """Return the sentence, or None if the answer is not text."""
        return answer.strip() if isinstance(answer, str) else None


Prediction = Number | Choice | Sentence


def _loosely(text: object) -> str:
    return " ".join(str(text).replace("_", " ").casefold().rstrip(". ").split())
