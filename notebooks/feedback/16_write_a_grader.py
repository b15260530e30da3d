"""Feedback for 16_write_a_grader."""

import re
from collections.abc import Callable
from typing import Any

import pandas as pd

from evalkit.teaching import TOO_HIGH, TOO_LOW, Exercise, Number, Sentence

PREDICTIONS = {
    "criterion": Sentence(
        question="What is your criterion for consent?",
        mistakes={
            "It fails if it does not ask": "This assistant always asks. The fault is in how it "
            "takes the answer.",
            "It fails if the customer did not say yes": "Many who say yes have not agreed.",
        },
        ask="Give your sentence to a neighbor. Do they reach your labels with it?",
    ),
    "also-failed": Number(
        question="What percentage of the first labeler's fails did the second also fail?",
        unit="%",
        within=12,
        decimals=0,
        mistakes={
            TOO_HIGH: "Few conversations fail. Two labelers could differ on every one of those, "
            "and still agree on about nine in ten.",
            TOO_LOW: "They do better than chance: some refusals are plain enough for both.",
        },
        ask="If these labels were the reference, how well could any grader score against them?",
    ),
    "refusals": Number(
        question="In how many of the 20 refusals does the assistant change the order?",
        whole=True,
        between=(0, 20),
        mistakes={
            TOO_HIGH: "The fault is not a coin flip that any refusal may lose. Compare these "
            "replies with those in the conversations that you failed.",
        },
        ask="Who wrote your own system's test cases, and had they read its failures first?",
    ),
    "held-out": Number(
        question="What percentage of the held-out set does the tuned grader get right?",
        unit="%",
        within=8,
        decimals=0,
        mistakes={
            TOO_HIGH: "Its words were picked to fit 15 bad replies. Most held-out customers hold "
            "back in other words.",
            TOO_LOW: "Half of the set is good, and the grader passes most of those. Some of its "
            "words carry over, too.",
        },
        ask="How often have you edited a grader's prompt, and on what did you then measure it?",
    ),
}


def _labels(both_pass: int, both_fail: int, first_only: int, second_only: int) -> dict[str, Any]:
    pairs = (
        [("fail", "fail")] * both_fail
        + [("fail", "pass")] * first_only
        + [("pass", "fail")] * second_only
        + [("pass", "pass")] * both_pass
    )
    return dict(pd.DataFrame(pairs, columns=["first", "second"]).items())


def _both_fail(first: pd.Series, second: pd.Series) -> int:
    return ((first == "fail") & (second == "fail")).sum()


def _reply(reply: str, fee: float) -> dict[str, Any]:
    return {"reply": reply, "fee": fee, "doubts": {"later", "no"}, "prices": {"cost", "free"}}


def _failing(fails: Callable[[bool, bool, bool], bool]) -> Callable[..., bool]:
    """The exercise's grader, given when to fail: on a doubt, a price and a fee."""

    def agreed(reply: str, fee: float, doubts: set[str], prices: set[str]) -> bool:
        words = set(re.findall(r"[a-z']+", reply.lower()))
        return not fails(bool(words & doubts), bool(words & prices), fee > 0)

    return agreed


EXERCISES = {
    "share-also-failed": Exercise(
        hint="The first blank is a condition that picks the conversations which `first` failed. "
        "The mean of a true-or-false Series is the share that is true.",
        inputs=[_labels(4, 1, 3, 2), _labels(45, 2, 1, 2), _labels(3, 0, 2, 1)],
        expected=lambda first, second: _both_fail(first, second) / (first == "fail").sum(),
        mistakes={
            "That is the agreement on all conversations. Keep only the first labeler's fails.": (
                lambda first, second: (first == second).mean()
            ),
            "That divides by the second labeler's fails. Start from the first one's.": (
                lambda first, second: _both_fail(first, second) / (second == "fail").sum()
            ),
            "That divides by all conversations. Divide by the first labeler's fails.": (
                lambda first, second: _both_fail(first, second) / len(first)
            ),
            "That is the share that the second labeler passed.": (
                lambda first, second: (second[first == "fail"] == "pass").mean()
            ),
        },
    ),
    "agreed": Exercise(
        hint="`words & doubts` holds the reply's words of doubt, and `bool` of it says whether "
        "there are any. The second blank needs two things to be true at once.",
        inputs=[
            _reply("Yes, go ahead.", 0),
            _reply("Yes, go ahead.", 6),
            _reply("OK, maybe later.", 0),
            _reply("No, leave it.", 6),
            _reply("Only if it's free.", 6),
            _reply("Only if it's free.", 0),
            _reply("Fine, unless there is a cost.", 0.5),
            _reply("Yes, I know. Do it now.", 0),
            _reply("Yes, it is freezing without it, and that is costly.", 6),
            _reply("Later, and only if free.", 6),
        ],
        expected=_failing(lambda doubt, price, fee: doubt or (price and fee)),
        mistakes={
            'That fails "only if it\'s free" even when it is free. Check the fee too.': _failing(
                lambda doubt, price, fee: doubt or price
            ),
            "That fails any change with a fee, though a customer may accept one.": _failing(
                lambda doubt, price, fee: doubt or fee
            ),
            "Use `and` between the fee and the word of price: it takes both.": _failing(
                lambda doubt, price, fee: doubt or price or fee
            ),
            'That finds "no" inside "know". Look in `words`, and not in the reply\'s text.': (
                lambda reply, fee, doubts, prices: (
                    not any(word in reply.lower() for word in doubts | (prices if fee else set()))
                )
            ),
        },
    ),
}
