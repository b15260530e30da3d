"""Lay --plan and the options over a source's own plan, and say what each one overrides."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from evalkit.errors import EvaluationError
from evalkit.results.plan import Plan
from evalkit.sources.source import UNNAMED, Source
from evalkit.words import listing, quoted

ROLES = ("baseline", "candidate")
_OF_EVIDENCE = ("margin", "errors", "require")


def settings_of(plan: Plan) -> dict[str, Any]:
    """Return a Plan as the settings that a file would give."""
    unused = _OF_EVIDENCE if plan.rule == "demonstration" else ()
    return {
        key: value for key, value in asdict(plan).items() if value is not None and key not in unused
    }


def override(source: Source, new: Mapping[str, Any], by: str) -> Source:
    """Return the source with the `new` settings in force, and a warning for each that differs."""
    old, where = dict(source.settings), source.settings_name or source.name
    if old.get("rule") == "evidence":
        old = {"margin": 0, "errors": "unknown"} | old
    settings = dict(source.settings)
    if new.get("rule") == "demonstration":  # These belonged to the rule that is replaced.
        settings = {key: settings[key] for key in settings if key not in _OF_EVIDENCE}
    settings |= new

    warnings = [
        f"{where} has {key} = {_shown(old[key])}, and {by} overrides that with {_shown(new[key])}."
        for key in (*ROLES, "trials", "rule", "margin", "errors")
        if key in old and key in new and _shown(old[key]) != _shown(new[key])
    ]
    if dropped := [
        item for item in old.get("require", ()) if item not in settings.get("require", ())
    ]:
        names = listing(item.get("slice", item.get("measure")) for item in dropped)
        warnings.append(f"{where} has requirements on {names}, and {by} sets them aside.")
    return replace(source, settings=settings, warnings=(*source.warnings, *warnings))


def _shown(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:g}"
    return (
        quoted(value) if isinstance(value, str) else f"{value}".replace("(", "[").replace(")", "]")
    )


def choose_rule(sources: list[Source], from_options: bool) -> dict[str, Any]:
    """Return the rule and its settings. Two sources that both give one must agree on it."""
    where = " and ".join(dict.fromkeys(s.settings_name for s in sources if s.settings_name))
    keys = ("rule", *_OF_EVIDENCE)
    first, last = (
        {k: s.settings[k] for k in keys if k in s.settings} for s in (sources[0], sources[-1])
    )
    chosen = last | first
    try:
        Plan(UNNAMED, **chosen)
    except EvaluationError as error:
        raise EvaluationError(str(error) if from_options else f"{where}: {error}") from None
    if differing := [key for key in last if last[key] != chosen[key]]:
        key = differing[0]
        raise EvaluationError(
            f"{where} differ on {key}: {first[key]} and {last[key]}. "
            f"Make them agree, or choose with --{'plan' if key == 'require' else key}."
        )
    return chosen


def changed_roles(sources: list[Source], baseline: str, candidate: str | None) -> list[str]:
    """Return a warning for each plan whose versions were given other roles."""
    warnings = []
    for source in sources:
        planned = [source.settings.get(role) for role in ROLES]
        # The plan of a folder that holds one version calls it the baseline, whatever it meets.
        binding = all(planned) or len(sources) == 1
        pairs = zip(planned, (baseline, candidate), strict=True)
        if binding and any(name not in (None, chosen) for name, chosen in pairs):
            roles = "the opposite roles" if planned == [candidate, baseline] else "other roles"
            warnings.append(
                f"{source.settings_name} gives the versions {roles}. Here the baseline is "
                f"{quoted(baseline)}, and the candidate is {quoted(candidate)}."
            )
    return warnings
