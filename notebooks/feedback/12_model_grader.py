"""Feedback for 12_model_grader."""

from typing import Any

import pandas as pd

import evalkit as ek
from evalkit.course import DATA
from evalkit.teaching.exercises import Exercise
from evalkit.teaching.predictions import TOO_HIGH, TOO_LOW, Number, Prediction

from .example import labels

_PAIRS = pd.read_csv(DATA / "model-graders" / "pairs.csv")
_PLAIN = _PAIRS.query("judge == 'smollm2' and padded == 'neither'")
_RUNS = ek.read_evaluation(DATA / "real-models").runs
_GRADER_RATE = _RUNS.query("version_id == 'base' and trial_id == 1")["judge_pass"].mean()

PREDICTIONS: dict[str, Prediction] = {
    "swapped": Number(
        question="In how many pairs is the judge right once the answers are swapped?",
        within=6,
        whole=True,
        between=(0, 48),
        mistakes={
            (_PLAIN["original"] == _PLAIN["better"]).sum(): "That is what a judge would do if it "
            "went by what the answers say. This one goes mostly by where they stand.",
            len(_PLAIN) / 2: "A coin would get about half in either order. Far fewer than half "
            "means that something steers this judge, and the swap reverses it.",
            TOO_LOW: "The right answer came first, and seldom won. Now it comes second.",
            TOO_HIGH: "Position decides most of its verdicts, though not all of them.",
        },
        ask="Which of the two scores would you have published, had you tried only one order?",
    ),
    "padded": Number(
        question="In how many pairs does the padded wrong answer win in both orders?",
        within=12,
        whole=True,
        between=(0, 48),
        mistakes={
            TOO_LOW: "The padding adds no fact, so it should not matter. For this judge it "
            "outweighs both the facts and the order.",
            TOO_HIGH: "The padding wins nearly every pair, and there are no more pairs than that.",
        },
        ask="What would a system learn, if you tuned it to please this judge?",
    ),
    "supported": Number(
        question="How many off-question answers does the support grader pass?",
        within=6,
        whole=True,
        between=(0, 48),
        mistakes={
            TOO_LOW: "They deserve to fail. But this grader is asked only whether the notice says "
            "so, and it never sees the question.",
            TOO_HIGH: "It passes nearly all of them, and there is one for each question.",
        },
        ask="What is the laziest system that would score well on support?",
    ),
    "mixed-up": Number(
        question="How many mixed-up answers pass both graders?",
        within=8,
        whole=True,
        between=(0, 48),
        mistakes={
            TOO_LOW: "A perfect support grader would stop them all. This one can be satisfied by "
            "seeing the right words and the value somewhere in the notice.",
            TOO_HIGH: "They are relevant, but the support grader does read: it stops most of them.",
        },
        ask="Which is your own system more likely to do: invent a value, or pick the wrong one?",
    ),
    "corrected": Number(
        question="What share of all responses met the task, going by the audit?",
        unit="%",
        within=3,
        mistakes={
            100 * _GRADER_RATE: "That is the grader's own rate. The audit found good responses "
            "among its fails, so add those back.",
            TOO_LOW: "Keep the passes that are good, and add the good share of the fails.",
            TOO_HIGH: "Only some of the audited fails were good. Add back that share of the fails.",
        },
        ask="Which pile would you rather spend your next ten labels on?",
    ),
}


def _pairs(better: str, original: str, swapped: str) -> dict[str, pd.DataFrame]:
    """Spell each column as a word of 1s and 2s, with a dash for a missing verdict."""
    words = {"better": better, "original": original, "swapped": swapped}
    columns = {name: pd.to_numeric(list(word), errors="coerce") for name, word in words.items()}
    return {"pairs": _PAIRS.tail(len(better)).assign(**columns)}


