"""Join one or two sources and the options into an Evaluation with one plan."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import pandas as pd

from evalkit.checks.plan import check_size
from evalkit.checks.slots import check_within_plan
from evalkit.errors import EvaluationError
from evalkit.results.evaluation import Evaluation
from evalkit.results.plan import Plan
from evalkit.sources.logs.headlines import explain_headlines
from evalkit.sources.source import UNNAMED, Log, Source
from evalkit.sources.tables.headers import missing_column
from evalkit.sources.versions import choose_versions, name_versions, rename
from evalkit.words import counted, listing, quoted, without_shared_opening


def combine(sources: list[Source], options: dict[str, Any]) -> Evaluation:
    """`options` holds the arguments of Plan that the caller gave. They override plan.toml."""
    notes = [note for source in sources for note in source.notes]
    for source in sources:
        _check_settings(source, options)
    if len(sources) == 1 and sources[0].versions == (UNNAMED,):
        sources = [_name_lone_version(sources[0], options)]
    sources = name_versions(sources)
    baseline, candidate = choose_versions(
        sources, options.get("baseline"), options.get("candidate")
    )
    versions = [baseline] if candidate is None else [baseline, candidate]
    if len(sources) == 2:
        notes += _reversed_roles(sources, baseline, candidate)
    sources = _keep_versions(sources, versions, notes)

    cases = _join_cases(sources, notes)
    if len(sources) == 2:
        sources = _start_trials_together(sources, options, notes)
    trials, declared = _choose_trials(sources, options.get("trials"), len(cases), versions, notes)
    if isinstance(trials, range) and trials.start == 1:
        trials = len(trials)  # a count need not be expanded
    plan = Plan(baseline, candidate, trials, **_choose_rule(sources, options))
    for source in sources:
        check_within_plan(source.cases, source.runs, plan, source.name)

    runs = pd.concat([source.runs for source in sources], ignore_index=True)
    inferred = () if all(source.declares_cases for source in sources) else ("cases",)
    notes += explain_headlines(sources, len(cases) * len(plan.trial_ids))
    return Evaluation(
        cases, runs, plan, inferred + (() if declared else ("trials",)), tuple(dict.fromkeys(notes))
    )


def _check_settings(source: Source, options: dict[str, Any]) -> None:
    """Have Plan check a file's own settings, so that a refusal can name that file."""
    rule = _rule_settings(source.settings, options)
    try:
        Plan(
            source.settings.get("baseline", UNNAMED),
            source.settings.get("candidate"),
            source.settings.get("trials", 1),
            **({} if {"rule", "margin"} & set(options) else rule),
        )
    except EvaluationError as error:
        raise EvaluationError(f"{source.settings_name or source.name}: {error}") from None


def _rule_settings(settings: Mapping[str, Any], options: dict[str, Any]) -> dict[str, Any]:
    chosen = {key: settings[key] for key in ("rule", "margin") if key in settings}
    if options.get("rule") == "demonstration":
        chosen.pop("margin", None)  # it belonged to the rule that the option replaces
    return chosen | {key: options[key] for key in ("rule", "margin") if key in options}


def _choose_rule(sources: list[Source], options: dict[str, Any]) -> dict[str, Any]:
    chosen: dict[str, Any] = {}
    for source in sources:
        for key, value in _rule_settings(source.settings, options).items():
            if key not in options and chosen.get(key, value) != value:
                raise EvaluationError(
                    f"{sources[0].settings_name} and {source.settings_name} differ on {key}: "
                    f"{chosen[key]} and {value}. Make them agree, or choose with --{key}."
                )
            chosen[key] = value
    return chosen


def _name_lone_version(source: Source, options: dict[str, Any]) -> Source:
    """A file with no version column is one version. It takes the name given, if there is one."""
    given = {**source.settings, **options}
    names = [given[role] for role in ("baseline", "candidate") if role in given]
    if len(names) == 2 and source.log is None:
        raise missing_column(source.name, "version_id", source.runs.columns.drop("version_id"))
    return rename(source, {UNNAMED: names[0]}) if names else source


def _reversed_roles(sources: list[Source], baseline: str, candidate: str | None) -> list[str]:
    """Two paths set the roles by their order, which a plan in either may contradict."""
    return [
        f"{source.settings_name} gives the versions the opposite roles. Here the baseline is "
        f"{quoted(baseline)}: to change that, swap the paths or use --baseline."
        for source in sources
        if [source.settings.get(role) for role in ("candidate", "baseline")]
        == [baseline, candidate]
    ]


