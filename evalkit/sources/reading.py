"""Read an evaluation from a folder, a table or a tool's log, or from two of them."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from evalkit.audit.sheet_reading import add_audit
from evalkit.files import as_path
from evalkit.results.evaluation import Evaluation
from evalkit.results.plan import Plan
from evalkit.sources.combining import combine
from evalkit.sources.formats import read_source
from evalkit.sources.options import (
    check_inputs,
    check_name,
    check_options,
    check_options_were_used,
    check_path,
)
from evalkit.sources.plan_file import read_plan_file
from evalkit.sources.settings import ROLES, override, settings_of
from evalkit.sources.source import UNNAMED, Options, Source
from evalkit.sources.tables.columns import name_table, read_table
from evalkit.sources.tables.folders import REQUIRED, account_for_neighbors, find_plan
from evalkit.sources.tables.records import read_frame
from evalkit.sources.tables.runs import as_planned_cases, as_source
from evalkit.sources.versions import path_labels, rename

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
    options = check_options(metric, pass_at, pass_label, column, measure)
    given = _given(baseline, candidate, trials=trials, rule=rule, margin=margin, errors=errors)
    data = _read(paths, given, plan, cases, options, audit)
    return data if audit is None else add_audit(data, audit)


def read_in_any_order(
    *paths: str,
    baseline: str | None,
    candidate: str | None,
    trials: int | None,
    plan: str | None,
    cases: str | None,
    **reading: Any,
) -> Evaluation:
    """Read for `evalkit sample`, which need not be told which of two versions is the baseline."""
    given, options = (
        _given(baseline, candidate, trials=trials),
        check_options(measure=None, **reading),
    )
    return _read(paths, given, plan, cases, options, any_order=True)


def _given(baseline: object, candidate: object, **settings: Any) -> dict[str, Any]:
    """Return the arguments of Plan that the caller gave."""
    if settings["trials"] is not None:
        Plan(UNNAMED, trials=settings["trials"])
    roles = {
        "baseline": check_name("baseline", baseline),
        "candidate": check_name("candidate", candidate),
    }
    return {key: value for key, value in (roles | settings).items() if value is not None}


def _read(
    paths: Sequence[object],
    given: dict[str, Any],
    plan: object,
    cases: object,
    options: Options,
    audit: object = None,
    any_order: bool = False,
) -> Evaluation:
    inputs, shown = check_inputs(paths), options.measures
    # The plans come first, since they may name columns: a measure, or a version that has its own.
    plan_files = [find_plan(item) if isinstance(item, Path) else None for item in inputs]
    own_plans = [read_plan_file(file) if file else {} for file in plan_files]
    plan_file, planned = _read_plan(plan)
    in_force = [own | planned for own in own_plans]
    options = replace(
        options, measures=_measures(shown, in_force, given), versions=_versions(in_force, given)
    )

    sources = []
    for place, (item, file, own) in enumerate(zip(inputs, plan_files, own_plans, strict=True)):
        source = _read_input(item, options, "runs" if len(inputs) == 1 else ROLES[place])
        if file:
            source = replace(
                source,
                settings={**source.settings, **own},
                settings_name=str(file),
                files=(*source.files, str(file)),
            )
        if plan is not None:
            name = str(plan_file or "the plan that was given")
            source = replace(override(source, planned, name), settings_name=name)
        sources.append(source)
    declared = None if cases is None else _read_cases(cases, options)
    notes = [
        *(declared.notes if declared else ()),
        *check_options_were_used(sources, declared, options),
    ]

    of_frames = all(isinstance(item, pd.DataFrame) for item in inputs)
    sources = _name_by_order(sources, planned | given if of_frames else planned)
    named = set(ROLES) & {*given, *sources[0].settings}
    if any_order and len(sources) == 1 and not named and len(sources[0].versions) == 2:
        given = given | {"baseline": min(sources[0].versions)}
    data = combine(sources, given, declared, by_order=not set(ROLES) & set(planned))

    files = [
        *data.files,
        *(declared.files if declared else ()),
        *map(str, filter(None, [plan_file])),
    ]
    warnings = [*data.warnings, *(declared.warnings if declared else ())]
    read = {
        as_path(file).resolve() for file in [*files, audit] if isinstance(file, str | os.PathLike)
    }
    for item, file in zip(inputs, plan_files, strict=True):
        if isinstance(item, Path):
            known = {"cases", "trials"} - {*data.inferred} | ({"plan"} if file or plan else set())
            more_notes, more_warnings = account_for_neighbors(item, read, known)
            notes, warnings = notes + more_notes, warnings + more_warnings
    return replace(
        data,
        notes=tuple(dict.fromkeys([*data.notes, *notes])),
        warnings=tuple(dict.fromkeys(warnings)),
        files=tuple(dict.fromkeys(files)),
        measures=shown,
    )


def _read_plan(plan: object) -> tuple[Path | None, dict[str, Any]]:
    """Return the file that `plan` names, if it names one, and its settings."""
    if plan is None or isinstance(plan, Plan):
        return None, settings_of(plan) if plan else {}
    path = check_path(plan, "As the plan, give a Plan or the path of a plan.toml")
    return path, read_plan_file(path)


def _measures(
    shown: Sequence[str], plans: list[dict[str, Any]], given: dict[str, Any]
) -> tuple[str, ...]:
    required = [item.get("measure") for plan in plans for item in plan.get("require", ())]
    if given.get("rule") == "demonstration":
        required = []
    return tuple(dict.fromkeys(filter(None, [*shown, *required])))


def _versions(plans: list[dict[str, Any]], given: dict[str, Any]) -> tuple[str, ...]:
    """Return up to two names of versions: those of the options, then a single input's plan's."""
    layers = [given, plans[0]] if len(plans) == 1 else [given]
    return tuple(dict.fromkeys(layer[role] for layer in layers for role in ROLES if role in layer))[
        :2
    ]


def _read_input(item: Path | pd.DataFrame, options: Options, role: str) -> Source:
    if isinstance(item, Path):
        source = read_source(item, options)
        return replace(source, files=source.files or (source.name,))
    return as_source(name_table(read_frame(item), role, REQUIRED, options), None, options)


def _read_cases(cases: object, options: Options) -> Source:
    if isinstance(cases, pd.DataFrame):
        return as_planned_cases(
            name_table(read_frame(cases), "cases", ["case_id"], options), options
        )
    path = check_path(cases, "As the cases, give a DataFrame or the path of a table")
    return replace(
        as_planned_cases(read_table(path, ["case_id"], options), options), files=(str(path),)
    )


def _name_by_order(sources: list[Source], roles: Mapping[str, Any]) -> list[Source]:
    """Two tables with no version column take the names of the two roles, unless their paths do."""
    labels = path_labels([source.path for source in sources])
    if len(sources) == 1 or any(roles.get(role) in labels for role in ROLES):
        return sources
    return [
        rename(source, {UNNAMED: roles[role]})
        if role in roles and source.versions == (UNNAMED,)
        else source
        for source, role in zip(sources, ROLES, strict=True)
    ]
