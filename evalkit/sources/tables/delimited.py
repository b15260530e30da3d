"""The cells of a CSV file, with commas, semicolons or tabs."""

import csv
import io
import itertools
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from evalkit.errors import EvaluationError
from evalkit.progress import progress
from evalkit.sources.source import KINDS
from evalkit.sources.tables.headers import squash

TOP_ROWS = 100  # the header is looked for in this many rows
_TOP_CHARACTERS = 130_000  # under the csv module's limit on one cell

HeaderScore = Callable[[Sequence[str]], tuple[int, ...]]


def read_delimited(
    text: str, path: Path, score: HeaderScore, repetitive: Sequence[str]
) -> tuple[list[str], pd.DataFrame]:
    """Return the header, and the rows below it, numbered as a spreadsheet would show them.

    The header is the row, under any separator, to which `score` gives the most. The
    `repetitive` columns are read as categories, which is several times faster.
    """
    text = text.replace("\n\ufeff", "\n")  # files joined end to end keep their byte-order marks
    lines = list(io.StringIO(text[:_TOP_CHARACTERS], newline=""))
    tops = {mark: _top_rows(lines, mark) for mark in ",;\t"}
    mark, at = max(
        ((mark, at) for mark, rows in tops.items() for at in range(len(rows))),
        key=lambda choice: (score(tops[choice[0]][choice[1]][0]), -choice[1]),
    )
    header, end = tops[mark][at]
    sample = [cells for cells, _ in tops[mark][at + 1 :] if len(cells) > 1]
    if _has_row_names(header, sample):
        header = ["", *header]
    # In a typed "a, b" the space belongs to the separator. Elsewhere it belongs to the cell.
    padded = any(line.startswith(" ") or f"{mark} " in line for line in lines[end - 1 : end])
    body = text[sum(map(len, lines[:end])) :].encode("utf-8", "replace")
    width = max([len(header), *map(len, sample[:1])])
    few = [i for i, name in enumerate(header) if squash(name) in map(squash, repetitive)]

    table = None
    while table is None:
        try:
            table = _parse(body, mark, width, padded, few, path)
        except pd.errors.ParserError as error:
            widest = _check_quotes(body, mark, padded, path, at + 2)
            if widest <= width:
                raise EvaluationError(
                    f"{path} is not a readable table ({error}). {KINDS}"
                ) from None
            if widest > width + 100:
                raise EvaluationError(
                    f"{path}: a row has {widest:,} cells, and the header has {len(header)}. "
                    "Put double quotes around text that holds the separator."
                ) from None
            width = widest
    table.index = pd.RangeIndex(at + 2, at + 2 + len(table))

    spans_lines = b'"' in body and body.count(b"\n") + (not body.endswith(b"\n")) != len(table)
    if spans_lines and not _quotes_pair_up(body, mark):
        # A cell may span lines, but a stray quote may also have swallowed the rows below it.
        _check_quotes(body, mark, padded, path, at + 2)
    if len(table) and not body.endswith((b"\n", b"\r")):
        last_line = body[max(body.rfind(b"\n"), body.rfind(b"\r")) + 1 :].decode()
        whole_row = not any("\n" in cell or "\r" in cell for cell in table.iloc[-1])
        table.attrs["stops_short"] = whole_row and last_line.count(mark) + 1 < len(header)
    return header, table


def _top_rows(lines: list[str], mark: str) -> list[tuple[list[str], int]]:
    """Return the first rows, each with the number of lines read by its end."""
    reader = csv.reader(lines, delimiter=mark, skipinitialspace=True)
    return [(cells, reader.line_num) for cells in itertools.islice(reader, TOP_ROWS)]


def _has_row_names(header: list[str], sample: list[list[str]]) -> bool:
    """R's write.table numbers each row, and gives that column no place in the header."""
    rows = sample[:-1] or sample  # the sample's last row may be incomplete
    return (
        all(len(cells) == len(header) + 1 and cells[0].isdecimal() for cells in rows)
        and len({cells[0] for cells in rows}) == len(rows)
        and any(cells[-1] for cells in rows)
    )


def _parse(
    body: bytes, mark: str, width: int, padded: bool, few: list[int], path: Path
) -> pd.DataFrame:
    # pandas takes the width from the first row. One spare column makes a surplus cell show.
    first = (mark * width + "\n").encode()
    with progress(None, f"Reading {path.name}", body.count(b"\n")) as bar:
        parts = []
        for part in pd.read_csv(
            io.BytesIO(first + body),
            sep=mark,
            header=None,
            dtype=object,
            chunksize=100_000,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=padded,
        ):
            parts.append(part)
            bar.update(len(part))
    return pd.concat(parts).iloc[1:]


def _quotes_pair_up(body: bytes, mark: str) -> bool:
    """A quick proof that quoting is sound: quotes open and close in turn, at the edges of cells."""
    data = np.frombuffer(b"\n" + body + b"\n", dtype=np.uint8)
    quotes = np.flatnonzero(data == ord('"'))
    outside = np.concatenate([data[quotes[::2] - 1], data[quotes[1::2] + 1]])
    return len(quotes) % 2 == 0 and bool(np.isin(outside, list(f'{mark}"\r\n'.encode())).all())


def _check_quotes(body: bytes, mark: str, padded: bool, path: Path, first_row: int) -> int:
    """Refuse a quote that runs on into later lines by mistake. Return the widest row's cells."""
    lines = io.TextIOWrapper(io.BytesIO(body), encoding="utf-8", newline="")
    reader = csv.reader(lines, delimiter=mark, skipinitialspace=padded, strict=True)
    limit = csv.field_size_limit(2**31 - 1)
    widest = 0
    try:
        for row in itertools.count(first_row):
            start = reader.line_num
            try:
                widest = max(widest, len(next(reader)))
            except StopIteration:
                break
            except csv.Error as error:
                if reader.line_num > start + 1 or "end of data" in str(error):
                    raise EvaluationError(
                        f"{path}, row {row}: a double quote opens here and does not close with "
                        "its cell. If the file was cut off, copy it again. Otherwise close the "
                        'quote, and write a quote inside a cell twice ("").'
                    ) from None
    finally:
        csv.field_size_limit(limit)
    return widest
