"""Read a table as people save it: CSV, Excel or JSON Lines."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evalkit.errors import EvaluationError
from evalkit.files import is_archive, read_text
from evalkit.sources.source import KINDS
from evalkit.sources.tables.delimited import read_delimited
from evalkit.sources.tables.headers import (
    COLUMNS,
    check_mapping,
    missing_column,
    name_columns,
    squash,
)
from evalkit.sources.tables.records import read_records
from evalkit.sources.tables.workbooks import read_workbook
from evalkit.words import listing, quoted

# What pandas, R and readr call a column of row numbers, after one more trip through a file.
_ROW_NUMBERS = re.compile(r"Unnamed: 0(\.\d+)?|\.\.\.1")
_KEYS = ("version_id", "trial_id", "status")


def read_table(
    path: str | os.PathLike[str],
    required: Sequence[str] = (),
    column: Mapping[str, str] | None = None,
    *,
    text: str | None = None,
    repetitive: Sequence[str] = (),
    of_cases: bool = False,
    mappable: bool = True,
) -> pd.DataFrame:
    """Return one row per row of the file, indexed by the row number that a person sees there.

    Every cell is text, and a blank is "". evalkit's own columns and the `required` ones get their
    usual names however they are spelled ("Case ID"), or through `column`, {ours: theirs}. Titles,
    empty rows, repeated headers and a column of row numbers are left out. `attrs["headers"]` has
    the file's own names, and `attrs["notes"]` says what text was skipped below the header. Pass
    `text` if the file has been read already. Columns named in `repetitive` may come back as
    categories of text, for speed. In a table `of_cases`, an id alone is a whole row.
    `mappable` says whether --column reaches this file.
    """
    path = Path(path)
    known = tuple(dict.fromkeys([*COLUMNS, *required]))
    column = check_mapping(column, known)
    needed = [{squash(name), squash(column.get(name, name))} for name in required]
    familiar = {squash(name) for name in [*known, *column.values()]}

    def score(cells: Sequence[str]) -> tuple[int, ...]:
        """How much a row looks like the header: by our names in it, or else by its width."""
        names = {squash(cell) for cell in cells} - {""}
        present = sum(bool(names & spellings) for spellings in needed)
        ours = len(names & familiar)
        # One familiar word proves little: a cell of the data may well say "input".
        ours = ours if present or ours > 1 else 0
        return bool(ours) and present == len(needed), present, ours, 0 if ours else len(names)

    if text is None and is_archive(path):
        header, cells = read_workbook(path, score)
    else:
        text = text or read_text(path)
        if looks_like_json(text, path):
            ids = [column.get(name, name) for name in ("case_id", "version_id")]
            header, cells = read_records(text, path, ids)
        else:
            few = [column.get(name, name) for name in repetitive]
            header, cells = read_delimited(text, path, score, few)
    del text

    typed = [name.strip().lstrip("\ufeff") for name in header]
    headers = [_header(name, position, cells[position]) for position, name in enumerate(typed)]
    named = name_columns(headers, known, column, str(path))
    for name in required:
        if name not in named:
            if len(named) < 2 and not set(named) & set(known):
                raise EvaluationError(
                    f"{path} is not a table with a {name} column: it begins "
                    f"{quoted(' '.join(typed))}. Separate the columns with commas, semicolons "
                    f"or tabs. {KINDS}"
                )
            raise missing_column(str(path), name, headers, mappable)

    stops_short = cells.attrs.pop("stops_short", False)
    last_row = cells.index[-1] if len(cells) else None
    keyed = not of_cases and any(key in named for key in _KEYS)
    cells, titles = _drop_other_rows(cells, typed, named, keyed)
    if stops_short and last_row in cells.index:
        raise EvaluationError(
            f"{path}, row {last_row}: the file stops before this row's last cell, so it seems "
            "cut off. Copy or export it again, or end the row with a new line if it is whole."
        )
    _check_surplus(cells, len(headers), path)
    table = cells[list(named.values())].set_axis(list(named), axis="columns")
    table.attrs = {"headers": [name for name in headers if name], "notes": []}
    if titles:
        table.attrs["notes"].append(
            f"{path}: text that stands alone in a row was read as a title and skipped: "
            f"{listing((f'row {row}: {title}' for row, title in titles.items()), 3)}."
        )
    return table


def looks_like_json(text: str, path: Path) -> bool:
    """Tell JSON by how it begins. A CSV file may begin with a title such as "[draft]"."""
    if path.suffix.lower() in (".json", ".jsonl", ".ndjson", ".eval"):
        return bool(re.match(r"\s*(?:[\[{]|//|/\*|```)", text))
    return bool(re.match(r'\s*(?:\[\s*)?\{\s*"', text))


def _header(name: str, position: int, cells: pd.Series) -> str:
    """Return a column's name, or "" for one to leave out: row numbers, or nothing at all."""
    if name and not _ROW_NUMBERS.fullmatch(name):
        return name
    if name or position == 0:
        top = [cell.strip() for cell in cells.iloc[:100] if cell.strip()]
        if top and sum(map(str.isdecimal, top)) > len(top) / 2:
            return ""
    return f"column_{position + 1}" if any(cell.strip() for cell in cells.tolist()) else ""


