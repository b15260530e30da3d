"""A comparison as terminal text, decision first, within 80 columns."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any
from unicodedata import east_asian_width

import numpy as np
import pandas as pd

from evalkit import words
from evalkit.results.plan import Plan
from evalkit.words import counted, percent, percent_range, points, points_range

if TYPE_CHECKING:
    from evalkit.report.comparison import Comparison

WIDTH = 80
MOST_ROWS = 10
MOST_K = 5


def for_terminal(results: Comparison) -> str:
    """Return the sections that apply, with a blank line between them."""
    sections = [_decision, _coverage, _scores, _audit, _slices, _grader, _changed_cases, _notes]
    return "\n\n".join("\n".join(lines) for part in sections if (lines := part(results)))


def sample_summary(sample: pd.DataFrame, plan: Plan, size: int, name: str) -> str:
    """Say what `evalkit sample` wrote, and what to do with it."""
    shares = (f"{(sample['version_id'] == v).sum():,} of {label(v)}" for v in plan.versions)
    said = [f"Wrote {counted(len(sample), 'row')} to {name}: {' and '.join(shares)}."]
    if len(sample) < size:
        said.append(
            f"That is fewer than {size:,}, since the draw takes one trial per case and version, "
            "and leaves out unfinished ones."
        )
    if "response" not in sample:
        said.append(
            "The results have no response column. Look each result up by its key, or draw again "
            "with --column response=NAME."
        )
    said.append(
        "Type pass or fail in the label column, save the file, and give it to evalkit compare "
        "with --audit."
    )
    return "\n".join(line for sentence in said for line in wrap(sentence, ""))


def wrap(text: str, first: str = "  ") -> list[str]:
    """Wrap one paragraph, with later lines indented under the first."""
    text, indent = words.visible(text), " " * len(first)
    tries = (
        textwrap.wrap(text, width, initial_indent=first, subsequent_indent=indent)
        for width in range(WIDTH, 0, -4)
    )
    return next(lines for lines in tries if all(columns(line) <= WIDTH for line in lines))


def label(text: object, width: int = 28) -> str:
    """Fit an id into this many columns."""
    tries = (words.label(text, length) for length in range(width, 0, -1))
    return next(line for line in tries if columns(line) <= width)


def columns(text: str) -> int:
    """Count a terminal's columns: a Chinese character or an emoji takes two."""
    return len(text) + sum(east_asian_width(character) in "WF" for character in text)


def table(rows: list[list[str]], left: int = 1) -> list[str]:
    """Line up cells in columns. The first `left` columns hold words, and the rest numbers."""
    widths = [max(map(columns, column)) for column in zip(*rows, strict=True)]
    aligns = "<" * left + ">" * (len(widths) - left)
    return [
        "".join(
            f"  {cell:{align}{width - columns(cell) + len(cell)}}"
            for cell, align, width in zip(row, aligns, widths, strict=True)
        ).rstrip()
        for row in rows
    ]


def shown_k(results: Comparison) -> list[int]:
    """Return the k for which pass^k is shown: the first few after 1, and the last."""
    trials = len(results.plan.trial_ids)
    return sorted({*range(2, min(trials, MOST_K)), trials} - {1})


def worst_slices(results: Comparison, most: int) -> pd.DataFrame:
    """Return the slices that lost most or, for a lone version, scored least."""
    slices = results.slices
    # With one slice, or a slice for each case, the other sections have said it all.
    if slices is None or len(slices) in (1, results.case_count):
        return pd.DataFrame()
    return slices.nsmallest(most, "baseline" if results.change is None else "change")


def worst_grader_errors(results: Comparison, most: int) -> tuple[pd.DataFrame, int]:
    """Return the worst errors (passed confirmation failures, then false passes) and the total."""
    if results.grader is None:
        return pd.DataFrame(), 0
    passed, good = (results.grader[name].to_numpy(bool) for name in ("judge_pass", "behavior_pass"))
    wrong = np.flatnonzero(passed != good)
    # Only row numbers are sorted: copying every wrong row is slow at a million slots.
    order = np.lexsort((good[wrong], ~results.grader["confirmation_failure"].to_numpy()[wrong]))
    return results.grader.iloc[wrong[order[:most]]], len(wrong)


def _decision(results: Comparison) -> list[str]:
    plan, decision = results.plan, results.decision
    size = f"{counted(results.case_count, 'case')}, {counted(len(plan.trial_ids), 'trial')} each"
    if decision is None:
        return wrap(f"One version, {plan.baseline}, so there is no decision: {size}.", "")
    reasons = [line for reason in decision.reasons for line in wrap(reason.message, "  - ")]
    setting = f"Baseline {plan.baseline}, candidate {plan.candidate}; {size}; {plan.rule} rule."
    if results.audit:
        setting += " The decision rests on the grader's verdicts, not on the corrected rates."
        reasons += wrap(results.audit.warning or "", "  ! ")
    return [f"Decision: {decision.headline}", *reasons, *wrap(setting)]


def _by_version(results: Comparison, title: str, rows: Mapping[str, Iterable[str]]) -> list[str]:
    header = ["", *(label(version, 22) for version in results.versions.index)]
    return [title, *table([header, *([name, *cells] for name, cells in rows.items())])]


