"""The cells of a table as a format gives them, before any column or row has a meaning."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

TOP_ROWS = 100  # the header is looked for in this many rows
MOST_COLUMNS = 1000

# How much a row looks like the header. Its first item says whether it has every needed column.
HeaderScore = Callable[[Sequence[str]], tuple[int, ...]]


@dataclass(frozen=True, eq=False)
class Grid:
    """`cells` holds text. Its columns are positions, and its index the rows that a person sees."""

    header: Sequence[str]
    cells: pd.DataFrame
    above: Mapping[int, Sequence[str]] | None = None  # None in a format that has no titles
    sheet: str = ""
    separator: str = ""
    # In delimited text, the lines of each row that has more than one.
    spanning: Mapping[int, Sequence[str]] = field(default_factory=dict)
    stops_short: bool = False  # whether the text ends before its last row's last cell
    # Refusals that must wait: a row's, for a better one, and a column's, to see if it is used.
    row_faults: Mapping[int, str] = field(default_factory=dict)
    column_faults: Mapping[int, str] = field(default_factory=dict)


def find_header(rows: Sequence[Sequence[str]], score: HeaderScore) -> int:
    """Return the place of the first row with every needed column, or else of the likeliest."""
    scores = [score(row) for row in rows[:TOP_ROWS]]
    return next((at for at, (whole, *_) in enumerate(scores) if whole), scores.index(max(scores)))
