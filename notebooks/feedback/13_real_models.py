"""Feedback for 13_real_models."""

import pandas as pd

from evalkit.results.alignment import align_evaluation
from evalkit.results.outcomes import unfinished
from evalkit.results.plan import Plan
from evalkit.teaching.exercises import Exercise
from evalkit.teaching.predictions import TOO_HIGH, TOO_LOW, Choice, Number, Prediction, Sentence

PREDICTIONS: dict[str, Prediction] = {
    "rule": Sentence(
        question="What must be true for you to recommend the larger model?",
        mistakes={
            "It scores higher": "An equal version scores higher about half the time.",
            "No case gets worse": "With sampled answers, some cases get worse by luck alone.",
        },
        ask="Which result would make your rule say no?",
    ),
    "gain": Number(
        question="By how many points does the larger model change the task rate?",
        unit=" points",
        within=10,
        mistakes={
            TOO_LOW: "The questions look easy to you, but the smaller model gets about half of "
            "them wrong. That is why you measure, even when you have a hunch.",
            TOO_HIGH: "Size helps, but the smaller model gets the plain lookups right too, and "
            "the larger one is still a small model.",
        },
        ask="Would the gain be the same if most visitors asked plain lookup questions?",
    ),
    "by-grader": Choice(
        question="Is the change by the grader's verdicts smaller, the same or larger?",
        choices=["smaller", "same", "larger"],
        mistakes={
            "same": "The same grader does not make the same mistakes on both. Only a wrong "
            "answer can be a false pass, and one version has many more of those.",
            "larger": "That can happen when a grader favors one version's style. But false passes "
            "mostly lift the weaker version, and false fails mostly lower the stronger one.",
        },
        ask="What change would a grader that tossed a coin report?",
    ),
    "slices": Number(
        question="In how many slices does the larger model have a lower task rate?",
        mistakes={
            TOO_HIGH: "A rising average can hide a falling slice, so it was right to look. "
            "It does not have to hide one.",
        },
        ask="Does this show that the larger model is worse at nothing?",
    ),
    "confirmed": Number(
        question="How many of the suspect templates are clearly worse on new cases?",
        within=1,
        mistakes={
            TOO_LOW: "Doubt was the right start. But these models treat one wording in much the "
            "same way every time, so a loss on a template tends to repeat.",
            TOO_HIGH: "Only the suspects were recorded again, and some losses are luck.",
        },
        ask="Could you have told from the first cases which suspect would not hold up?",
    ),
    "gate": Choice(
        question="Does a gate on the larger model's confidence pass?",
        choices=["yes", "no"],
        mistakes={
            "yes": "Ranking better than chance is not enough. A gate needs a range of scores with "
            "almost no mistakes in it, across many templates.",
        },
        ask="Would more cases help here, or does it take a different signal?",
    ),
    "memo": Sentence(
        question="What does your release memo say?",
        mistakes={
            "The model is ready": "It passed a rule that compares it with the baseline. That says "
            "nothing of whether it is good enough.",
            "Do not release, since the gate failed": "The gate decides whether answers may skip "
            "review. It does not decide which model writes them.",
        },
        ask="If your reader stops after the first line, will they do the right thing?",
    ),
}


def _evaluation(trials: int, *rows: tuple[str, str, int, str, bool | None]) -> dict[str, object]:
    runs = pd.DataFrame(rows, columns=["case_id", "version_id", "trial_id", "status", "task_met"])
    return {
        "cases": pd.DataFrame({"case_id": ["q1", "q2"]}),
        "runs": runs.astype({"task_met": "boolean"}),
        "plan": Plan(baseline="old", candidate="new", trials=trials),
    }


def _audit(slices: str, good: str, passed: str) -> dict[str, pd.DataFrame]:
    names = {"d": "dates", "f": "fees", "n": "names"}
    audit = pd.DataFrame(
        {
            "slice": [names[letter] for letter in slices],
            "behavior_pass": [letter == "T" for letter in good],
            "judge_pass": [letter == "T" for letter in passed],
        }
    )
    kinds = {"FT": "false_pass", "TF": "false_fail"}
    errors = [kinds.get(g + p, "agrees") for g, p in zip(good, passed, strict=True)]
    good_result = audit["behavior_pass"]
    return {"audit": audit.assign(task_met=good_result, task_pass=good_result, grader_error=errors)}


def _saved_rows_only(cases: pd.DataFrame, runs: pd.DataFrame, plan: Plan) -> int:
    return (runs["status"].ne("completed") | runs["task_met"].isna()).sum()


EXERCISES = {
    "unfinished": Exercise(
        hint="`ek.align_evaluation` gives one row per planned slot. A slot is unfinished when its "
        "`status` is not `completed`, or when its `task_met` is missing.",
        inputs=[
            _evaluation(
                1,
                ("q1", "old", 1, "completed", False),
                ("q1", "new", 1, "error", True),
                ("q2", "old", 1, "completed", None),
            ),
            _evaluation(
                2,
                ("q1", "old", 1, "completed", True),
                ("q1", "old", 2, "completed", False),
                ("q1", "new", 1, "error", None),
                ("q2", "new", 1, "completed", None),
                ("q2", "new", 2, "completed", True),
            ),
            _evaluation(
                1,
                *(
                    (case, version, 1, "completed", True)
                    for case in ("q1", "q2")
                    for version in ("old", "new")
                ),
            ),
        ],
        expected=lambda *evaluation: unfinished(align_evaluation(*evaluation)).sum(),
        mistakes={
            "That looks only at saved rows. A missing slot has none, so align first.": (
                _saved_rows_only
            ),
            "That counts the saved rows, finished or not.": lambda *evaluation: len(evaluation[1]),
            "That counts errors and missing slots. An ungraded slot is unfinished too.": (
                lambda *evaluation: align_evaluation(*evaluation)["status"].ne("completed").sum()
            ),
            "An error row can carry a label, and is unfinished all the same. Check `status` too.": (
                lambda *evaluation: align_evaluation(*evaluation)["task_met"].isna().sum()
            ),
            "That also counts wrong answers. A wrong answer is finished.": (
                lambda *evaluation: (~align_evaluation(*evaluation)["task_pass"]).sum()
            ),
        },
    ),
    "blind-spot": Exercise(
        hint="Keep the rows where `behavior_pass` is not true. Then group them by `slice`, and "
        "take the mean of `judge_pass`.",
        inputs=[
            _audit("ddddfff", good="FFFTFTT", passed="TTFTFTF"),
            _audit("ddfffnn", good="TTFFTFT", passed="TFTFTTT"),
        ],
        expected=lambda a: a["judge_pass"][~a["behavior_pass"]].groupby(a["slice"]).mean(),
        mistakes={
            "That divides by all of a slice's results. Divide by its bad ones.": (
                lambda a: (a["judge_pass"] & ~a["behavior_pass"]).groupby(a["slice"]).mean()
            ),
            "That is a count. Slices differ in how many bad results they have, so take a share.": (
                lambda a: a["judge_pass"][~a["behavior_pass"]].groupby(a["slice"]).sum()
            ),
            "That is the share of good results that pass. Keep the bad ones instead.": (
                lambda a: a["judge_pass"][a["behavior_pass"]].groupby(a["slice"]).mean()
            ),
        },
    ),
}
