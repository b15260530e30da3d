"""A comparison as HTML: one file for a colleague, or the same view in a notebook.

Only inline styles and translucent colors are used. An untrusted notebook strips anything else,
and they read on a light or a dark page alike. This module picks what to show, worst first, and
report.html.jinja words it.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import pandas as pd

from evalkit import words
from evalkit.report.text import shown_k, worst_grader_errors, worst_slices
from evalkit.results.outcomes import unfinished
from evalkit.words import label, visible

if TYPE_CHECKING:
    from jinja2 import Template

    from evalkit.report.comparison import Comparison

MOST_IN_FILE = 50
MOST_IN_NOTEBOOK = 10
MOST_TRIALS = 3


@dataclass(frozen=True)
class Shortlist:
    """The first `rows` of a list that has `total`."""

    rows: list[Any]
    total: int


@dataclass(frozen=True)
class Axis:
    """Places values between `low` and `high` along a drawn line."""

    low: float
    high: float

    def at(self, value: float) -> str:
        """Return the distance from the left end, as CSS."""
        return self.span(self.low, value)

    def span(self, start: float, end: float) -> str:
        """Return a length along the line, as CSS."""
        # Rounded twice, so that the last bit of a float cannot change a notebook's saved output.
        return f"{round(100 * (end - start) / (self.high - self.low), 6):.1f}%"


def as_page(results: Comparison, memo: str | None = None) -> str:
    """Return a whole HTML document, with every section open so that it prints."""
    return _render(results, page=True, most=MOST_IN_FILE, memo=memo)


def as_fragment(results: Comparison) -> str:
    """Return the view for a notebook, with shorter lists and the long sections folded."""
    return _render(results, page=False, most=MOST_IN_NOTEBOOK)


def _render(results: Comparison, page: bool, most: int, memo: str | None = None) -> str:
    slots, change = results.slots, results.change
    slices = worst_slices(results, most)
    grader_errors, wrong = worst_grader_errors(results, most)
    changes = [] if change is None else [*change.interval, *change.unfinished_range]
    slice_changes = slices["change_interval"].explode() if "change" in slices else []
    return _template().render(
        page=page,
        memo=memo,
        results=results,
        plan=results.plan,
        versions=results.versions.to_dict("index"),
        ks=shown_k(results),
        asks=bool(slots["confirmation_required"].any()),
        rate_axis=Axis(0, 1),
        change_axis=_around_zero([*changes, results.plan.margin or 0]),
        slice_axis=_around_zero(slice_changes),
        slices=Shortlist(
            _records(slices.reset_index()), 0 if slices.empty else _count(results.slices)
        ),
        forbidden=_forbidden(results, most),
        open_slots=_unfinished(results, most),
        worst=_worst_cases(results, most),
        audit_errors=results.audit and _shortlist(results.audit.errors, most),
        grader_errors=Shortlist(_records(grader_errors), wrong),
    )


def _around_zero(changes: Any) -> Axis:
    """Return the narrowest round axis that holds these changes, with 0 in its middle."""
    largest = max(map(abs, changes), default=0)
    reach = next((r for r in (0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.6, 0.8) if largest < 0.97 * r), 1)
    return Axis(-reach, reach)


def _forbidden(results: Comparison, most: int) -> Shortlist:
    slots = results.slots
    return _shortlist(_candidate_first(slots[slots["confirmation_failure"]], results), most)


def _unfinished(results: Comparison, most: int) -> Shortlist:
    return _shortlist(_candidate_first(results.slots[unfinished(results.slots)], results), most)


def _candidate_first(slots: pd.DataFrame, results: Comparison) -> pd.DataFrame:
    baseline = results.plan.baseline
    return slots.sort_values("version_id", key=lambda ids: ids == baseline, kind="stable")


def _worst_cases(results: Comparison, most: int) -> Shortlist:
    """Return the regressions, or a lone version's failing cases, each with a few of its slots."""
    slots, plan = results.slots, results.plan
    if results.cases is None:
        cases = slots.groupby("case_id")["task_pass"].mean().to_frame("baseline")
        bad = cases[cases["baseline"] < 1].sort_values("baseline", kind="stable")
    else:
        bad = results.cases[results.cases["change"] < 0]
        bad = bad.sort_values("change", key=lambda change: change.round(9), kind="stable")
    chosen = slots[slots["case_id"].isin(bad.index[:most])]
    # What shows a loss is a success of the baseline beside a failure of the candidate.
    later = chosen["task_pass"] == (chosen["version_id"] == plan.versions[-1])
    chosen = chosen.iloc[later.to_numpy().argsort(kind="stable")]
    shown = defaultdict(list)
    for slot in _records(chosen.groupby(["case_id", "version_id"]).head(MOST_TRIALS)):
        shown[slot["case_id"], slot["version_id"]].append(slot)
    rows = []
    for case in _records(bad.head(most).reset_index()):
        sides = {
            v: Shortlist(shown[case["case_id"], v], len(plan.trial_ids)) for v in plan.versions
        }
        rows.append(case | {"about": sides[plan.baseline].rows[0], "sides": sides})
    return Shortlist(rows, len(bad))


def _count(table: pd.DataFrame | None) -> int:
    return 0 if table is None else len(table)


def _shortlist(table: pd.DataFrame, most: int) -> Shortlist:
    return Shortlist(_records(table.head(most)), len(table))


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Return the rows as dicts, with None for every kind of missing value."""
    return table.astype(object).where(table.notna(), None).to_dict("records")


def _ends(text: object, most: int) -> tuple[str, int, str]:
    """Return a text's start, how many characters follow unshown, and its end."""
    # A long response often gives its answer last, so the middle is what goes.
    whole = str(text).strip()
    if len(whole) <= most * 1.2:
        return whole, 0, ""
    return whole[: most * 2 // 3], len(whole) - most, whole[most * 2 // 3 - most :]


def _escaped(value: object) -> object:
    """Every value that the template prints passes through here."""
    from markupsafe import Markup, escape

    if isinstance(value, Markup):
        return value
    # Math is not sought across tags, so this holds even where a viewer drops class names.
    return escape(visible(value)).replace("$", Markup("<span>$</span>"))


@cache
def _template() -> Template:
    from jinja2 import Environment, StrictUndefined

    environment = Environment(
        autoescape=True,
        finalize=_escaped,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "counted": words.counted,
        "percent": words.percent,
        "percent_range": words.percent_range,
        "points": words.points,
        "points_range": words.points_range,
        "number": "{:,}".format,
        "id": lambda text: label(text, 80),
        "ends": _ends,
    }
    source = files("evalkit.report").joinpath("page.html.jinja").read_text(encoding="utf-8")
    return environment.from_string(source)
