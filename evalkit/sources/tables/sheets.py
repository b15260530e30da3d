"""Account for a workbook's other sheets."""

import pandas as pd

from evalkit.checks.headers import squash
from evalkit.errors import EvaluationError
from evalkit.sources.source import Options
from evalkit.sources.tables.columns import Table, name_table
from evalkit.sources.tables.grid import TOP_ROWS, Grid
from evalkit.sources.tables.rows import row_test
from evalkit.words import listing, quoted

_DECIDING = {
    "versionid",
    "trialid",
    "status",
    "error",
    "confirmed",
    "confirmationrequired",
    "group",
}
_SETTINGS = {"trials", "rule", "margin"}


def read_other_sheets(table: Table, options: Options) -> tuple[Table | None, list[str]]:
    """Return the `cases` sheet, if there is one, and a note on the sheets that are not read."""
    cases, unread = None, []
    for sheet in table.other_sheets:
        if squash(sheet.sheet) == "cases":
            name = f"{table.name}, sheet {quoted(sheet.sheet)}"
            cases = name_table(sheet, name, ["case_id"], options)
        else:
            unread.append(sheet)
    for sheet in unread:
        _refuse_if_it_matters(sheet, table, cases)
    note = f"{table.name}: these sheets were not read: {listing(sheet.sheet for sheet in unread)}."
    return cases, [note] if unread else []


def _refuse_if_it_matters(sheet: Grid, table: Table, cases: Table | None) -> None:
    rows = [
        *(sheet.above or {}).values(),
        sheet.header,
        *sheet.cells.to_numpy()[:TOP_ROWS].tolist(),
    ]
    header = list(map(squash, sheet.header))
    where = f"{table.name}: the sheet {quoted(sheet.sheet)}"
    if squash(sheet.sheet) == "plan" and _SETTINGS & {squash(cell) for row in rows for cell in row}:
        raise EvaluationError(
            f"{where} seems to hold the plan, and a plan is not read from a sheet. Write it in "
            "plan.toml and give --plan, and rename the sheet."
        )

    id_names = ["caseid", *(squash(h) for h, ours in table.headers.items() if ours == "case_id")]
    known = {
        case.strip() for each in (table, cases) if each for case in each.rows.get("case_id", [])
    }
    if at := [header.index(name) for name in id_names if name in header]:
        ids = set(sheet.cells[at[0]].str.strip()) - {""}
        matters = bool(_DECIDING & set(header) or ids - known)
    else:
        # With no such header, it may still be more results. Then most of its rows look like ours.
        could_be_row = row_test(table.rows, {name: name for name in table.rows})
        has_id = row_test(pd.DataFrame({"ids": list(known)}), {"case_id": "ids"})
        matters = sum(could_be_row(row) and has_id(row) for row in rows) > len(rows) / 2
    if matters:
        raise EvaluationError(
            f"{where} seems to hold more cases or results, which could change the decision. Name "
            f"it cases if it lists the planned cases, or move its rows to "
            f"{quoted(table.grid.sheet)}. If it is neither, save a copy without it."
        )
