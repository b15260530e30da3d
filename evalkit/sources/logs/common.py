"""What the importers share: choosing a score, turning it into task_met, and building tables."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from evalkit.checks.tables import check_runs
from evalkit.errors import EvaluationError
from evalkit.sources.source import Headline, Log, Options, Source
from evalkit.sources.tables.records import cell_text
from evalkit.words import counted, listing, quoted

_SLICE_FIELDS = ("slice", "category", "subject", "topic")
_WORDS = {
    **{"c": 1.0, "p": 0.5, "i": 0.0, "n": 0.0},  # correct, partial, incorrect, no answer
    **dict.fromkeys(["true", "yes", "pass", "correct"], 1.0),
    **dict.fromkeys(["false", "no", "fail", "incorrect"], 0.0),
}


@dataclass(slots=True)
class Result:
    """One saved result in a log. `row` is its place there, from 1, and `score` is as logged."""

    row: int
    case: str
    version: str
    trial: Any
    score: Any
    response: str
    error: str | None = None


@dataclass(slots=True)
class Case:
    """What a log says about a case. `fields` is its metadata, where a slice may be found."""

    input: str = ""
    target: str = ""
    fields: Mapping[str, Any] = field(default_factory=dict)


def choose_metric(
    choices: Mapping[str, Sequence[str]], metric: str | None, name: str, kind: str
) -> str | None:
    """Pick one of a log's scores. `choices` gives each one's full name, and its shorter names."""
    if metric in choices or not choices:
        return metric if choices else None
    matching = [full for full, short in choices.items() if metric is None or metric in short]
    if len(matching) == 1:
        return matching[0]
    if not matching:
        raise EvaluationError(
            f"{name} has no score named {quoted(metric)}. "
            f"Give --metric one of {listing(choices, 30)}."
        )
    raise EvaluationError(
        f"{name} has several {kind}: {listing(matching, 30)}. Choose one with --metric NAME."
    )


def read_score(value: Any) -> float:
    """Return a logged score as a number, or NaN where it is not one."""
    if isinstance(value, str) and value.strip().lower() in _WORDS:
        return _WORDS[value.strip().lower()]
    try:
        return float(value)
    except OverflowError:
        return math.inf
    except (TypeError, ValueError):
        return math.nan


def grade(
    results: list[Result], pass_at: float | None, name: str
) -> tuple[list[bool | None], list[str], list[str]]:
    """Return each result's task_met, the notes, and the reasons why a tool's score may differ."""
    bar = 1.0 if pass_at is None else pass_at
    labels: list[bool | None] = []
    partial, odd, unscored, graded_above = 0, [], 0, False
    for result in results:
        # An error earns nothing, even where the tool went on to score it.
        score = math.nan if result.error is not None else read_score(result.score)
        if math.isinf(score) or (pass_at is None and (score < 0 or score > 1)):
            where = f"{name}, case {quoted(result.case)}, trial {result.trial}: the score is"
            if math.isinf(score):
                raise EvaluationError(f"{where} infinite. Fix the scorer, and score the run again.")
            raise EvaluationError(
                f"{where} {score:g}, outside 0 to 1. Say what score is a success, with --pass-at X."
            )
        # 0.7 + 0.1 + 0.1 + 0.1 falls a hair short of 1 in floating point.
        met = score >= bar or math.isclose(score, bar, rel_tol=1e-9)
        labels.append(None if math.isnan(score) else met)
        partial += not met and score > 0
        graded_above |= met and not math.isclose(score, 1)
        if math.isnan(score) and result.error is None:
            unscored += 1
            if cell_text(result.score).lower() not in ("", "nan"):
                odd.append(cell_text(result.score))

    notes, reasons = [], []
    if partial:
        notes.append(
            f"{name}: {counted(partial, 'partial score')} did not reach {bar:g} and earned no "
            "success. --pass-at X sets the score that does."
        )
    if pass_at is not None and (partial or graded_above):
        reasons.append(f"it averages the scores, while a slot succeeds at {bar:g} or more")
    elif partial:
        reasons.append(f"it gives partial credit to {counted(partial, 'result')}")
    if unscored:
        example = f" (such as {quoted(odd[0])})" if odd else ""
        notes.append(
            f"{name}: no usable score{example} for {counted(unscored, 'completed result')}. "
            "Such a result is ungraded: neither a pass nor a fail."
        )
    return labels, notes, reasons


def build_source(
    path: Path,
    tool: str,
    cases: dict[str, Case],
    results: list[Result],
    labels: list[bool | None],
    options: Options,
    **details: Any,
) -> Source:
    """Return the log as the tables that a folder would hold. `details` fill Source and Log."""
    runs = pd.DataFrame(
        {
            "case_id": pd.array([result.case for result in results], dtype="str"),
            "version_id": pd.array([result.version for result in results], dtype="str"),
            "trial_id": pd.array([cell_text(result.trial) for result in results], dtype="str"),
            "status": ["completed" if result.error is None else "error" for result in results],
            "task_met": pd.array(labels, dtype="boolean"),
            "response": pd.array([result.response or None for result in results], dtype="str"),
            "error": pd.array([result.error for result in results], dtype="str"),
        },
        index=[result.row for result in results],
    )
    columns = {
        "case_id": list(cases),
        "input": [case.input or None for case in cases.values()],
        "target": [case.target or None for case in cases.values()],
    }
    mapped = set()
    for ours, usual in (("slice", _SLICE_FIELDS), ("group", ())):
        for theirs in [options.column[ours]] if ours in options.column else usual:
            cells = [cell_text(case.fields.get(theirs)).strip() or None for case in cases.values()]
            if any(cells):
                columns[ours] = cells
                mapped |= {ours} & set(options.column)
                break
    table = pd.DataFrame(columns, dtype="str")
    of_log = {name: details.pop(name) for name in Log.__match_args__ if name in details}
    return Source(
        path,
        str(path),
        check_runs(runs, str(path)),
        table,
        versions=tuple(details.pop("versions")),
        notes=tuple(details.pop("notes")),
        headers=tuple(dict.fromkeys(name for case in cases.values() for name in case.fields)),
        mapped=frozenset(mapped),
        log=Log(tool, **of_log),
        **details,
    )


def with_headlines(source: Source, headlines: Mapping[str, Headline]) -> Source:
    """Return the log with the tool's own score for each version."""
    return replace(source, log=source.log and replace(source.log, headlines=headlines))


def message_text(content: Any) -> str:
    """Return the text of a chat message's content: a string, or a list of typed parts."""
    if not isinstance(content, list):
        return cell_text(content)
    parts = [part if isinstance(part, dict) else {"text": part} for part in content]
    return "\n".join(
        cell_text(part["text"]) if "text" in part else f"[{cell_text(part.get('type'))}]"
        for part in parts
        if part.get("type") != "reasoning"
    )
