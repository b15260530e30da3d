"""A lone table of runs, or a folder with runs.csv, cases.csv and plan.toml."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from evalkit.checks.tables import check_cases, check_runs, read_labels
from evalkit.errors import EvaluationError
from evalkit.sources.plan_file import read_plan_file
from evalkit.sources.source import UNNAMED, Options, Source
from evalkit.sources.tables.columns import read_table
from evalkit.sources.tables.headers import CASE_COLUMNS, missing_column, squash
from evalkit.words import listing, quoted

_PARSED = ["version_id", "trial_id", "status", "task_met", "confirmed", "judge_pass"]


def find_file(folder: Path, stem: str) -> Path | None:
    """Return the folder's one runs, cases or plan file."""
    found = _files_named(folder, stem)
    if len(found) > 1:
        # Someone who corrects runs.csv in Excel often saves runs.xlsx beside it.
        raise EvaluationError(
            f"{folder} holds {listing(file.name for file in found)}, which may differ. "
            "Keep the one that counts, and move or rename the rest."
        )
    return found[0] if found else None


def _files_named(folder: Path, stem: str) -> list[Path]:
    suffixes = [".toml", ".toml.txt"] if stem == "plan" else [".csv", ".tsv", ".xlsx", ".jsonl"]
    names = [stem + suffix for suffix in suffixes]
    return sorted(file for file in folder.iterdir() if file.name.lower() in names)


def read_folder(folder: Path, runs_file: Path, options: Options) -> Source:
    """Read the runs, and the cases and the plan where the folder has them."""
    plan_file, cases_file = find_file(folder, "plan"), find_file(folder, "cases")
    settings = read_plan_file(plan_file) if plan_file else {}
    source = _read_runs(runs_file, options, None, cases_file)
    return replace(source, path=folder, settings=settings, settings_name=str(plan_file))


def read_lone_table(path: Path, options: Options, text: str | None) -> Source:
    """Read a table by itself. It may carry the case columns."""
    source = _read_runs(path, options, text, None)
    if path.stem.lower() == "runs":
        beside = [file for stem in ("cases", "plan") for file in _files_named(path.parent, stem)]
        if beside:
            note = (
                f"{path} was read alone, without {' and '.join(file.name for file in beside)} "
                "beside it. Give the folder to use the plan and cases declared there."
            )
            return replace(source, notes=(*source.notes, note))
    return source


def _read_runs(path: Path, options: Options, text: str | None, cases_file: Path | None) -> Source:
    notes: list[str] = []
    headers: list[str] = []
    table = _read(path, ["case_id", "task_met"], options, notes, headers, text)
    named = "version_id" in table
    runs = check_runs(table if named else table.assign(version_id=UNNAMED), str(path))
    if not named and "trial_id" in table and runs.duplicated(["case_id", "trial_id"]).any():
        raise missing_column(str(path), "version_id", table.columns)

    declared = None
    if cases_file:
        given = _read(cases_file, ["case_id"], options, notes, headers, None)
        declared = check_cases(given, str(cases_file))
        if "confirmation_required" not in given:
            declared = declared.drop(columns="confirmation_required")
        elif "confirmation_required" in runs:
            _check_requirement(runs, declared, str(path), cases_file)
            runs = runs.drop(columns="confirmation_required")
    carried = [name for name in CASE_COLUMNS if name in runs]
    if declared is None:
        cases = _lift_cases(runs, carried, str(path))
    else:
        carried = [name for name in carried if name not in declared]
        cases = declared
        if carried:
            lifted = _lift_cases(runs, carried, str(path))
            cases = declared.merge(lifted, how="left", on="case_id")
    runs = runs.drop(columns=carried)
    spellings = table["version_id"].unique() if named else [UNNAMED] * min(len(runs), 1)
    versions = tuple(dict.fromkeys(name.strip() for name in spellings))
    if "trial_id" not in table and len(runs) > len(cases) * len(versions):
        _refuse_hidden_trials(runs, table, str(path), named)

    for name in cases.columns.intersection(["slice", "group"]):
        trimmed = {cell: cell.strip() or None for cell in cases[name].dropna().unique()}
        cases[name] = cases[name].map(trimmed).astype("str")
    if "group" in cases and (blank := cases["group"] == "NA").any():
        # Otherwise every case without a group in R would form one large group.
        cases["group"] = cases["group"].mask(blank)
        notes.append(f"{cases_file or path}: the group NA was read as no group.")
    found = set(map(squash, headers))
    mapped = frozenset(ours for ours, theirs in options.column.items() if squash(theirs) in found)
    return Source(
        path,
        str(path),
        runs,
        cases,
        versions,
        declared is not None,
        notes=tuple(notes),
        headers=tuple(headers),
        mapped=mapped,
    )