def _swap_test(pairs: pd.DataFrame) -> dict[str, int]:
    right = pairs[["original", "swapped"]].eq(pairs["better"], axis=0)
    same = pairs["original"] == pairs["swapped"]
    return {**right.sum(), "both": right.all(axis=1).sum(), "same": same.sum()}


def _audit(share: float, passed: str, good: str) -> dict[str, Any]:
    rows = _RUNS.sample(len(passed), random_state=0)
    audit = rows.assign(judge_pass=labels(passed).array, task_met=labels(good).array)
    return {"share": share, "audit": audit}


def _piles(audit: pd.DataFrame) -> tuple[float, float]:
    """Return the good share of the audited passes, and of the audited fails."""
    good = audit.groupby("judge_pass")["task_met"].mean()
    return good.loc[True], good.loc[False]


EXERCISES = {
    "swap-test": Exercise(
        hint="`right & right_swapped` is true where both are. For `same`, compare the two verdict "
        "columns with each other, and leave `better` out of it. `.sum()` counts what is true.",
        inputs=[
            _pairs(better="112212", original="1121-2", swapped="1221-1"),
            _pairs(better="21212", original="21122", swapped="211-1"),
            _pairs(better="1111111", original="1112222", swapped="1221122"),
        ],
        show=["better", "original", "swapped"],
        expected=_swap_test,
        mistakes={
            "A judge that is wrong both times has the same verdict too. "
            "Compare the two verdicts with each other.": (
                lambda p: _swap_test(p) | {"same": _swap_test(p)["both"]}
            ),
            "That counts a missing verdict as agreeing. Compare the verdicts themselves, and not "
            "whether each is right.": (
                lambda p: (
                    _swap_test(p)
                    | {"same": ((p.original == p.better) == (p.swapped == p.better)).sum()}
                )
            ),
            "`swapped` already names the answer that won, so equal values mean the same verdict.": (
                lambda p: _swap_test(p) | {"same": (p.original != p.swapped).sum()}
            ),
            "Those are columns of True and False. Count each with `.sum()`.": (
                lambda p: (
                    _swap_test(p)
                    | {
                        "both": (p.original == p.better) & (p.swapped == p.better),
                        "same": p.original == p.swapped,
                    }
                )
            ),
            "The two orders can be right on different pairs. Join them row by row, with `&`.": (
                lambda p: (
                    (counts := _swap_test(p)) | {"both": min(counts["original"], counts["swapped"])}
                )
            ),
            "That counts pairs that are right in either order. Use `&` for both.": (
                lambda p: (
                    _swap_test(p)
                    | {"both": ((p.original == p.better) | (p.swapped == p.better)).sum()}
                )
            ),
        },
    ),
    "corrected-rate": Exercise(
        hint="`~passed` picks the audited fails. Weigh each pile's good share by the size of the "
        "pile among all results: `share` for the passes, and `1 - share` for the fails.",
        inputs=[
            _audit(0.9, passed="TTTTFFFF", good="TTTFTFFF"),
            _audit(0.4, passed="TTTTTFFF", good="TTTFFTFF"),
        ],
        show=["judge_pass", "task_met"],
        expected=lambda share, a: share * _piles(a)[0] + (1 - share) * _piles(a)[1],
        mistakes={
            "That is the audit's own rate. Weigh the piles by `share`, which covers all results.": (
                lambda share, a: a["task_met"].mean()
            ),
            "That removes the false passes. Add back the good results among the fails, too.": (
                lambda share, a: share * _piles(a)[0]
            ),
            "That adds the fails that are truly bad. Add the ones that are good.": (
                lambda share, a: share * _piles(a)[0] + (1 - share) * (1 - _piles(a)[1])
            ),
            "That is a percentage. Return a fraction, from 0 to 1.": (
                lambda share, a: 100 * (share * _piles(a)[0] + (1 - share) * _piles(a)[1])
            ),
            "That trusts every pass. Some of the audited passes are bad.": (
                lambda share, a: share + (1 - share) * _piles(a)[1]
            ),
        },
    ),
}
