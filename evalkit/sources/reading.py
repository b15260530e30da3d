"""Read an evaluation from a folder, a table or a tool's log, or from two of them."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

from evalkit.audit.sheet_reading import add_audit
from evalkit.course import DATA
from evalkit.errors import EvaluationError
from evalkit.results.evaluation import Evaluation
from evalkit.sources.combining import combine
from evalkit.sources.formats import read_source
from evalkit.sources.source import Options, Source
from evalkit.sources.tables.headers import check_mapping
from evalkit.words import listing, quoted


def read_evaluation(
    *paths: str | os.PathLike[str],
    baseline: str | None = None,
    candidate: str | None = None,
    trials: int | Sequence[int] | None = None,
    rule: str | None = None,
    margin: float | None = None,
    metric: str | None = None,
    pass_at: float | None = None,
    column: Mapping[str, str] | None = None,
    audit: str | os.PathLike[str] | None = None,
) -> Evaluation:
    """Return the cases, the saved runs and the plan, checked against one another.

    Give nothing for the eight-case example; or a folder with runs.csv; or one table or log; or
    two of those, baseline first. `baseline`, `candidate`, `trials`, `rule` and `margin` override
    plan.toml. In a log, `metric` chooses the scorer or filter, and a score succeeds when it
    reaches `pass_at` (default 1). `column` maps our column names to yours:
    {"case_id": "question"}. `audit` is a labeled sheet from `evalkit sample`. Bad input raises
    EvaluationError.
    """
    given = _given(baseline, candidate, trials=trials, rule=rule, margin=margin)
    data = combine(_read_sources(paths, metric, pass_at, column), given)
    return data if audit is None else add_audit(data, audit)


def read_in_any_order(
    *paths: str, baseline: str | None, candidate: str | None, trials: int | None, **options: Any
) -> Evaluation:
    """Read for `evalkit sample`, which need not be told which of two versions is the baseline."""
    given = _given(baseline, candidate, trials=trials)
    first, *others = sources = _read_sources(paths, **options)
    named = {"baseline", "candidate"} & {*given, *first.settings}
    if not others and not named and len(first.versions) == 2:
        given["baseline"] = min(first.versions)
    return combine(sources, given)


def _given(baseline: object, candidate: object, **settings: object) -> dict[str, Any]:
    """Return the arguments of Plan that the caller gave."""
    roles = {"baseline": _name("baseline", baseline), "candidate": _name("candidate", candidate)}
    return {key: value for key, value in (roles | settings).items() if value is not None}


def _read_sources(
    paths: Sequence[object],
    metric: str | None,
    pass_at: float | None,
    column: Mapping[str, str] | None,
) -> list[Source]:
    if pass_at is not None and not (isinstance(pass_at, Real) and math.isfinite(pass_at)):
        raise EvaluationError(f"--pass-at is {pass_at!r}. Give a number, such as 0.5.")
    options = Options(_name("metric", metric), pass_at, column=check_mapping(column))
    sources = [read_source(path, options) for path in _check_paths(paths)]
    return _check_options_were_used(sources, options)


def _name(option: str, value: object) -> str | None:
    # Not a float: 1.10 has already become 1.1, which may be another version.
    if value is not None and not (type(value) is int or (isinstance(value, str) and value.strip())):
        raise EvaluationError(f"--{option} is {value!r}. Give its name as text, in quotes.")
    return None if value is None else str(value).strip()


def _check_paths(given: Sequence[object]) -> list[Path]:
    paths = []
    for path in given:
        if not isinstance(path, str | os.PathLike):
            raise EvaluationError(
                f"Give each path by itself, as text or a Path, not {quoted(path)} "
                f"(a {type(path).__name__}): read_evaluation('old.csv', 'new.csv')."
            )
        if path == "":
            raise EvaluationError("A path is empty. If it comes from a variable, set that first.")
        paths.append(Path(os.path.expanduser(path)))  # noqa: PTH111 (Path's raises on "~$a.xlsx")
    if len(paths) > 2:
        raise EvaluationError(
            f"There are {len(paths)} paths: {listing(paths, 4)}. Give one, or two with the "
            "baseline first. If a path has spaces, put it in quotes."
        )
    if len(paths) == 2 and all(map(os.path.exists, paths)) and paths[0].samefile(paths[1]):
        raise EvaluationError(
            f"{paths[0]} is given twice. Give the baseline's results, and then the candidate's."
        )
    return paths or [DATA / "system-evaluation"]


def _check_options_were_used(sources: list[Source], options: Options) -> list[Source]:
    """An option that changed nothing would let someone believe that it had."""
    where = " or ".join(str(source.path) for source in sources)
    for flag, value in (("--metric", options.metric), ("--pass-at", options.pass_at)):
        if value is not None and not any(source.log for source in sources):
            raise EvaluationError(
                f"{flag} is for a tool's log, and {where} holds a table of labels. Leave it out. "
                "To use another column as the label, give --column task_met=NAME."
            )
    for ours, theirs in options.column.items():
        lacking = [source for source in sources if ours not in source.mapped]
        if len(lacking) == len(sources):
            if all(source.log for source in sources) and ours not in ("slice", "group"):
                raise EvaluationError(
                    f"--column {ours}={theirs}: {where} is a tool's log, where only slice and "
                    "group can be mapped, to a field of the cases' metadata."
                )
            found = dict.fromkeys(name for source in sources for name in source.headers)
            raise EvaluationError(
                f"--column {ours}={theirs}: there is no {quoted(theirs)} in {where}. "
                f"The names there are {listing(found, 30)}. Use one of those."
            )
        note = (
            f"has no {quoted(theirs)}, so --column {ours}={theirs} applies to the other file only."
        )
        sources = [
            replace(s, notes=(*s.notes, f"{s.path} {note}")) if s in lacking else s for s in sources
        ]
    return sources