def _read(
    path: Path,
    required: list[str],
    options: Options,
    notes: list[str],
    headers: list[str],
    text: str | None,
) -> pd.DataFrame:
    """Read a table, with blanks missing in the columns that no check will parse."""
    parsed = _PARSED if "task_met" in required else []
    few = [*parsed, "slice", "confirmation_required"]
    table = read_table(
        path, required, options.column, text=text, repetitive=few, of_cases=not parsed
    )
    headers += table.attrs.pop("headers")
    notes += table.attrs.pop("notes")
    for name in table.columns.difference(["case_id", *parsed]):
        cells = table[name].to_numpy(dtype=object)
        table[name] = pd.array(np.where(cells == "", np.nan, cells), dtype="str")
    return table


def _refuse_hidden_trials(runs: pd.DataFrame, table: pd.DataFrame, name: str, named: bool) -> None:
    """When every case repeats, the likely cause is a column by another name, not a stray row."""
    repeats = runs.duplicated(["case_id", "version_id"]).to_numpy()
    if repeats.sum() < max(2, len(runs) / 3):
        return
    case = runs["case_id"][repeats].iloc[0]
    version = runs["version_id"][repeats].iloc[0]
    first, second = runs.index[(runs["case_id"] == case) & (runs["version_id"] == version)][:2]
    absent = "trial_id" if named else "version_id or trial_id"
    raise EvaluationError(
        f"{name}, rows {first} and {second}: both are case {quoted(case)}, and there is no "
        f"{absent} column to tell them apart. Its columns are {listing(table.columns, 30)}. "
        f"Add or rename one, or point to yours with --column {absent.split()[0]}=NAME."
    )


def _lift_cases(runs: pd.DataFrame, names: list[str], source: str) -> pd.DataFrame:
    """Return one row per case, with these columns. A blank gives way to a filled cell."""
    if not names:
        return pd.DataFrame({"case_id": runs["case_id"].unique()})
    case_of_row, ids = runs["case_id"].factorize()
    cases = pd.DataFrame({"case_id": ids})
    for name in names:
        cells = runs[name]
        cells = read_labels(cells, source) if name == "confirmation_required" else cells
        codes, spellings = cells.factorize()
        # Outer spaces are no disagreement, and neither is the NA that R writes for a blank.
        trimmed = pd.Index([str(value).strip() for value in spellings], dtype=object)
        meaning = np.append(trimmed.factorize()[0], -1)[codes]
        said = np.append(~trimmed.isin(["", "NA"]), False)[codes]
        chosen = np.full(len(ids), -1)
        for rows in (np.flatnonzero(codes >= 0), np.flatnonzero(said)):
            seen, first = np.unique(case_of_row[rows], return_index=True)
            chosen[seen] = rows[first]
        if (differs := said & (meaning != meaning[chosen[case_of_row]])).any():
            other = int(differs.argmax())
            one = chosen[case_of_row[other]]
            raise EvaluationError(
                f"{source}, rows {runs.index[one]} and {runs.index[other]}: case "
                f"{quoted(ids[case_of_row[other]])} has {name} {quoted(cells.iloc[one])} and "
                f"{quoted(cells.iloc[other])}. A case has one {name}: make its rows agree, or "
                "rename the column if it describes the run."
            )
        cases[name] = cells.array.take(chosen, allow_fill=True)
    return cases


def _check_requirement(runs: pd.DataFrame, cases: pd.DataFrame, name: str, other: Path) -> None:
    in_runs = read_labels(runs["confirmation_required"], name)
    in_cases = runs["case_id"].map(cases.set_index("case_id")["confirmation_required"])
    differs = (in_runs != in_cases.astype("boolean")).fillna(False)
    if differs.any():
        row = differs.idxmax()
        raise EvaluationError(
            f"{name}, row {row}: confirmation_required is {in_runs[row]} for case "
            f"{quoted(runs['case_id'][row])}, and {other} says otherwise. Make the two agree."
        )
