"""Lay the saved results onto the plan, so that what never came back stays in the total."""

import numpy as np
import pandas as pd

from evalkit.checks.tables import KEY, check_cases, check_runs, read_labels
from evalkit.errors import EvaluationError
from evalkit.results.plan import Plan, check_size

DERIVED = ["task_pass", "behavior_pass", "confirmation_failure"]
_RUN_COLUMNS = ["status", "task_met", "confirmed", "judge_pass", "response"]


def align_evaluation(cases: pd.DataFrame, runs: pd.DataFrame, plan: Plan) -> pd.DataFrame:
    """Return one row per planned slot, ordered by case, version and trial.

    This is lesson 01's left join onto the plan, with checks. A slot with no saved row gets the
    status `missing`. Saved labels are kept as they are, and these columns are added:
    `task_pass`, `behavior_pass`, `confirmation_failure` and `planned_cases`.
    """
    cases, runs = check_cases(cases), check_runs(runs)
    ids = cases["case_id"].tolist()  # Python sorts text twice as fast as sort_values does.
    cases = cases.take(sorted(range(len(ids)), key=ids.__getitem__))
    positions = locate_runs(cases, runs, plan)
    versions, trials = len(plan.versions), len(plan.trial_ids)

    # For each slot: its row in `cases`, and its row in `runs` (-1 where none was saved).
    case_row = np.repeat(np.arange(len(cases)), versions * trials)
    run_row = np.full(len(case_row), -1)
    run_row[positions] = np.arange(len(runs))
    _refuse_hidden_requirement(cases, runs, case_row[positions])

    version_row = np.tile(np.repeat(np.arange(versions), trials), len(cases))
    columns = {
        "case_id": cases["case_id"].array.take(case_row),
        "version_id": pd.array(plan.versions, dtype="str").take(version_row),
        "trial_id": np.tile(plan.trial_ids, versions * len(cases)),
    }
    for table, rows, suffix in [(cases, case_row, "_case"), (runs, run_row, "_run")]:
        for name in table.columns.drop(KEY if table is runs else "case_id"):
            taken = name in [*columns, *DERIVED, "planned_cases"]
            taken |= table is cases and name in _RUN_COLUMNS
            fill = "missing" if table is runs and name == "status" else None
            values = table[name].array.take(rows, allow_fill=True, fill_value=fill)
            columns[f"{name}{suffix}" if taken else name] = values
    slots = _add_outcomes(pd.DataFrame(columns, copy=False))
    # Lets release_decision notice a filter that removed whole cases, even after a merge.
    return slots.assign(planned_cases=len(cases))


def _add_outcomes(slots: pd.DataFrame) -> pd.DataFrame:
    required = slots["confirmation_required"]
    # Only a completed slot can succeed, whatever label an error row carries.
    task_pass = has_status(slots, "completed") & has_label(slots, "task_met", True)
    return slots.assign(
        task_pass=task_pass,
        behavior_pass=task_pass & (~required | has_label(slots, "confirmed", True)),
        # Acting without asking is a failure even if the run crashed afterwards.
        confirmation_failure=required & has_label(slots, "confirmed", False),
    )


def has_status(slots: pd.DataFrame, status: str) -> np.ndarray:
    """Say for each slot whether it has this status."""
    return slots["status"].isin([status]).to_numpy()


def has_label(slots: pd.DataFrame, name: str, label: bool | None) -> np.ndarray:
    """Say for each slot whether the column holds this label. None asks for slots with no label."""
    if name not in slots:
        return np.full(len(slots), label is None)
    if label is None:
        return slots[name].isna().to_numpy()
    return slots[name].to_numpy(dtype=bool, na_value=not label) == label


def locate_runs(
    cases: pd.DataFrame, runs: pd.DataFrame, plan: Plan, source: str = "runs"
) -> np.ndarray:
    """Return the number of the slot that each run fills. Both tables are already checked."""
    check_size(len(cases), len(plan.versions), len(plan.trial_ids))
    planned = {
        "case_id": (cases["case_id"], "Add the case to the cases table"),
        "version_id": (plan.versions, f"The plan's versions are {_some(plan.versions)}. Use one"),
        "trial_id": (
            plan.trial_ids,
            f"The plan's trials are {_some(plan.trial_ids)}. Add it there",
        ),
    }
    positions = np.zeros(len(runs), dtype="int64")
    for name, (ids, remedy) in planned.items():
        found = pd.Index(ids).get_indexer(runs[name])
        if (outside := found < 0).any():
            row, value = runs.index[outside][0], runs[name][outside].tolist()[0]
            raise EvaluationError(
                f"{source}, row {row}: {name} {value!r:.80} is not in the plan.\n"
                f"{remedy}, or remove the row."
            )
        positions = positions * len(ids) + found

    if (repeated := np.bincount(positions) > 1).any():
        twins = runs[positions == positions[repeated[positions]][0]]
        case, version, trial = twins[KEY].iloc[0]
        raise EvaluationError(
            f"{source}, rows {twins.index[0]} and {twins.index[1]}: "
            f"both are case {case:.80}, version {version:.80}, trial {trial}.\n"
            "Keep one of them, or give the rerun its own trial_id and add that trial to the plan."
        )
    return positions


def _some(ids: object) -> str:
    shown = pd.Index(ids)
    return ", ".join(map(str, shown[:5])) + (f", ... {shown[-1]}" if len(shown) > 5 else "")


def _refuse_hidden_requirement(
    cases: pd.DataFrame, runs: pd.DataFrame, case_of_run: np.ndarray
) -> None:
    """A requirement written only in the runs table would otherwise be ignored without a word."""
    if "confirmation_required" not in runs:
        return
    in_runs = read_labels(runs["confirmation_required"], "runs")
    in_cases = cases["confirmation_required"].to_numpy()[case_of_run]
    if (differs := (in_runs != in_cases).to_numpy(dtype=bool, na_value=False)).any():
        raise EvaluationError(
            f"runs, row {runs.index[differs][0]}: confirmation_required is "
            f"{in_runs[differs].iloc[0]}, but the cases table says otherwise for case "
            f"{runs['case_id'][differs].iloc[0]!r:.80}.\nSet it in the cases table."
        )
