"""A sample of results as a spreadsheet for a person to label, with the verdicts left out."""

import io
import re
from typing import Any

import pandas as pd

from evalkit.audit.sheet_reading import CELL_LIMIT, cell_text
from evalkit.checks.tables import KEY

MOST_ROWS = 100_000
WIDTHS = {"input": 55, "target": 28, "response": 55, "label": 10}
ABOUT = """\
Read each response, and type pass or fail in the label column: did it meet the task?
The grader's verdicts are left out, so that they cannot sway you. Try not to look at version_id.
Label from the top down, and do not skip the hard rows. If you stop early, leave the rest blank.
You may sort the rows and add columns. Do not add or delete rows, or edit the other cells.
Then run evalkit compare on the same results, with --audit and the name of this file.
Design: {rows} rows drawn at random with seed {seed}, at most one trial per case and version."""


def as_sheet(sample: pd.DataFrame, seed: int) -> bytes:
    """Return an .xlsx file with one row per sampled slot, and a second sheet of instructions."""
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font
    from openpyxl.worksheet.datavalidation import DataValidation

    # The key comes after the label, out of the way: knowing the version could sway a reader.
    texts = sample.reindex(columns=["input", "target", "response"])
    table = pd.concat([texts.assign(label=None), sample[KEY]], axis="columns")
    table = table.assign(design="random")

    book = Workbook()
    sheet: Any = book.active
    sheet.title, sheet.freeze_panes = "Audit", "A2"
    wrapped = Alignment(wrap_text=True, vertical="top")
    for row, values in enumerate([table.columns, *table.itertuples(index=False)], 1):
        for column, value in enumerate(values, 1):
            cell = sheet.cell(row, column)
            if text := _escaped(cell_text(value)):
                # Set past openpyxl's guess, which makes "=1+1" a formula and "#N/A" an error.
                cell.value, cell.data_type = text, "s"
            cell.number_format, cell.alignment = "@", wrapped
    for header in sheet[1]:
        header.font = Font(bold=True)
        sheet.column_dimensions[header.column_letter].width = WIDTHS.get(header.value, 14)
        if header.value == "label":
            choices = DataValidation(type="list", formula1='"pass,fail"', allow_blank=True)
            choices.add(f"{header.column_letter}2:{header.column_letter}{len(table) + 1}")
            sheet.add_data_validation(choices)

    about = book.create_sheet("About")
    about.column_dimensions["A"].width = 100
    for line in ABOUT.format(rows=f"{len(table):,}", seed=seed).splitlines():
        about.append([line])
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def _escaped(text: str) -> str:
    """Excel reads _x0041_ as the letter A, unless its first underscore is escaped in turn."""
    escaped = re.sub(r"_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", text)
    return escaped if len(escaped) <= CELL_LIMIT else text
