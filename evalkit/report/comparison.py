"""Every step of the comparison, gathered in one result."""

import inspect
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from evalkit.audit.rates import Audit, apply_audit, audit_notes
from evalkit.audit.sheet import write_sheet
from evalkit.errors import EvaluationError
from evalkit.files import as_path, write_whole
from evalkit.pages import check_page_name
from evalkit.report.cautions import (
    empty_responses,
    false_passes_in_protected_slices,
    groups_of_one,
    notes_on,
    scores_that_rest_on_crashes,
)
from evalkit.report.page import as_page
from evalkit.report.text import for_terminal, sample_summary
from evalkit.results.alignment import align_evaluation
from evalkit.results.change import Change, measure_change
from evalkit.results.decision import Decision
from evalkit.results.evaluation import Evaluation
from evalkit.results.grader import audit_grader
from evalkit.results.outcomes import column_or_blanks
from evalkit.results.plan import Plan
from evalkit.results.release import release_decision
from evalkit.results.requirements import compare_amounts
from evalkit.results.scores import compare_cases, score_slices, score_versions
from evalkit.words import quoted

FORMAT = 1


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """It shows as text in a terminal, and as the report in a notebook.

    With one version, `cases`, `change` and `decision` are None.

    `slices` is None when the cases have none, `grader` when there is no `judge_pass`, and `audit`
    when no sheet was given. An audit changes no score and no decision.
    """

    plan: Plan
    inferred: tuple[str, ...]
    slots: pd.DataFrame
    versions: pd.DataFrame
    slices: pd.DataFrame | None
    grader: pd.DataFrame | None
    cases: pd.DataFrame | None
    change: Change | None
    decision: Decision | None
    audit: Audit | None
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    measures: tuple[dict[str, Any], ...]
    files: tuple[str, ...]
    models: Mapping[str, str]
    headlines: tuple[str, ...]

    @property
    def case_count(self) -> int:
        """How many cases were planned."""
        return len(self.slots) // (len(self.plan.versions) * len(self.plan.trial_ids))

    def grader_counts(self) -> dict[str, int] | None:
        """Count the audited slots and each kind of grader error."""
        if self.grader is None:
            return None
        kinds = self.grader["grader_error"].value_counts()
        return {
            "audited": len(self.grader),
            "false_passes": int(kinds.get("false_pass", 0)),
            "false_fails": int(kinds.get("false_fail", 0)),
        }

    def to_dict(self) -> dict[str, Any]:
        """Return what `evalkit compare --json` prints. Numbers are unrounded."""
        plan = self.plan
        return {
            "format": FORMAT,
            "baseline": plan.baseline,
            "candidate": plan.candidate,
            "plan": {
                "cases": self.case_count,
                "trials": len(plan.trial_ids),
                "inferred": list(self.inferred),
                "margin": plan.margin,
                "errors": plan.errors,
            },
            "versions": self.versions.to_dict("index"),
            "change": self.change and asdict(self.change),
            "cases": _records(self.cases),
            "slices": _records(self.slices),
            "grader": self.grader_counts(),
            "audit": self.audit and self.audit.to_dict(),
            "decision": self.decision and _decision(self.decision),
            "requirements": list(self.decision.requirements) if self.decision else [],
            "measures": list(self.measures),
            "warnings": list(self.warnings),
            "notes": list(self.notes),
        }

    def save(self, path: str | os.PathLike[str], memo: str | None = None) -> None:
        """Write the report: one HTML file to send. `memo` is your own text, shown at its top."""
        check_page_name(as_path(path))
        if not isinstance(memo, str | None):
            raise EvaluationError(f"memo is {quoted(memo)}. Give it as text, in quotes.")
        # Text in triple quotes is indented like the code around it.
        write_whole(as_path(path), as_page(self, memo and inspect.cleandoc(memo)))

    def save_sheet(self, path: str | os.PathLike[str], size: int = 100, seed: int = 0) -> None:
        """Draw results into a new spreadsheet, to audit their grader, as `evalkit sample` does."""
        sample = write_sheet(self.slots, self.plan, as_path(path), size, seed, keys_will_do=False)
        print(sample_summary(sample, self.plan, size, as_path(path).name))

    def __repr__(self) -> str:
        return for_terminal(self)

    def _repr_html_(self) -> str:
        return as_page(self, page=False)


def compare(data: Evaluation) -> Comparison:
    """Align, score, audit the grader, pair the cases and decide, all under the data's plan."""
    if not isinstance(data, Evaluation):
        raise EvaluationError(
            f"compare was given a {type(data).__name__}. Pass what read_evaluation returns."
        )
    plan = data.plan
    slots = align_evaluation(data.cases, data.runs, plan)
    paired = plan.candidate is not None
    decision = release_decision(slots, plan) if paired else None
    passes = decision is not None and decision.verdict == "passes"
    audit = None if data.audit is None else apply_audit(slots, plan, data.audit, passes)
    notes = [*data.notes, *notes_on(data, slots), *(audit_notes(audit) if audit else [])]
    warnings = list(data.warnings)
    if decision is not None:
        warnings += [*decision.warnings, *empty_responses(slots, plan, decision)]
    if passes:
        warnings += [*scores_that_rest_on_crashes(slots, plan), *groups_of_one(slots)]
    if passes and audit is not None:
        warnings += false_passes_in_protected_slices(audit.errors, plan)
    if audit is not None and audit.warning:
        warnings.append(audit.warning)
    amounts = dict.fromkeys(data.measures) | {
        rule["measure"]: rule.get("if_missing") for rule in plan.require if "max_ratio" in rule
    }
    return Comparison(
        plan=plan,
        inferred=tuple(data.inferred),
        slots=slots,
        versions=score_versions(slots),
        slices=score_slices(slots, plan) if "slice" in slots else None,
        grader=None if column_or_blanks(slots, "judge_pass").isna().all() else audit_grader(slots),
        cases=compare_cases(slots, plan) if paired else None,
        change=measure_change(slots, plan) if paired else None,
        decision=decision,
        audit=audit,
        notes=_with_short_paths(notes, data.files),
        warnings=_with_short_paths(warnings, data.files),
        measures=tuple(compare_amounts(slots, plan, *amount) for amount in amounts.items()),
        files=_with_short_paths(data.files, data.files),
        models={version: model for version, model in data.models.items() if model != version},
        headlines=data.headlines,
    )


def _with_short_paths(texts: Iterable[str], files: Sequence[str]) -> tuple[str, ...]:
    """A report is sent on, so it names a file's own folder, and those above it only if it must."""
    folders = {path.parent for path in map(Path, files) if path.is_absolute() and path.parts[3:]}
    if len({folder.name for folder in folders}) == len(folders):
        for folder in sorted(folders, reverse=True):  # An inner folder comes before its parent.
            texts = [text.replace(f"{folder}{os.sep}", f"{folder.name}/") for text in texts]
            texts = [text.replace(str(folder), folder.name) for text in texts]
    return tuple(texts)


def _decision(decision: Decision) -> dict[str, Any]:
    return {
        "rule": decision.rule,
        "verdict": decision.verdict,
        "reasons": [{"code": r.code, "message": r.message} for r in decision.reasons],
        "next_steps": decision.next_steps,
    }


def _records(table: pd.DataFrame | None) -> list[dict[str, Any]]:
    return [] if table is None else table.reset_index().to_dict("records")
