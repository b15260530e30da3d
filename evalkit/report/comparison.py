"""Every step of the comparison, gathered in one result."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import pandas as pd

from evalkit.audit.rates import Audit, apply_audit, audit_notes
from evalkit.errors import EvaluationError
from evalkit.results.alignment import align_evaluation, has_label
from evalkit.results.change import Change, measure_change
from evalkit.results.evaluation import Evaluation
from evalkit.results.grader import audit_grader
from evalkit.results.plan import Plan
from evalkit.results.release import Decision, decide
from evalkit.results.scores import case_changes, score_slices, version_scores
from evalkit.results.tally import Tally
from evalkit.words import counted

FORMAT = 1


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """With one version, `cases`, `change` and `decision` are None.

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

    @classmethod
    def of(cls, data: Evaluation) -> Self:
        """Align, score, audit, pair and decide."""
        if not isinstance(data, Evaluation):
            raise EvaluationError(
                f"compare was given a {type(data).__name__}. Pass what read_evaluation returns."
            )
        plan = data.plan
        slots = align_evaluation(data.cases, data.runs, plan)
        tally, paired = Tally(slots), plan.candidate is not None
        decision = decide(tally, plan) if paired else None
        passes = decision is not None and decision.verdict == "passes"
        audit = None if data.audit is None else apply_audit(tally, plan, data.audit, passes)
        return cls(
            plan=plan,
            inferred=tuple(data.inferred),
            slots=slots,
            versions=version_scores(tally),
            slices=score_slices(slots, plan) if "slice" in slots else None,
            grader=None if has_label(slots, "judge_pass", None).all() else audit_grader(slots),
            cases=case_changes(tally, plan) if paired else None,
            change=measure_change(tally, plan) if paired else None,
            decision=decision,
            audit=audit,
            notes=(*data.notes, *_notes(data, tally), *(audit_notes(audit) if audit else [])),
        )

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
            },
            "versions": self.versions.to_dict("index"),
            "change": self.change and asdict(self.change),
            "cases": _records(self.cases),
            "slices": _records(self.slices),
            "grader": self.grader_counts(),
            "audit": self.audit and self.audit.to_dict(),
            "decision": self.decision and asdict(self.decision),
            "notes": list(self.notes),
        }


def _records(table: pd.DataFrame | None) -> list[dict[str, Any]]:
    if table is None:
        return []
    # This is to_dict("records"), which takes twice as long.
    columns = {str(name): column.tolist() for name, column in table.reset_index().items()}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _notes(data: Evaluation, tally: Tally) -> list[str]:
    notes = []
    if "cases" in data.inferred:
        notes.append(
            "The cases were inferred from the saved rows, so a case with no row at all cannot be "
            "noticed. List the planned cases in cases.csv."
        )
    if "trials" in data.inferred:
        notes.append(
            "The trials were inferred from the saved rows, so a trial with no row at all may go "
            "unnoticed. Declare them in plan.toml or with --trials."
        )
    if tally.groups is not None:
        notes.append(
            f"The {counted(len(tally.cases), 'case')} fall into "
            f"{counted(tally.groups.nunique(), 'group')}. The intervals, the change and the slices "
            "average within each group first, so groups weigh equally."
        )
    slots = tally.slots
    needless = ~slots["confirmation_required"] & has_label(slots, "confirmed", False)
    if needless.any():
        notes.append(
            f"confirmed is false in {counted(int(needless.sum()), 'slot')} where the case does not "
            f"require confirmation (first: {slots['case_id'][needless].iloc[0]}). That is no "
            "failure. If it should be one, set confirmation_required for the case."
        )
    return notes
