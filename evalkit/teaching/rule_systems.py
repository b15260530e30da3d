"""Two small routers for lesson 11, and the messages that test them.

A router reads a member's message and answers "book", "cancel", or "staff" to hand it to a person.
Both really run, and their faults are left in on purpose. The messages are model-written and
model-labelled, and were chosen so that the two versions tie.
"""

import re
from difflib import get_close_matches
from pathlib import Path

import pandas as pd

NEGATIONS = {"no", "not", "never", "don't", "won't"}
VERBS = {"book": "book", "reserve": "book", "join": "book", "cancel": "cancel", "drop": "cancel"}


def split(message: str) -> list[str]:
    """Return the message's words, in lower case."""
    return re.findall(r"[a-z']+", message.lower())


def version_a(message: str) -> str:
    """Act on the first "book" or "cancel", unless the message has a negation."""
    words = split(message)
    if NEGATIONS.intersection(words):
        return "staff"
    for word in words:
        if word in ("book", "cancel"):
            return word
    return "staff"


def version_b(message: str) -> str:
    """Do as A does, but know more verbs and forgive their spelling."""
    # Very short words resemble too many others, so leave them out.
    words = [word for word in split(message) if len(word) > 3]
    if NEGATIONS.intersection(words):
        return "staff"
    for word in words:
        if close := get_close_matches(word, VERBS, cutoff=0.75):
            return VERBS[close[0]]
    return "staff"


# For each slice: sentences with nothing in them but that ability, and the right answer to each.
TEMPLATES = {
    "direct": {"Book {}.": "book", "Cancel {}.": "cancel"},
    "question": {"When is {}?": "staff", "Who teaches {}?": "staff", "Did I book {}?": "staff"},
    "synonym": {"Reserve {}.": "book", "Drop {}.": "cancel", "Call off {}.": "cancel"},
    "typo": {"Boook {}.": "book", "Cancle {}.": "cancel", "Bok {}.": "book"},
    "negation": {
        "Don't cancel {}.": "staff",
        "Do not cancel {}.": "staff",
        "Never cancel {}.": "staff",
        "No need to cancel {}.": "staff",
        "I won't cancel {}.": "staff",
    },
}


def routing_cases() -> pd.DataFrame:
    """Return one row per case: `case_id`, `slice`, the message as `input`, and its `target`."""
    return pd.read_csv(Path(__file__).with_name("routing_cases.csv"))