def _coverage(results: Comparison) -> list[str]:
    names = {
        "planned": "Planned slots",
        "completed": "Completed",
        "ungraded": "  of which ungraded",
        "errors": "Errors",
        "missing": "Missing",
    }
    rows = {name: results.versions[column].map("{:,}".format) for column, name in names.items()}
    return _by_version(results, "Coverage", rows)


def _scores(results: Comparison) -> list[str]:
    scores = results.versions
    rows = {
        "Task successes": scores["task_successes"].map("{:,}".format),
        "Task rate": scores["task_rate"].map(percent),
    }
    if "group_rate" in scores:
        rows["  groups weighed equally"] = scores["group_rate"].map(percent)
    rows["  95% interval"] = scores["interval"].map(percent_range)
    for k in shown_k(results):
        rows[f"All of {k:,} trials pass"] = scores["pass_all_k"].str[k - 1].map(percent)
    if results.slots["confirmation_required"].any():
        rows["Full behavior"] = scores["behavior_successes"].map("{:,}".format)
        rows["Confirmation failures"] = scores["confirmation_failures"].map("{:,}".format)
        rows["Confirmation unknown"] = scores["confirmation_unknown"].map("{:,}".format)
    lines = _by_version(results, "Scores (every rate divides by planned slots)", rows)

    if change := results.change:
        interval = points_range(change.interval)
        lines += ["", *wrap(f"Change: {points(change.estimate)} points (95% interval {interval}).")]
        if len(set(change.unfinished_range)) > 1:
            reach = points_range(change.unfinished_range)
            lines += wrap(f"Had the unfinished slots gone either way: {reach} points.")
    return lines


def _audit(results: Comparison) -> list[str]:
    if (audit := results.audit) is None:
        return []
    shown: dict[str, tuple[str, Callable[[Any], str]]] = {
        "Labeled": ("audited", "{:,}".format),
        "Left unlabeled": ("unlabeled", "{:,}".format),
        "False passes": ("false_passes", "{:,}".format),
        "False fails": ("false_fails", "{:,}".format),
        "Task rate, as graded": ("grader_rate", percent),
        "Corrected rate": ("corrected_rate", percent),
        "  95% interval": ("interval", percent_range),
    }
    rows = {
        name: ["no labels" if v[key] is None else write(v[key]) for v in audit.versions.values()]
        for name, (key, write) in shown.items()
    }
    title = "Audit of the grader (unfinished slots stay failures)"
    errors = _error_rows(audit.errors, len(audit.errors))
    return [*_by_version(results, title, rows), *(["", *errors] if errors else [])]


def _slices(results: Comparison) -> list[str]:
    if results.slices is None or (worst := worst_slices(results, MOST_ROWS)).empty:
        return []
    if results.change is None:
        rows = [["Slice", "Cases", "Task rate", "95% interval"]] + [
            [
                label(s.Index),
                f"{s.cases:,}",
                percent(s.baseline),
                percent_range(s.baseline_interval),
            ]
            for s in worst.itertuples()
        ]
    else:
        rows = [["Slice", "Cases", "Baseline", "Candidate", "Change", "95% interval"]] + [
            [
                label(s.Index, 20),
                f"{s.cases:,}",
                percent(s.baseline),
                percent(s.candidate),
                points(s.change),
                points_range(s.change_interval),
            ]
            for s in worst.itertuples()
        ]
    return ["Slices, worst first", *table(rows), *_more(len(results.slices))]


def _grader(results: Comparison) -> list[str]:
    if (counts := results.grader_counts()) is None:
        return []
    summary = (
        f"{counts['audited']:,} audited: "
        f"{counted(counts['false_passes'], 'false pass', 'false passes')}, "
        f"{counted(counts['false_fails'], 'false fail')}."
    )
    return ["Grader errors", *wrap(summary), *_error_rows(*worst_grader_errors(results, MOST_ROWS))]


def _error_rows(errors: pd.DataFrame, total: int) -> list[str]:
    rows = [
        [
            e.grader_error.replace("_", " "),
            label(e.case_id, 24),
            label(e.version_id, 13),
            f"trial {e.trial_id}",
        ]
        for e in errors.head(MOST_ROWS).itertuples()
    ]
    return [*(table(rows, 4) if rows else []), *_more(total)]


def _changed_cases(results: Comparison) -> list[str]:
    if results.cases is None or (change := results.change) is None:
        return []
    changed = results.cases[results.cases["change"] != 0]
    lines = ["Changed cases, worst first"]
    lines += wrap(f"{change.worse:,} worse, {change.improved:,} improved, {change.tied:,} tied.")
    if not changed.empty:
        rows = [
            [label(c.Index, 44), percent(c.baseline), percent(c.candidate), points(c.change)]
            for c in changed.nsmallest(MOST_ROWS, "change").itertuples()
        ]
        lines += table([["Case", "Baseline", "Candidate", "Change"], *rows])
    return lines + _more(len(changed))


def _notes(results: Comparison) -> list[str]:
    lines = [line for note in results.notes for line in wrap(note, "  - ")]
    return ["Notes", *lines] if lines else []


def _more(rows: int) -> list[str]:
    return [f"  and {rows - MOST_ROWS:,} more"] if rows > MOST_ROWS else []
