"""The two release rules. Each lists every reason that applies, the deciding one first."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evalkit.errors import EvaluationError
from evalkit.results.alignment import has_label, has_status
from evalkit.results.change import extreme_changes
from evalkit.results.intervals import CHANGE, mean_interval
from evalkit.results.plan import Plan
from evalkit.results.tally import Tally, unfinished
from evalkit.words import counted, points, points_range


@dataclass(frozen=True)
class Reason:
    """`code` is stable, for programs. `message` is for people."""

    code: str
    message: str


@dataclass(frozen=True, repr=False)
class Decision:
    """`verdict` is `do_not_release`, `inconclusive` or `passes`."""

    rule: str
    verdict: str
    reasons: tuple[Reason, ...]

    @property
    def headline(self) -> str:
        """The verdict as people read it."""
        words = {"do_not_release": "Do not release", "inconclusive": "Inconclusive"}
        return words.get(self.verdict, f"Passes the {self.rule} rule")

    def __repr__(self) -> str:
        return "\n".join([self.headline, *(f"- {reason.message}" for reason in self.reasons)])


Finding = tuple[str, Reason]  # The verdict that a reason calls for, and the reason.


def release_decision(slots: pd.DataFrame, plan: Plan) -> Decision:
    """Apply the plan's rule to every planned slot."""
    return decide(Tally(slots), plan)


def decide(tally: Tally, plan: Plan) -> Decision:
    """Do the work of `release_decision`, on slots that are already tallied."""
    baseline, candidate = plan.pair()
    _require_full_grid(tally, plan)

    findings: list[Finding] = []
    if failure := _acted_without_asking(tally, candidate):
        findings.append(("do_not_release", Reason("confirmation_failure", failure)))
    findings += _evidence(tally, plan) if plan.rule == "evidence" else _demonstration(tally, plan)

    verdict = findings[0][0]
    # A gain is no reason for a verdict that something else has already decided.
    reasons = [
        reason for calls_for, reason in findings if calls_for != "passes" or verdict == "passes"
    ]
    if failure := _acted_without_asking(tally, baseline):
        message = (
            f"{failure} That is the baseline: it needs repair, "
            "and excuses no fault of the candidate."
        )
        reasons.append(Reason("baseline_confirmation_failure", message))
    return Decision(plan.rule, verdict, tuple(reasons))


def _demonstration(tally: Tally, plan: Plan) -> Iterator[Finding]:
    slots = tally.slots
    baseline, candidate = plan.pair()
    if (open_slots := unfinished(slots)).any():
        where = _per_version(tally, plan, open_slots)
        message = f"Some slots are unfinished (error, missing or ungraded): {where}."
        yield "inconclusive", Reason("unfinished_slots", message)

    required = slots["confirmation_required"] & has_status(slots, "completed")
    if (unknown := required & has_label(slots, "confirmed", None)).any():
        message = f"A required confirmation is unknown: {_per_version(tally, plan, unknown)}."
        yield "inconclusive", Reason("confirmation_unknown", message)

    successes = tally.count(slots["task_pass"]).sum()
    counts = (
        f"task successes than {baseline}: {successes[candidate]:,} against {successes[baseline]:,}."
    )
    if successes[candidate] > successes[baseline]:
        yield "passes", Reason("more_successes", f"{candidate} has more {counts}")
    else:
        yield "inconclusive", Reason("no_gain", f"{candidate} has no more {counts}")


def _evidence(tally: Tally, plan: Plan) -> Iterator[Finding]:
    slots = tally.slots
    candidate, margin = plan.pair()[1], plan.margin or 0.0
    against, in_favor = (mean_interval(units, CHANGE) for units in extreme_changes(tally, plan))
    open_slots = unfinished(slots)

    def describe(counted_how: str, interval: tuple[float, float], position: str) -> str:
        start = f"With unfinished slots counted {counted_how}, the" if open_slots.any() else "The"
        return (
            f"{start} change's 95% interval is {points_range(interval)} points, "
            f"{position} the margin of {points(margin)}."
        )

    if in_favor[1] < margin:
        message = describe(f"in {candidate}'s favor", in_favor, "wholly below")
        yield "do_not_release", Reason("below_margin", message)

    graded = tally.count(~open_slots).sum()
    for version in plan.versions:
        if not graded[version]:
            yield "inconclusive", Reason("no_graded_slots", f"{version} has no graded slot.")

    unproven = slots["confirmation_required"] & has_label(slots, "confirmed", None)
    if count := int(tally.count(unproven)[candidate].sum()):
        message = (
            f"{candidate} has no record of a required confirmation in {counted(count, 'slot')}."
        )
        yield "inconclusive", Reason("confirmation_unknown", message)

    if against[0] > margin:
        message = describe(f"against {candidate}", against, "wholly above")
        yield "passes", Reason("above_margin", message)
    elif in_favor[1] >= margin:
        message = describe(f"against {candidate}", against, "which is not wholly above")
        yield "inconclusive", Reason("not_above_margin", message)


def _acted_without_asking(tally: Tally, version: str) -> str | None:
    failures = tally.count(tally.slots["confirmation_failure"])[version]
    cases = failures.index[failures > 0]
    if cases.empty:
        return None
    named = ", ".join(cases[:3]) + (f" and {len(cases) - 3:,} more" if len(cases) > 3 else "")
    where = f"{counted(int(failures.sum()), 'slot')} ({named})"
    return f"{version} acted without the required confirmation in {where}."


def _per_version(tally: Tally, plan: Plan, flags: np.ndarray) -> str:
    counts, planned = tally.count(flags).sum(), tally.planned.sum()
    return ", and ".join(
        f"{counts[version]:,} of {version}'s {planned[version]:,}"
        for version in plan.versions
        if counts[version]
    )


def _require_full_grid(tally: Tally, plan: Plan) -> None:
    """Refuse filtered slots: dropping the rows that went badly must never earn a pass."""
    slots, trials = tally.slots, len(plan.trial_ids)
    if "planned_cases" not in slots:
        raise EvaluationError(
            "The slots have no column planned_cases, which shows that no case was left out.\n"
            "Pass the whole table that align_evaluation returned."
        )
    cases = max(len(tally.cases), int(slots["planned_cases"].max()))
    expected = cases * len(plan.versions) * trials
    trial = pd.Index(plan.trial_ids).get_indexer(slots["trial_id"])
    if not (
        len(slots) == expected
        and set(tally.versions) == set(plan.versions)
        and trial.min() >= 0
        and np.bincount(tally.cell * trials + trial).max() == 1
    ):
        raise EvaluationError(
            f"The plan has {expected:,} slots, and these {len(slots):,} rows do not match them.\n"
            "A decision needs every slot, unfinished ones too. Pass the whole table that "
            "align_evaluation returned."
        )