def _drop_other_rows(
    cells: pd.DataFrame, header: list[str], named: dict[str, int], keyed: bool
) -> tuple[pd.DataFrame, dict[int, str]]:
    """Drop empty rows, repeated headers and titles. Return the titles too, by row.

    `keyed` says that a row needs more than its case id.
    """
    if not named:
        return cells.iloc[:0], {}

    # Nearly every row is cleared by two of its cells, so the rest are never looked at.
    positions = sorted(set(named.values()), key=lambda at: cells[at].dtype != "category")
    sparse, filled = np.arange(len(cells)), np.zeros(len(cells), dtype=np.int8)
    repeats, enough = sparse, min(2, len(positions))
    for position in positions:
        values = cells[position].array
        repeats = repeats[values[repeats] == header[position]]
        filled += _begin_with_text(values[sparse])
        sparse, filled = sparse[filled < enough], filled[filled < enough]

    drop, lone = set(repeats.tolist()), {}
    whole = cells.iloc[sparse, min(positions) :].to_numpy()  # without any row numbers
    for at, row in zip(sparse.tolist(), whole, strict=True):
        texts = [cell.strip() for cell in row if cell.strip()]
        if not texts:
            drop.add(at)
        elif len(texts) == 1:
            lone[at] = texts[0]

    # A lone cell may also be a case with nothing else filled in, and dropping that would raise
    # a score. So a title must stand apart and be unable to be a row, or read unlike any id.
    ids = cells[named.get("case_id", min(positions))].to_numpy()
    plain_ids = (
        bool(lone)
        and len(lone) + len(drop) < len(cells)
        and not any(" " in ids[at].strip() for at in range(len(ids)) if at not in lone)
    )
    titles = {}
    for at, title in lone.items():
        apart = at - 1 in drop or at + 1 in drop
        worded = " " in title and plain_ids
        rule = len(title) > 2 and not any(map(str.isalnum, title))  # such as ----- or ```
        if rule or (keyed and (apart or worded)) or (apart and worded):
            drop.add(at)
            titles[int(cells.index[at])] = title
    if not drop:
        return cells, titles
    keep = np.ones(len(cells), dtype=bool)
    keep[list(drop)] = False
    return cells[keep], titles


def _begin_with_text(values: Any) -> np.ndarray:
    """Say for each cell whether it begins with something other than a space."""
    if isinstance(values, pd.Categorical):
        return _begin_with_text(values.categories)[values.codes]
    return np.asarray(values, dtype=object) >= "!"


def _check_surplus(cells: pd.DataFrame, width: int, path: Path) -> None:
    """Refuse text to the right of the last header: the row's cells have probably shifted."""
    for position in cells.columns[width:]:
        values = cells[position]
        for row, value in values[values != ""].items():
            if value.strip():
                raise EvaluationError(
                    f"{path}, row {row}: {quoted(value)} is in column {position + 1}, and the "
                    f"header names only {width}. Put double quotes around text that holds the "
                    "separator, or give that column a name."
                )
