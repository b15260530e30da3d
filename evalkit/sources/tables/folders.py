"""A table of runs with the files beside it: its cases, its plan, and any that are not read."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from evalkit.checks.headers import KEY
from evalkit.errors import EvaluationError
from evalkit.files import as_path, decode, is_archive, read_bytes
from evalkit.sources.source import Options, Source
from evalkit.sources.tables.columns import Table, name_table, read_table
from evalkit.sources.tables.records import read_frame
from evalkit.sources.tables.runs import as_source
from evalkit.sources.tables.sheets import read_other_sheets
from evalkit.sources.tables.workbooks import has_cases_sheet
from evalkit.words import listing

REQUIRED = ["case_id", "task_met"]
_TABLES = (".csv", ".tsv", ".xlsx", ".jsonl")
_DATA = {*_TABLES, ".json", ".xls", ".xlsm", ".ods", ".parquet", ".toml", ".yaml", ".yml"}
_ROLE = re.compile(r"(?<![a-z])(runs|cases|plan)(?![a-z])")


def find_file(folder: Path, stem: str) -> Path | None:
    """Return the folder's one runs, cases or plan file."""
    suffixes = [".toml", ".toml.txt"] if stem == "plan" else _TABLES
    names = [stem + suffix for suffix in suffixes]
    found = sorted(file for file in folder.glob("*") if file.name.lower() in names)
    if len(found) > 1:
        # Someone who corrects runs.csv in Excel often saves runs.xlsx beside it.
        raise EvaluationError(
            f"{folder} holds {listing(file.name for file in found)}, which may differ. "
            "Keep the one that counts, and move or rename the rest."
        )
    return found[0] if found else None


def find_plan(path: Path) -> Path | None:
    """Return the plan in a folder, or beside a runs file or a workbook that lists its cases."""
    if path.is_dir():
        return find_file(path, "plan")
    if path.stem.lower() == "runs" or (is_archive(path) and has_cases_sheet(path)):
        return find_file(path.parent, "plan")
    return None


def read_lone_table(path: Path, options: Options, text: str | None) -> Source:
    """Read a table of runs. Its cases may be in a sheet of it, or beside it if it is named runs."""
    cases_file = find_file(path.parent, "cases") if path.stem.lower() == "runs" else None
    if _is_being_written(path):
        table = _read_finished_lines(path, options)
    else:
        table = read_table(path, REQUIRED, options, text)
    cases, notes = read_other_sheets(table, options)
    if cases_file and cases:
        raise EvaluationError(
            f"{path} has a cases sheet, and {cases_file.name} lies beside it. They may differ: "
            "keep the one that counts, and rename the other."
        )
    if cases_file:
        cases = read_table(cases_file, ["case_id"], options)
    source = as_source(table, cases, options)
    files = tuple(str(file) for file in (path, cases_file) if file)
    return replace(source, path=path, files=files, notes=(*source.notes, *notes))


def _is_being_written(path: Path) -> bool:
    """Say whether this is a folder's runs.jsonl, whose cases and plan show what it still lacks."""
    return path.name == "runs.jsonl" and all(find_file(path.parent, s) for s in ("cases", "plan"))


def _read_finished_lines(path: Path, options: Options) -> Table:
    """A run that was killed may have left half a line, or none at all."""
    content, notes = read_bytes(path), []
    finished, _, last = content.rpartition(b"\n")
    if last.startswith(b'{"'):
        try:
            json.loads(last.decode(errors="replace"))
        except ValueError:
            content = finished
            notes.append(f"{path}: its last line stops part-way, so that slot counts as missing.")
    if text := decode(content).rstrip():
        table = read_table(path, REQUIRED, options, text)
    else:
        empty = read_frame(pd.DataFrame(columns=[*KEY, "task_met"]))
        table = name_table(empty, str(path), REQUIRED, options)
    return replace(table, notes=(*table.notes, *notes))


def account_for_neighbors(
    source: Source, read: list[str], options: Mapping[str, Any], cases_given: bool
) -> Source:
    """Return the source with a note or a warning on each file near it that is not in `read`.

    In a folder that was given as a whole, a file that could change the decision is refused.
    """
    if not source.files:  # A DataFrame.
        return source
    path, used = source.path, {as_path(file).resolve() for file in read}
    folder = path if path.is_dir() else path.parent
    whole = path.is_dir() and not source.log
    settled = {"cases": source.declares_cases or cases_given, "plan": bool(source.settings_name)}
    # More runs can only fill slots that count as missing, if the cases and trials are declared.
    settled["runs"] = settled["cases"] and "trials" in {*source.settings, *options}

    warnings, others = list(source.warnings), []
    for file in sorted(folder.glob("[!.~]*")):
        name = file.name.lower()
        holds_data = set(Path(name).suffixes) & _DATA or name.endswith("cases.txt")
        if not holds_data or not file.is_file() or file.resolve() in used:
            continue
        role = found[1] if (found := _ROLE.search(name)) else ""
        belongs = whole or path.stem.lower() == "runs" or name.startswith(("cases.", "plan."))
        if role and belongs and not settled[role]:
            remedy = "join its rows to the runs" if role == "runs" else f"give it with --{role}"
            problem = f"{file} is not read, and could change the decision. If it counts, {remedy}."
            if whole:
                raise EvaluationError(f"{problem} If not, move it to another folder.")
            warnings.append(problem)
        elif whole and (role or name.endswith(_TABLES)):
            others.append(file.name)
    notes = list(source.notes)
    if others:
        unread = f"{folder}: these files were not read: {listing(others)}."
        (notes if settled["cases"] else warnings).append(unread)
    return replace(source, notes=tuple(notes), warnings=tuple(warnings))
