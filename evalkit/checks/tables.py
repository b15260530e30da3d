"""Turn the columns of the cases and runs tables into ids, trials, statuses and labels.

A refusal names the table as `source`, and a row by its label in the table's index.
"""

import re
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from evalkit.checks.plan import MAX_TRIAL_ID
from evalkit.errors import EvaluationError

KEY = ["case_id", "version_id", "trial_id"]
STATUSES = ("completed", "error")
LABELS = {
    **dict.fromkeys(["true", "t", "yes", "y", "pass", "1", "1.0", "1.00"], True),
    **dict.fromkeys(["false", "f", "no", "n", "fail", "0", "0.0", "0.00"], False),
    **dict.fromkeys(["", "na", "n/a", "nan", "none", "null"], None),
}


def check_tables(cases: pd.DataFrame, runs: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return both tables checked, each by itself and against the other."""
    cases, runs = check_cases(cases), check_runs(runs)
    # A requirement written only in the runs table would otherwise be ignored without a word.
    if "confirmation_required" in runs:
        in_runs = read_labels(runs["confirmation_required"], "runs")
        in_cases = runs["case_id"].map(cases.set_index("case_id")["confirmation_required"])
        if (differs := (in_runs != in_cases.astype("boolean")).fillna(False)).any():
            raise EvaluationError(
                f"runs, row {runs.index[differs][0]}: confirmation_required is "
                f"{in_runs[differs].iloc[0]}, but the cases table says otherwise for case "
                f"{runs['case_id'][differs].iloc[0]!r:.80}.\nSet it in the cases table."
            )
    return cases, runs


def check_runs(table: pd.DataFrame, source: str = "runs") -> pd.DataFrame:
    """Return the runs, one row per saved result, with defaults filled and values parsed."""
    require_columns(table, ["case_id", "version_id", "task_met"], source)
    parsed = {
        "case_id": read_ids(table["case_id"], source),
        "version_id": read_ids(table["version_id"], source),
        "trial_id": read_trials(table["trial_id"], source) if "trial_id" in table else 1,
        "status": read_statuses(table["status"], source) if "status" in table else "completed",
    }
    for name in ("task_met", "confirmed", "judge_pass"):
        if name in table:
            parsed[name] = read_labels(table[name], source)
    return table.assign(**parsed)


def check_cases(table: pd.DataFrame, source: str = "cases") -> pd.DataFrame:
    """Return the cases, one row per case, with defaults filled and values parsed."""
    require_columns(table, ["case_id"], source)
    if table.empty:
        raise EvaluationError(f"{source} has no cases. Add a row for each case that was planned.")
    ids = read_ids(table["case_id"], source)
    if not ids.is_unique:
        name = ids[ids.duplicated()].iloc[0]
        first, second = ids.index[ids == name][:2]
        raise EvaluationError(
            f"{source}, rows {first} and {second}: both are case {name!r:.80}.\n"
            "Keep one of them, or give each case its own case_id."
        )
    required: pd.Series | bool = False
    if "confirmation_required" in table:
        required = read_labels(table["confirmation_required"], source).fillna(False).astype(bool)
    return table.assign(case_id=ids, confirmation_required=required)


def require_columns(table: pd.DataFrame, names: list[str], source: str) -> None:
    """Refuse a table that lacks one of these columns, or has any column twice."""
    if not isinstance(table, pd.DataFrame):
        raise EvaluationError(f"{source} is a {type(table).__name__}. Give a pandas DataFrame.")
    if table.columns.has_duplicates:
        name = table.columns[table.columns.duplicated()][0]
        raise EvaluationError(f"{source} has two columns named {name!r}. Rename or remove one.")
    if absent := [name for name in names if name not in table]:
        found = ", ".join(f"{name!s:.40}" for name in table.columns[:40]) or "none"
        raise EvaluationError(
            f"{source} has no column {' or '.join(absent)}. Its columns are: {found}.\n"
            f"Add or rename the column (on the command line: --column {absent[0]}=YOURS)."
        )


def read_ids(column: pd.Series, source: str) -> pd.Series:
    """Return ids as text without outer spaces. `007` stays `007`, and `NA` is an id."""
    with suppress(TypeError):  # Raised by an id that is not text yet.
        values = np.asarray(column).tolist()
        if list(map(str.strip, values)) == values and all(values):
            return column.astype("str")  # The usual case, with nothing to mend.
    return _read(column, source, _id, "str", "Give every row an id.")


def read_trials(column: pd.Series, source: str) -> pd.Series:
    """Return trial ids as whole numbers. `1.0` is 1."""
    return _read(column, source, _trial, "int64", "Number the trials 1, 2, 3 and so on.")


def read_statuses(column: pd.Series, source: str) -> pd.Series:
    """Return each status as `completed` or `error`."""
    remedy = "Use completed or error. For a result that was never saved, leave out the row."
    return _read(column, source, _status, "str", remedy)


def read_labels(column: pd.Series, source: str) -> pd.Series:
    """Return labels as True, False, or missing where there is no label."""
    if pd.api.types.is_bool_dtype(column.dtype) and column.dtype != "category":
        return column.astype("boolean")
    remedy = "Use true or false (or yes/no, pass/fail, 1/0), or leave it blank for no label."
    return _read(column, source, lambda text: LABELS[text.lower()], "boolean", remedy)


def _id(text: str) -> str:
    if not text:
        raise ValueError
    return text


def _trial(text: str) -> int:
    match = re.fullmatch(r"(\d{1,19})(?:[.,]0{1,2})?", text)  # 1.000 could be a thousand.
    if match is None or int(match[1]) > MAX_TRIAL_ID:
        raise ValueError
    return int(match[1])


def _status(text: str) -> str:
    return STATUSES[STATUSES.index(text.lower())]


def _read(
    column: pd.Series, source: str, parse: Callable[[str], Any], dtype: str, remedy: str
) -> pd.Series:
    """Parse each distinct value once: a million rows hold only a few statuses or labels."""
    try:
        codes, values = column.factorize()
    except TypeError:  # A list or a dict in a cell.
        codes, values = column.map(lambda v: v if isinstance(v, Hashable) else str(v)).factorize()
    texts = [str(value).strip() for value in np.asarray(values, dtype=object)]
    if len(codes) and codes.min() < 0:
        texts.append("")  # An empty cell has code -1, which picks this last entry.
    parsed = []
    try:
        for text in texts:
            parsed.append(parse(text))
    except (KeyError, ValueError):
        row = column.index[np.argmax(codes % len(texts) == len(parsed))]
        shown = f"{text!r:.80}" if text else "blank"
        raise EvaluationError(f"{source}, row {row}: {column.name} is {shown}.\n{remedy}") from None
    each_row = pd.array(parsed, dtype=dtype).take(codes)
    return pd.Series(each_row, index=column.index, dtype=dtype, copy=False)
