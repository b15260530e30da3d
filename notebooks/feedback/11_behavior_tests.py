"""Feedback for 11_behavior_tests."""

from collections.abc import Callable
from statistics import fmean

import pandas as pd

from evalkit.teaching.exercises import Exercise
from evalkit.teaching.predictions import TOO_HIGH, TOO_LOW, Choice, Number, Prediction, Sentence

_BUILT_FOR = "That is what B was built to do better. Its gains there must be paid for elsewhere."

PREDICTIONS: dict[str, Prediction] = {
    "worst": Choice(
        question="On which slice does B do worse than A?",
        choices=["direct", "question", "synonym", "typo", "negation"],
        mistakes={
            "direct": "B still knows A's verbs. Look for a slice where the verb is not enough.",
            "question": "A fair guess, since loose spelling can find verbs that are not there. "
            "These questions happen not to set it off.",
            "synonym": _BUILT_FOR,
            "typo": _BUILT_FOR,
        },
        ask="Do a missed typo and a missed negation cost the member the same?",
    ),
    "luck": Number(
        question="How often does one of five slices drop 25 points by luck alone?",
        unit="%",
        within=8,
        decimals=0,
        mistakes={
            TOO_LOW: "Every slice is another chance for it to happen, and any one will do.",
            TOO_HIGH: "It cannot be more than the five slices' chances added up.",
        },
        ask="How many slices does your own dashboard show?",
    ),
    "templates": Number(
        question="How many of the worst slice's templates does B fail?",
        whole=True,
        mistakes={
            TOO_HIGH: "B does look for negations. Which of these words are long enough to get "
            "that far?",
            TOO_LOW: "Look at the line that builds `words`. Which negations does it leave out?",
        },
        ask="Could you have named the cause from the table alone, without the code?",
    ),
    "no-rush": Choice(
        question='Which version changes more answers when "No rush." is added?',
        choices=["A", "B", "tie"],
        mistakes={
            "B": 'B never sees a word as short as "no". This time that helps it.',
            "tie": 'One version notices the word "no", and does not ask what it refers to.',
        },
        ask="What will happen to this test when B's bug is repaired?",
    ),
    "lazy": Number(
        question="How many of the edits does a router pass by always answering staff?",
        whole=True,
        between=(0, 3),
        mistakes={
            2: "It is right after two of the edits. But a pair also needs the right answer before.",
            TOO_HIGH: "Every pair starts from a request to cancel. What does it answer to that?",
        },
        ask="What is the laziest system that would pass your own tests?",
    ),
    "your-tests": Sentence(
        question="Which change to your system's input must not alter its answer, and which must?",
        mistakes={"Use a different question": "Change one thing, so that a failure has one cause."},
        ask="Could a harmless-looking rewording change the right answer after all?",
    ),
}

# The feedback shows the functions below by name and docstring.
System = Callable[[str], str]


def urgent_if_shouted(message: str) -> str:
    """Answer "urgent" to all capitals or to "fire", and otherwise "routine"."""
    return "urgent" if message.isupper() or "fire" in message.lower() else "routine"


def last_word(message: str) -> str:
    """Answer with the message's last word."""
    return message.split()[-1]


def add_thanks(message: str) -> str:
    """Put "thanks" at the end."""
    return f"{message} thanks"


def _changed(differs: Callable[[System, System, str], bool]) -> Callable[..., list[str]]:
    return lambda system, reword, messages: [m for m in messages if differs(system, reword, m)]


def _following(passes: Callable[[str, str, str, str], bool]) -> Callable[..., float]:
    return lambda system, pairs, old, new: fmean(
        passes(system(message), system(edited), old, new) for message, edited in pairs
    )


EXERCISES = {
    "invariance": Exercise(
        hint="`before` is the system's answer to the message. For `after`, reword the message "
        "first, and then ask the system.",
        inputs=[
            {
                "system": urgent_if_shouted,
                "reword": str.upper,
                "messages": ["Fire in the hall", "A bulb is out", "HELP", "Lost keys"],
            },
            {"system": last_word, "reword": add_thanks, "messages": ["Many thanks", "Book yoga"]},
            {"system": urgent_if_shouted, "reword": add_thanks, "messages": ["Fire", "HELP"]},
            {"system": last_word, "reword": str.upper, "messages": ["Book room 2", "Book yoga"]},
            {"system": last_word, "reword": add_thanks, "messages": pd.Series(["Hi", "No thanks"])},
        ],
        expected=_changed(lambda system, reword, m: system(m) != system(reword(m))),
        any_order=True,
        mistakes={
            "That compares the two messages. Compare the system's answers to them.": (
                _changed(lambda system, reword, m: m != reword(m))
            ),
            "That rewords the answer. Reword the message, and ask the system again.": (
                _changed(lambda system, reword, m: system(m) != reword(system(m)))
            ),
            "Both `before` and `after` must be answers of the system.": (
                _changed(lambda system, reword, m: system(m) != reword(m))
            ),
        },
    ),
    "directional": Exercise(
        hint="Ask the system twice. Compare one answer with `old`, `and` the other with `new`.",
        inputs=[
            {
                "system": last_word,
                "pairs": [
                    ("lights on", "lights off"),
                    ("turn on lights", "lights off"),
                    ("heating on", "turn off heating"),
                    ("fan off", "fan off"),
                    ("fan low", "fan high"),
                    ("radio up", "radio down"),
                ],
                "old": "on",
                "new": "off",
            },
            {
                "system": urgent_if_shouted,
                "pairs": [("A smell", "A fire"), ("A leak", "A flood")],
                "old": "routine",
                "new": "urgent",
            },
            {
                "system": last_word,
                "pairs": [
                    ("fan low", "fan medium"),
                    ("heat low", "heat medium"),
                    ("fan off", "fan medium"),
                    ("fan high", "fan medium"),
                    ("fan low", "fan off"),
                    ("fan low", "fan low"),
                    ("heat low", "heat high"),
                    ("lamp low", "lamp dim"),
                ],
                "old": "low",
                "new": "medium",
            },
        ],
        expected=_following(lambda before, after, old, new: (before, after) == (old, new)),
        mistakes={
            "That checks only the edited message. The answer before the edit must be right too.": (
                _following(lambda before, after, old, new: after == new)
            ),
            "That accepts any change. The answer must go from `old` to `new`.": (
                _following(lambda before, after, old, new: before != after)
            ),
            "Both answers must be right, so join the comparisons with `and`.": (
                _following(lambda before, after, old, new: before == old or after == new)
            ),
        },
    ),
}
