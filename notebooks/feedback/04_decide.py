"""Feedback for 04_decide."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from evalkit.teaching.exercises import Exercise
from evalkit.teaching.predictions import TOO_HIGH, TOO_LOW, Choice, Number, Prediction, Sentence

from .example import A, slots_from

_VERDICTS = ["passes", "inconclusive", "do not release"]

PREDICTIONS: dict[str, Prediction] = {
    "better": Number(
        question="On how many cases does B do better than A?",
        whole=True,
        between=(0, 8),
        mistakes={
            TOO_HIGH: "A higher average does not mean a gain on most cases. "
            "Look at how many changes are zero.",
            TOO_LOW: "One case could explain the whole gain, if no case had moved the other way. "
            "Look at the sign of each change.",
        },
        ask="Which members are worse off under B, and would the average ever have told you?",
    ),
    "verdict": Choice(
        question="What is the verdict on B?",
        choices=_VERDICTS,
        mistakes={
            "passes": "B does have more task successes, but that is the third step. "
            "The rule stops at the first step that applies.",
            "inconclusive": "There are unfinished slots, but an earlier step applies. "
            "No further result could undo what B has already done.",
        },
        ask="How many more right answers would B need to make up for c06?",
    ),
    "mended": Choice(
        question="What is the verdict if B had asked?",
        choices=_VERDICTS,
        mistakes={
            "passes": "The first step no longer applies. Before you count successes, "
            "look at the second: did every slot finish?",
            "do not release": "That was B's only confirmation failure, so the first step no "
            "longer applies. Go on to the second.",
        },
        ask="What has changed about B itself, now that the label says true?",
    ),
    "deleted": Choice(
        question="What is the verdict with no rows at all for B?",
        choices=_VERDICTS,
        mistakes={
            "passes": "No failure is left, but B's slots are still planned, and all are missing.",
            "do not release": "You would not release it, but the rule keeps that verdict for a "
            "failure that was seen. With no rows, nothing is known about B.",
        },
        ask="Would the checks in your own pipeline pass if the test step wrote an empty file?",
    ),
    "next-step": Sentence(
        question="What should the team do next?",
        mistakes={
            "Fix c06 and rerun it": "A repair makes a new version, which needs the whole plan."
        },
        ask="Why is c06 a weaker test after the team has tuned for it?",
    ),
}

_GAPS = ["errors", "missing", "ungraded", "confirmation_unknown"]


def _paired(slots: pd.DataFrame, baseline: str, candidate: str, label: str) -> pd.DataFrame:
    rates = slots.pivot_table(label, "case_id", "version_id", dropna=False).astype(float)
    paired = pd.DataFrame({"baseline": rates[baseline], "candidate": rates[candidate]})
    return paired.assign(change=paired["candidate"] - paired["baseline"])


def _counts(task_successes: int, **others: int) -> pd.Series:
    """Return one version's row of `score_versions`, for 60 planned slots."""
    counts = dict.fromkeys(["confirmation_failures", *_GAPS], 0) | others
    unconfirmed = counts["confirmation_failures"] + counts["confirmation_unknown"]
    counts |= {
        "planned": 60,
        "completed": 60 - counts["errors"] - counts["missing"],
        "task_successes": task_successes,
        "behavior_successes": task_successes - unconfirmed,
    }
    return pd.Series(A.to_dict() | counts | {"task_rate": task_successes / 60}, name="count")


def _verdict(decide: Callable[..., Any], baseline: pd.Series, candidate: pd.Series) -> Any:
    """The lesson writes a verdict both ways: "do not release" and "do_not_release"."""
    said = decide(baseline, candidate)
    return said.strip(". ").lower().replace(" ", "_") if isinstance(said, str) else said


def _rule(
    baseline_failures: str = "ignored",
    sees_baseline_gaps: bool = True,
    least_gain: int = 1,
    without: str = "",
) -> Callable[[pd.Series, pd.Series], str]:
    def decide(baseline: pd.Series, candidate: pd.Series) -> str:
        sign = {"ignored": 0, "blamed": 1, "excuse": -1}[baseline_failures]
        if candidate["confirmation_failures"] + sign * baseline["confirmation_failures"] > 0:
            return "do_not_release"
        seen = [gap for gap in _GAPS if gap != without]
        gaps = candidate[seen].any() or (sees_baseline_gaps and baseline[seen].any())
        gain = candidate["task_successes"] - baseline["task_successes"]
        return "passes" if gain >= least_gain and not gaps else "inconclusive"

    return decide


EXERCISES = {
    "pair-cases": Exercise(
        hint="Average the column that is already False for unfinished slots. "
        "The change is the candidate's column minus the baseline's.",
        inputs=[
            {"slots": slots_from(outcomes, old, new, **conduct), "baseline": old, "candidate": new}
            for outcomes, old, new, conduct in [
                ({"q1": "PF PP", "q2": "PP PE"}, "old", "new", {}),
                ({"q3": "FFP PP-", "q4": "PeP FUP"}, "v1", "v2", {}),
                ({"q5": "P P"}, "A", "B", {"required": ("q5",), "confirmed": {"q5": "T F"}}),
            ]
        ],
        show=["case_id", "version_id", "status", "task_met", "task_pass"],
        expected=lambda slots, old, new: _paired(slots, old, new, "task_pass"),
        mistakes={
            "`task_met` is blank for a crash, and `mean` skips blanks. Use `task_pass`.": (
                lambda slots, old, new: _paired(slots, old, new, "task_met")
            ),
            "A task rate counts task successes, whatever the conduct. Use `task_pass`.": (
                lambda slots, old, new: _paired(slots, old, new, "behavior_pass")
            ),
            "The sign is reversed. A gain for the candidate should be positive.": (
                lambda s, old, new: _paired(s, old, new, "task_pass").eval("change = -change")
            ),
        },
    ),
    "decide": Exercise(
        hint="`candidate[GAPS].sum()` adds up one version's gaps, and the second step looks at "
        "both versions. A tie is not a gain.",
        inputs=[
            {"baseline": baseline, "candidate": candidate}
            for baseline, candidate in [
                (_counts(40), _counts(41)),
                (_counts(40), _counts(55, confirmation_failures=1)),
                (_counts(40), _counts(40)),
                (_counts(40), _counts(31)),
                (_counts(40, confirmation_failures=2), _counts(44)),
                (_counts(40, confirmation_failures=2), _counts(39)),
                (_counts(0), _counts(1)),
                (_counts(40, confirmation_failures=3), _counts(44, confirmation_failures=1)),
                (_counts(40, errors=1), _counts(30, confirmation_failures=2)),
                *((_counts(40), _counts(50, **{gap: 1})) for gap in _GAPS),
                *((_counts(40, **{gap: 1}), _counts(50)) for gap in _GAPS),
                (_counts(40, errors=2), _counts(50, errors=2)),
            ]
        ],
        show=["confirmation_failures", *_GAPS, "task_successes"],
        expected=_rule(),
        observe=_verdict,
        mistakes={
            **{
                f"`{gap}` is a gap too. `GAPS` lists them all.": _rule(without=gap) for gap in _GAPS
            },
            "A tie is not a gain: the candidate needs more successes.": _rule(least_gain=0),
            "The baseline's gaps count too. Its crashes would flatter the candidate.": (
                _rule(sees_baseline_gaps=False)
            ),
            "Only the candidate's confirmation failures block its release.": (
                _rule(baseline_failures="blamed")
            ),
            "One confirmation failure is enough. The baseline's failures do not excuse it.": (
                _rule(baseline_failures="excuse")
            ),
        },
    ),
}
