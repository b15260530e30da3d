"""The cells of an Excel workbook."""

import datetime
import io
import re
import warnings
from pathlib import Path
from typing import Any

import pandas as pd

from evalkit.errors import EvaluationError
from evalkit.files import open_archive, read_bytes
from evalkit.progress import progress
from evalkit.sources.source import KINDS
from evalkit.sources.tables.delimited import TOP_ROWS, HeaderScore
from evalkit.words import listing, quoted

_DECIMALS = re.compile(r"0\.(0+)")


def read_workbook(path: Path, score: HeaderScore) -> tuple[list[str], pd.DataFrame]:
    """Return the header and the rows below it, from the one sheet that has the right columns."""
    import openpyxl

    with open_archive(path) as archive:
        if not any(name.startswith("xl/workbook.xml") for name in archive.namelist()):
            raise EvaluationError(
                f"{path} is an archive, but neither an .xlsx workbook nor an Inspect log. "
                f"Unpack it, or save it as .xlsx. {KINDS}"
            )
    content = io.BytesIO(read_bytes(path))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            book = openpyxl.load_workbook(content, read_only=True)
            sheet, at = _choose_sheet(book.worksheets, path, score)
            rows = [
                _texts(row)
                for row in progress(sheet.iter_rows(min_row=at + 1), f"Reading {path.name}")
            ]
            if any(cell.startswith("=") for row in rows for cell in row):
                book = openpyxl.load_workbook(content, read_only=True, data_only=True)
                _fill_in_results(rows, book[sheet.title], at, path)
    except EvaluationError:
        raise
    except Exception as error:  # openpyxl has no error class of its own for a damaged file
        raise EvaluationError(
            f"{path} is a damaged workbook ({quoted(error)}). Open it and save it again."
        ) from None
    header, *rows = rows
    width = max(map(len, [header, *rows]))
    table = pd.DataFrame(
        [row + [""] * (width - len(row)) for row in rows],
        index=pd.RangeIndex(at + 2, at + 2 + len(rows)),
        columns=range(width),
        dtype=object,
    )
    return header + [""] * (width - len(header)), table


def _choose_sheet(sheets: list[Any], path: Path, score: HeaderScore) -> tuple[Any, int]:
    """Return the sheet with the table, and how many rows stand above its header."""
    found = []
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs state a wrong size, which would hide rows
        top = [_texts(row) for row in sheet.iter_rows(max_row=TOP_ROWS)]
        if any(top):
            header = max(top, key=score)
            found.append((score(header), sheet, top.index(header)))
    if not found:
        raise EvaluationError(f"{path} is empty. Save or export it again.")
    complete = [sheet.title for (has_all, *_), sheet, _ in found if has_all]
    if len(complete) > 1:
        raise EvaluationError(
            f"{path}: the sheets {listing(complete)} each hold such a table. "
            "Save the one to read as a file of its own, or give two files, baseline first."
        )
    return max(found, key=lambda choice: choice[0])[1:]


def _fill_in_results(rows: list[list[str]], sheet: Any, at: int, path: Path) -> None:
    """Replace each formula by its saved result. One never calculated stays text, not a blank."""
    sheet.reset_dimensions()
    for row, cells in progress(
        zip(rows, sheet.iter_rows(min_row=at + 1), strict=False), f"Reading {path.name}"
    ):
        for position, cell in enumerate(cells[: len(row)]):
            if cell.value is not None or cell.data_type == "str":
                row[position] = _text(cell)


def _texts(row: Any) -> list[str]:
    cells = [_text(cell) for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _text(cell: Any) -> str:
    """Return what the cell shows, as far as that matters to an id or a label."""
    value = cell.value
    if value is None or isinstance(value, str):
        return value or ""
    if cell.data_type == "f":  # an array formula
        return getattr(value, "text", None) or "="
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if isinstance(value, int | float) and (
        decimals := _DECIMALS.fullmatch(cell.number_format or "")
    ):
        # Version 1.10 is stored as 1.1. A format that only hides digits must not merge ids.
        shown = f"{value:.{len(decimals[1])}f}"
        if float(shown) == value and (value % 1 or len(decimals[1]) < 3):
            return shown
    if isinstance(value, int | float) and value == int(value):
        # The number 7 under the format 000 is the id 007 to the person who typed it.
        zeros = re.fullmatch("0+", cell.number_format or "")
        return str(int(value)).zfill(len(zeros[0]) if zeros else 0)
    return str(value)
