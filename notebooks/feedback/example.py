"""What the feedback of the first part shares: the example's counts, and unseen slots."""

import pandas as pd

from evalkit.results.alignment import align_evaluation
from evalkit.results.plan import Plan
from evalkit.results.scores import score_versions
from evalkit.sources.reading import read_evaluation

_example = read_evaluation()
SLOTS = align_evaluation(_example.cases, _example.runs, _example.plan)
A, B = (row for _, row in score_versions(SLOTS).iterrows())


def labels(**columns: str) -> pd.DataFrame:
    """Build true-or-false columns from short patterns: T is true, F is false and - is blank."""
    meaning = {"T": True, "F": False, "-": None}
    return pd.DataFrame(
        {
            name: pd.array([meaning[letter] for letter in pattern], dtype="boolean")
            for name, pattern in columns.items()
        }
    )


def slots_from(outcomes: dict[str, str], baseline: str, candidate: str) -> pd.DataFrame:
    """Build slots from patterns such as "PF PE": the baseline's trials, then the candidate's."""
    rows = [
        (case, version, trial, "error" if mark == "E" else "completed", {"P": 1, "F": 0}.get(mark))
        for case, pattern in outcomes.items()
        for version, marks in zip((baseline, candidate), pattern.split(), strict=True)
        for trial, mark in enumerate(marks, start=1)
    ]
    runs = pd.DataFrame(rows, columns=["case_id", "version_id", "trial_id", "status", "task_met"])
    plan = Plan(baseline, candidate, int(runs["trial_id"].max()))
    slots = align_evaluation(pd.DataFrame({"case_id": list(outcomes)}), runs, plan)
    return slots.drop(columns=["confirmation_required", "behavior_pass", "confirmation_failure"])
