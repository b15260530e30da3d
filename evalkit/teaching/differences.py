"""Say in a sentence how a learner's result differs from the expected one.

The expected value decides what counts. A Series, a dict or a table is compared by its labels, and
a list or a tuple by position. The learner's container, dtypes and extra columns do not count.
"""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from numbers import Real
from pprint import pformat
from typing import Any

import numpy as np
import pandas as pd


class Facts(dict[str, Any]):
    """What a function did. Each key is a phrase that can open a sentence: "the file's name"."""


def difference(got: Any, wanted: Any, tolerance: float, any_order: bool = False) -> str | None:
    """Return None when they agree. With `any_order`, only the values count, and not their place."""
    table = isinstance(wanted, pd.Series) and isinstance(_reshaped(got, wanted), pd.DataFrame)
    if table and wanted.name in got:
        return f"your result is a whole table. Pick its column `{wanted.name}`"
    if any_order and _is_several(wanted) and _is_several(got := _reshaped(got, wanted)):
        return _unmatched(_values(got), _values(wanted), tolerance)
    return next(_differences(got, wanted, tolerance, "your result"), None)


def _differences(got: Any, wanted: Any, tolerance: float, what: str) -> Iterator[str]:
    got = _reshaped(got, wanted)
    if _kind(got) != _kind(wanted):
        yield f"{what} is {_kind(got)}, and should be {_kind(wanted)}"
    elif isinstance(wanted, Mapping):
        for key, value in wanted.items():
            if isinstance(got, Mapping) and key in got:
                part = key if isinstance(wanted, Facts) else f"`{key}` in {what}"
                yield from _differences(got[key], value, tolerance, part)
            else:
                yield f"{what} has nothing under the name `{key}`"
    elif isinstance(wanted, pd.DataFrame | pd.Series):
        yield from _row_differences(got, wanted, tolerance, what)
    elif _is_several(wanted):
        mine, theirs = _values(got), _values(wanted)
        if len(mine) != len(theirs) or any(
            difference(a, b, tolerance) for a, b in zip(mine, theirs, strict=True)
        ):
            yield f"{what} is {mention(mine)}, and should be {mention(theirs)}"
    elif not _equal(got, wanted, tolerance):
        rounded = isinstance(wanted, float) and any(
            _equal(got, round(wanted, places), 0) for places in range(1, 6)
        )
        advice = ". If you rounded it, leave the rounding out" if rounded else ""
        yield f"{what} is {mention(got)}, and should be {mention(wanted)}{advice}"


def _row_differences(got: Any, wanted: Any, tolerance: float, what: str) -> Iterator[str]:
    """Match rows by their labels, or by position if the learner's rows have none of those."""
    numbered = wanted.index.dtype.kind == "i" and wanted.index.name is None
    names = [f"row {label}" if numbered else mention(label) for label in wanted.index]
    if not isinstance(got, pd.DataFrame | pd.Series):
        got = pd.Series(_values(got), dtype=object)
    mine, theirs = list(got.index), list(wanted.index)
    renumbered = mine == list(range(len(mine))) and set(mine) != set(theirs)
    if renumbered or not set(mine) & set(theirs):
        if len(mine) != len(theirs):
            yield f"the length of {what} is {len(mine)}, and should be {len(theirs)}"
            return
    elif mine != theirs:
        for label, name in zip(theirs, names, strict=True):
            if (count := mine.count(label)) != 1:
                yield f"{what} has {count or 'no'} rows for {name}, and should have one"
                return
        if extra := [label for label in mine if label not in theirs]:
            yield f"{what} has a row for {mention(extra[0])}, which should be left out"
        got = got.iloc[[mine.index(label) for label in theirs]]

    if isinstance(wanted, pd.Series):
        columns = [(what, got, wanted)]
    else:
        yield from (f"{what} has no column `{name}`" for name in wanted if name not in got)
        columns = [(f"`{name}`", got[name], wanted[name]) for name in wanted if name in got]
    for column, my_values, their_values in columns:
        for name, a, b in zip(names, _values(my_values), their_values, strict=True):
            yield from _differences(a, b, tolerance, f"{column} for {name}")


def _unmatched(got: list[Any], wanted: list[Any], tolerance: float) -> str | None:
    for value in wanted:
        matches = (place for place, one in enumerate(got) if not difference(one, value, tolerance))
        if (place := next(matches, None)) is None:
            return f"your result lacks {mention(value)}"
        del got[place]
    return f"your result has one {mention(got[0])} too many" if got else None


def _reshaped(got: Any, wanted: Any) -> Any:
    """Put the learner's result in the expected kind of container, where that loses nothing."""
    if not _is_several(got):
        return got
    if isinstance(wanted, Mapping):
        return got.to_dict() if isinstance(got, pd.Series) else got
    if not _is_several(wanted):
        values = _values(got)
        return values[0] if len(values) == 1 and not isinstance(got, Mapping) else got
    if isinstance(wanted, pd.DataFrame) and isinstance(got, list):
        got = pd.DataFrame(got) if all(isinstance(row, dict) for row in got) else got
    if isinstance(wanted, pd.Series) and isinstance(got, Mapping):
        return pd.Series(got, dtype=object)
    if isinstance(wanted, pd.DataFrame | pd.Series) and isinstance(got, pd.DataFrame):
        if set(key := list(wanted.index.names)) <= set(got.columns):
            got = got.set_index(key)
        if isinstance(wanted, pd.Series) and len(got.columns) == 1:
            return got.iloc[:, 0]
    if not isinstance(wanted, pd.DataFrame | pd.Series) and isinstance(got, pd.DataFrame):
        return _values(got)
    return got


def _is_several(value: Any) -> bool:
    return (
        isinstance(value, Iterable)
        and not isinstance(value, str)
        and getattr(value, "ndim", 1) != 0
    )


def _values(several: Any) -> list[Any]:
    if isinstance(several, pd.DataFrame):
        return list(several.itertuples(index=False, name=None))
    return list(several.values() if isinstance(several, Mapping) else several)


def _kind(value: Any) -> str:
    if isinstance(value, pd.DataFrame):
        return "a table"
    return "several values" if _is_several(value) else "a single value"


def _equal(got: Any, wanted: Any, tolerance: float) -> bool:
    if pd.isna(got) or pd.isna(wanted):
        return bool(pd.isna(got) and pd.isna(wanted))
    if isinstance(got, Real) and isinstance(wanted, Real):
        return math.isclose(got, wanted, abs_tol=tolerance)
    return bool(got == wanted)


def mention(value: Any) -> str:
    """Write a value for use inside a sentence."""
    if not _is_several(value) and pd.isna(value):
        return "blank"
    return f"`{' '.join(written(value).split()):.120}`"


def written(value: Any) -> str:
    """Write a value as Python would, but 0.7 and not np.float64(0.7000000000000001)."""
    with np.printoptions(legacy="1.25"):
        text = pformat(value, width=70, compact=True, sort_dicts=False)
    return re.sub(r"\d+\.\d{7,}", lambda digits: f"{float(digits[0]):.6g}", text)
