"""Decide which trials were planned, from what was declared or else from the rows."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral

from evalkit.checks.plan import check_size
from evalkit.errors import EvaluationError
from evalkit.results.plan import Plan
from evalkit.sources.source import UNNAMED, Source
from evalkit.words import counted


def choose_trials(
    sources: list[Source], cases: int, versions: list[str], notes: list[str]
) -> tuple[int | Sequence[int], bool]:
    """Return the plan's trials, and whether all of them were declared."""
    given = [source.settings.get("trials") for source in sources]

    plans: list[Sequence[int]] = []
    for source, trials in zip(sources, given, strict=True):
        try:
            planned = Plan(UNNAMED, trials=1 if trials is None else trials).trial_ids
        except EvaluationError as error:
            raise EvaluationError(f"{source.settings_name or source.name}: {error}") from None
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
            plans.append(planned)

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


def start_trials_together(sources: list[Source], notes: list[str]) -> list[Source]:
    """Where one file counts from 0 and the other from 1, each would seem to lack a trial."""
    if not all(isinstance(source.settings.get("trials", 1), Integral) for source in sources):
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
