"""Join the saved results onto the plan, so that what never came back stays in the total."""

import pandas as pd

from evalkit.checks.plan import check_size
from evalkit.checks.slots import check_within_plan, rename_taken_columns
from evalkit.checks.tables import KEY, check_tables
from evalkit.results.outcomes import add_outcomes
from evalkit.results.plan import Plan


def align_evaluation(cases: pd.DataFrame, runs: pd.DataFrame, plan: Plan) -> pd.DataFrame:
    """Return one row per planned slot, ordered by case, version and trial.

    This is lesson 01's left join onto the plan. A slot with no saved row gets the status
    `missing`. Saved labels are kept as they are, and these columns are added: `task_pass`,
    `behavior_pass` and `confirmation_failure` (lesson 02), and `planned_cases`.
    """
    cases, runs = check_tables(cases, runs)
    check_size(len(cases), len(plan.versions), len(plan.trial_ids))
    cases, runs = rename_taken_columns(cases, runs, plan)

    # Every combination of a case, a version and a trial. A cross join pairs each row with each.
    versions = pd.DataFrame({"version_id": plan.versions})
    trials = pd.DataFrame({"trial_id": plan.trial_ids})
    planned = cases.sort_values("case_id").merge(versions.merge(trials, how="cross"), how="cross")
    planned = planned[[*KEY, *cases.columns.drop("case_id")]]

    slots = planned.merge(runs, on=KEY, how="left")
    # A left join adds a row for a key that was saved twice, and drops a run that was not planned.
    if len(slots) > len(planned) or slots["status"].count() < len(runs):
        check_within_plan(cases, runs, plan)  # Finds that run, and raises an error that names it.
    slots["status"] = slots["status"].fillna("missing")

    slots = add_outcomes(slots)
    # With this count, release_decision notices if someone filters whole cases out later.
    return slots.assign(planned_cases=len(cases))
