"""Check a grader's verdicts against the labels that you trust (lesson 03)."""

import pandas as pd

from evalkit.checks.slots import check_slots
from evalkit.results.outcomes import labels


def audit_grader(slots: pd.DataFrame) -> pd.DataFrame:
    """Return the slots that can be audited, with `grader_error` added.

    These are the completed slots that have the grader's verdict, and whose full behavior is known.
    `grader_error` is `false_pass`, `false_fail` or `agrees`.
    """
    slots = check_slots(slots)
    # One known fault is enough to make a result bad, even if its other label is blank.
    failed_the_task = slots["task_met"].eq(False).fillna(False)
    known = slots["behavior_pass"] | failed_the_task | slots["confirmation_failure"]
    has_verdict = labels(slots, "judge_pass").notna()
    audited = slots[(slots["status"] == "completed") & known & has_verdict]

    passed, good = labels(audited, "judge_pass"), audited["behavior_pass"]
    kind = pd.Series("agrees", index=audited.index, dtype="str")
    kind[passed & ~good] = "false_pass"
    kind[~passed & good] = "false_fail"
    return audited.assign(grader_error=kind)
