"""Read an evaluation from a folder, a table or a tool's log, or from two of them."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from evalkit.audit.sheet_reading import add_audit
from evalkit.results.evaluation import Evaluation
from evalkit.results.plan import Plan
from evalkit.sources.combining import combine
from evalkit.sources.formats import read_source
from evalkit.sources.options import (
    check_inputs,
    check_options,
    check_options_were_used,
    check_path,
    check_settings,
)
from evalkit.sources.plan_file import read_plan_file
from evalkit.sources.settings import ROLES, override, settings_of
from evalkit.sources.source import Options, Source
from evalkit.sources.tables.columns import name_table, read_table
from evalkit.sources.tables.folders import REQUIRED, account_for_neighbors, find_plan
from evalkit.sources.tables.records import read_frame
from evalkit.sources.tables.runs import as_planned_cases, as_source
from evalkit.sources.versions import NoBaselineError, name_by_order

AnyPath = str | os.PathLike[str]


def read_evaluation(
    *paths: AnyPath | pd.DataFrame,
    baseline: str | None = None,
    candidate: str | None = None,
    trials: int | Sequence[int] | None = None,
    rule: str | None = None,
    margin: float | None = None,
    errors: str | None = None,
    plan: AnyPath | Plan | None = None,
    cases: AnyPath | pd.DataFrame | None = None,
    metric: str | None = None,
    pass_at: float | None = None,
    pass_label: str | Sequence[str] | None = None,
    column: Mapping[str, str] | None = None,
    measure: str | Sequence[str] | None = None,
    audit: AnyPath | None = None,
) -> Evaluation:
    """Return the cases, the saved runs and the plan, checked against one another.

    Give nothing for the eight-case example; or a folder with runs.csv; or one table, DataFrame or
    log; or two of those, baseline first. `plan` and `cases` declare what was meant to run.
    `baseline`, `candidate`, `trials`, `rule`, `margin` and `errors` override a plan, with a
    warning. In a log, `metric` chooses the scorer or filter. A score succeeds when it reaches
    `pass_at`, and a label in words when it is a `pass_label`. `column` maps our column names to
    yours: {"case_id": "question"}. `measure` names amounts to show, such as cost. `audit` is a
    labeled sheet from `evalkit sample`. Bad input raises EvaluationError.
    """
    inputs, asked = check_inputs(paths), check_options(metric, pass_at, pass_label, column, measure)
    given = check_settings(baseline, candidate, trials, rule=rule, margin=margin, errors=errors)

    # The plans come first, since they may name columns: a measure, or a version that has its own.
    own_plans = [_read_plan(find_plan(item) if isinstance(item, Path) else None) for item in inputs]
    planned = _read_plan(plan)
    options = _with_named_columns(
        asked, [own.settings | planned.settings for own in own_plans], given
    )
    names = ROLES if len(inputs) == 2 else ["runs"]  # for a DataFrame, which has no path
    sources = [
        _with_plans(_read_input(item, name, options), own, planned)
        for item, name, own in zip(inputs, names, own_plans, strict=True)
    ]
    declared = None if cases is None else _read_cases(cases, options)
    notes = check_options_were_used(sources, declared, options)

    read = [file for source in filter(None, [*sources, declared]) for file in source.files]
    read += [str(audit)] if audit else []
    sources = [account_for_neighbors(source, read, given, bool(declared)) for source in sources]
    of_frames = all(isinstance(item, pd.DataFrame) for item in inputs)
    sources = name_by_order(sources, planned.settings | given if of_frames else planned.settings)
    data = combine(sources, given, declared, by_order=not set(ROLES) & set(planned.settings))
    data = replace(data, notes=(*data.notes, *notes), measures=asked.measures)
    return data if audit is None else add_audit(data, audit)


def read_in_any_order(*paths: str, **options: Any) -> Evaluation:
    """Read for `evalkit sample`, which need not be told which of two versions is the baseline."""
    try:
        return read_evaluation(*paths, **options)
    except NoBaselineError as error:
        options["baseline"] = min(error.versions)
        return read_evaluation(*paths, **options)


class _Planned(NamedTuple):
    settings: dict[str, Any]
    name: str = ""  # empty where there is no plan
    files: tuple[str, ...] = ()


def _read_plan(plan: object) -> _Planned:
    if plan is None:
        return _Planned({})
    if isinstance(plan, Plan):
        return _Planned(settings_of(plan), "the plan that was given")
    path = check_path(plan, "As the plan, give a Plan or the path of a plan.toml")
    return _Planned(read_plan_file(path), str(path), (str(path),))


def _with_plans(source: Source, own: _Planned, given: _Planned) -> Source:
    """Return the source under the plan that lies beside it, and then under the one given."""
    source = replace(source, settings={**source.settings, **own.settings}, settings_name=own.name)
    source = override(source, given.settings, given.name)
    files = (*source.files, *own.files, *given.files)
    return replace(source, settings_name=given.name or own.name, files=files)


def _with_named_columns(
    options: Options, plans: list[dict[str, Any]], given: dict[str, Any]
) -> Options:
    """Return the options with the measures that the plans require, and the versions' names."""
    required = [
        requirement["measure"]
        for plan in plans
        for requirement in plan.get("require", ())
        if "measure" in requirement and (plan | given).get("rule") != "demonstration"
    ]
    layers = [given, *plans] if len(plans) == 1 else [given]
    named = dict.fromkeys(layer[role] for layer in layers for role in ROLES if role in layer)
    measures = dict.fromkeys([*options.measures, *required])
    return replace(options, measures=tuple(measures), versions=tuple(named)[:2])


def _read_input(item: Path | pd.DataFrame, name: str, options: Options) -> Source:
    if isinstance(item, pd.DataFrame):
        return as_source(name_table(read_frame(item), name, REQUIRED, options), None, options)
    source = read_source(item, options)
    return replace(source, files=source.files or (source.name,))


def _read_cases(cases: object, options: Options) -> Source:
    if isinstance(cases, pd.DataFrame):
        table = name_table(read_frame(cases), "cases", ["case_id"], options)
        return as_planned_cases(table, options)
    path = check_path(cases, "As the cases, give a DataFrame or the path of a table")
    table = read_table(path, ["case_id"], options)
    return replace(as_planned_cases(table, options), files=(str(path),))