def _keep_versions(sources: list[Source], versions: list[str], notes: list[str]) -> list[Source]:
    """Drop the rows of other versions, and say so. The baseline's source comes first."""
    found = [version for source in sources for version in source.versions]
    if rest := [version for version in found if version not in versions]:
        rows = sum(int(source.runs["version_id"].isin(rest).sum()) for source in sources)
        sources = [_only(source, versions) for source in sources]
        notes.append(
            f"Only {listing(versions)} are compared. Left out: {listing(rest)} "
            f"({counted(rows, 'row')})."
        )
    used = [source for source in sources if set(source.versions) & set(versions)] or sources
    return sorted(used, key=lambda source: versions[0] not in source.versions)


def _only(source: Source, versions: list[str]) -> Source:
    runs, cases = source.runs[source.runs["version_id"].isin(versions)], source.cases
    if not source.declares_cases:
        cases = cases[cases["case_id"].isin(runs["case_id"])]
    return replace(source, runs=runs, cases=cases)


def _join_cases(sources: list[Source], notes: list[str]) -> pd.DataFrame:
    """Return every case that either source has. Where they differ, the baseline's text is kept."""
    cases = sources[0].cases
    if len(sources) == 2:
        _compare_sources(sources[0], sources[1], notes)
        first, second = (source.cases.set_index("case_id") for source in sources)
        ids = first.index.union(second.index, sort=False).rename("case_id")
        cases = first.reindex(ids)
        for name, cells in second.reindex(ids).items():
            cases[name] = cases[name].fillna(cells) if name in cases else cells
        cases = cases.reset_index()
    if (unnamed := max(s.log.planned_cases if s.log else 0 for s in sources) - len(cases)) > 0:
        ids = [f"(not saved {number})" for number in range(1, unnamed + 1)]
        cases = pd.concat([cases, pd.DataFrame({"case_id": ids})])
        notes.append(
            f"The log plans {counted(len(cases), 'case')}, and gives no id or result for "
            f"{unnamed:,} of them. Their slots count as missing."
        )
    if cases.empty:
        raise EvaluationError(
            f"There are no cases in {' or '.join(source.name for source in sources)}. "
            "Add a row for each result."
        )
    required: pd.Series | bool = False
    if "confirmation_required" in cases:
        required = cases["confirmation_required"].astype("boolean").fillna(False).astype(bool)
    return cases.assign(confirmation_required=required).reset_index(drop=True)


def _compare_sources(one: Source, other: Source, notes: list[str]) -> None:
    """Refuse two sources that cannot be paired, and note where they differ."""
    both = f"{one.path} and {other.path}"
    first, second = (source.cases.set_index("case_id") for source in (one, other))
    log, other_log = (source.log or Log("") for source in (one, other))
    for case, question in log.questions.items():
        if other_log.questions.get(case, question) != question:
            shown = first["input"][case], second["input"][case]
            if shown[0] == shown[1]:
                shown = question, other_log.questions[case]
            ends = without_shared_opening(*shown)
            raise EvaluationError(
                f"{both} number their cases by position, and hold different questions under case "
                f"{case}: {listing(ends)}. Run both versions on the same cases in the same order, "
                "or give each case an id of its own (in promptfoo, a description)."
            )

    shared = first.index.intersection(second.index)
    for name in ("confirmation_required", "slice", "group", "input", "target"):
        if name not in first or name not in second:
            continue
        a, b = first[name].reindex(shared), second[name].reindex(shared)
        differing = shared[(a.notna() & b.notna() & (a != b)).to_numpy(dtype=bool, na_value=False)]
        if len(differing) and name == "confirmation_required":
            raise EvaluationError(
                f"{both} disagree on confirmation_required for case {quoted(differing[0])}. "
                "Both versions must meet the same requirement: make the two agree."
            )
        if len(differing):
            notes.append(
                f"{both} give a different {name} for {counted(len(differing), 'case')} "
                f"({listing(differing, 3)}). The baseline's is used."
            )
    for source, own, theirs in ((one, first, second), (other, second, first)):
        if len(absent := theirs.index.difference(own.index)):
            notes.append(
                f"{source.path} lacks {counted(len(absent), 'case')} that the other has "
                f"({listing(absent, 3)}). The plan covers both, so those slots count as missing."
            )
    if log.scorer and other_log.scorer and log.scorer != other_log.scorer:
        notes.append(
            f"{both} were graded differently, by {listing([log.scorer, other_log.scorer])}. "
            "Some of the change may come from the grader."
        )


def _choose_trials(
    sources: list[Source], option: Any, cases: int, versions: list[str], notes: list[str]
) -> tuple[int | Sequence[int], bool]:
    """Return the plan's trials, and whether all of them were declared."""
    given = [option if option is not None else s.settings.get("trials") for s in sources]
    if option is not None:
        Plan(UNNAMED, trials=option)

    plans: list[Sequence[int]] = []
    for source, trials in zip(sources, given, strict=True):
        low, high = _span(source)
        if trials is None:
            plans.append(range(low, high + 1))
        elif isinstance(trials, Integral) and low == 0 <= high < int(trials):
            plans.append(range(int(trials)))
            notes.append(
                f"{source.name} counts trials from 0, so the plan's trials are "
                f"0 to {int(trials) - 1}."
            )
        else:
            plans.append(Plan(UNNAMED, trials=trials).trial_ids)

    declared = all(trials is not None for trials in given)
    plans = [ids for ids in plans if ids] or [range(1, 2)]
    if declared:
        where = " and ".join(source.settings_name or source.name for source in sources)
        _check_size(cases, len(versions), max(map(len, plans)), f"{where}:")
        if len(plans) == 1 or plans[0] == plans[1]:
            return plans[0], True
        if len(plans[0]) != len(plans[1]):
            notes.append(
                f"{sources[0].path} planned {counted(len(plans[0]), 'trial')} of each case, and "
                f"{sources[1].path} planned {len(plans[1]):,}. The plan covers both, so the "
                "trials that a version never ran count as missing."
            )
        union = sorted({*plans[0], *plans[1]})
        _check_size(cases, len(versions), len(union), f"{where}:")
        return union, True

    low, high = min(ids[0] for ids in plans), max(ids[-1] for ids in plans)
    last = max(sources, key=lambda source: _span(source)[1])
    where = f"{last.name}:"
    if high > low and _span(last)[1] == high:
        where = (
            f"{last.name}, row {last.runs['trial_id'].idxmax()}: trial_id is {high}, "
            f"so the trials would run from {low} to {high}."
        )
    _check_size(cases, len(versions), high - low + 1, where)
    rows, slots = sum(len(s.runs) for s in sources), cases * len(versions) * (high - low + 1)
    if high - low > 100 and rows < slots / 100:
        # Under the limit, but a plan this empty comes from ids that are not counting anything.
        raise EvaluationError(
            f"{where} That is {slots:,} slots for {counted(rows, 'row')}, so trial_id seems to "
            "be a timestamp or a seed. Number the trials 1, 2, 3, or list their ids in plan.toml."
        )
    seen = {trial for source in sources for trial in source.runs["trial_id"].unique()}
    if len(seen) < high - low + 1:
        notes.append(
            f"The trial ids run from {low} to {high}, but only {len(seen):,} of those "
            f"{high - low + 1:,} have a row. The rest count as missing. If they were never "
            "planned, number the trials 1, 2, 3, or list the ids under trials in plan.toml."
        )
    return range(low, high + 1), False


def _check_size(cases: int, versions: int, trials: int, where: str) -> None:
    try:
        check_size(cases, versions, trials)
    except EvaluationError as error:
        raise EvaluationError(f"{where} {error}") from None


def _span(source: Source) -> tuple[int, int]:
    """Return the lowest and the highest trial id, or an empty span where there are no rows."""
    trials = source.runs["trial_id"]
    return (int(trials.min()), int(trials.max())) if len(trials) else (1, 0)


def _start_trials_together(
    sources: list[Source], options: dict[str, Any], notes: list[str]
) -> list[Source]:
    """Where one file counts from 0 and the other from 1, each would seem to lack a trial."""
    given = [options.get("trials", source.settings.get("trials", 1)) for source in sources]
    if not all(isinstance(trials, Integral) for trials in given):
        return sources
    early, late = sorted(sources, key=_span)
    if _span(early)[0] == 0 and _span(late) == (1, _span(early)[1] + 1):
        runs = early.runs.assign(trial_id=early.runs["trial_id"] + 1)
        sources = [replace(early, runs=runs) if source is early else source for source in sources]
        notes.append(
            f"{early.name} counts trials from 0 and {late.name} from 1, "
            "so 1 was added to the trial ids of the first."
        )
    return sources
