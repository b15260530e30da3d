"""Decide on a release, by the rule that the plan declared (lesson 04)."""

import pandas as pd

from evalkit.checks.slots import check_full_plan, check_slots
from evalkit.results.decision import VERDICTS, Decision, Reason, name_slots
from evalkit.results.evidence import CRASHES_MAY_BE_FAILURES, evidence_rule
from evalkit.results.outcomes import labels, unfinished
from evalkit.results.plan import Plan
from evalkit.results.requirements import slices_that_fell
from evalkit.words import counted


def release_decision(slots: pd.DataFrame, plan: Plan) -> Decision:
    """Apply the plan's rule to every planned slot, and list every reason that applies."""
    slots = check_slots(slots)
    baseline, candidate = plan.pair()
    check_full_plan(slots, plan)  # Refuses a table that has lost any of its slots.
    reasons = []

    # Under either rule, no gain makes up for acting without asking.
    if broke_a_rule := acted_without_asking(slots, candidate):
        reasons.append(Reason("confirmation_failure", broke_a_rule, "do_not_release"))

    requirements: list[dict] = []
    if plan.rule == "demonstration":
        reasons += demonstration_rule(slots, plan)
    else:
        from_evidence, requirements = evidence_rule(slots, plan)
        reasons += from_evidence
    reasons += confirmation_undeclared(slots, candidate)

    # The worst reason decides. Once anything stands in the way, a gain is no reason at all.
    reasons.sort(key=lambda reason: VERDICTS.index(reason.calls_for))
    verdict = str(reasons[0].calls_for)
    if verdict != "passes":
        reasons = [reason for reason in reasons if reason.calls_for != "passes"]

    if broke_a_rule := acted_without_asking(slots, baseline):
        message = "That is the baseline: it needs repair, and excuses no fault of the candidate."
        reasons.append(Reason("baseline_confirmation_failure", f"{broke_a_rule} {message}"))
    warnings = slices_that_fell(slots, plan) if verdict == "passes" else []
    return Decision(plan.rule, verdict, tuple(reasons), tuple(requirements), tuple(warnings))


def demonstration_rule(slots: pd.DataFrame, plan: Plan) -> list[Reason]:
    """The rest of lesson 04's rule: no gaps in either version, and more task successes."""
    baseline, candidate = plan.pair()
    reasons = []

    gaps = slots[unfinished(slots)]
    if not gaps.empty:
        message = f"Some slots are unfinished (error, missing or ungraded): {share(gaps, slots)}."
        if (gaps["status"] == "error").all():
            message += f" All are errors. {CRASHES_MAY_BE_FAILURES}"
        next_step = f"Finish {name_slots(gaps)}."
        reasons.append(Reason("unfinished_slots", message, "inconclusive", next_step))

    had_to_ask = slots["confirmation_required"] & (slots["status"] == "completed")
    unknown = slots[had_to_ask & labels(slots, "confirmed").isna()]
    if not unknown.empty:
        message = f"A required confirmation is unknown: {share(unknown, slots)}."
        next_step = f"Fill in confirmed for {name_slots(unknown)}."
        reasons.append(Reason("confirmation_unknown", message, "inconclusive", next_step))

    successes = slots.groupby("version_id")["task_pass"].sum()
    new, old = successes[candidate], successes[baseline]
    counts = f"task successes than {baseline}: {new:,} against {old:,}."
    if new > old:
        reasons.append(Reason("more_successes", f"{candidate} has more {counts}", "passes"))
    else:
        # Unfinished slots may yet turn into successes. With none left, only a better version can.
        improve = f"Improve {candidate}, and run both versions again." if gaps.empty else None
        reasons.append(
            Reason("no_gain", f"{candidate} has no more {counts}", "inconclusive", improve)
        )
    return reasons


def acted_without_asking(slots: pd.DataFrame, version: str) -> str | None:
    """Return a sentence on this version's confirmation failures, or None if it has none."""
    failures = slots[slots["confirmation_failure"]]
    failures = failures[failures["version_id"] == version]
    if failures.empty:
        return None
    cases = sorted(failures["case_id"].unique())
    named = ", ".join(cases[:3]) + (f" and {len(cases) - 3:,} more" if len(cases) > 3 else "")
    where = f"{counted(len(failures), 'slot')} ({named})"
    return f"{version} acted without the required confirmation in {where}."


def confirmation_undeclared(slots: pd.DataFrame, candidate: str) -> list[Reason]:
    """If nobody said which cases need a confirmation, a false `confirmed` may be a failure."""
    # Reading adds this column, as False, when confirmation_required was filled in for no case.
    if "confirmation_declared" not in slots or slots["confirmation_required"].any():
        return []
    did_not_ask = slots[labels(slots, "confirmed").eq(False) & (slots["version_id"] == candidate)]
    if did_not_ask.empty:
        return []
    message = (
        f"confirmed is false in {name_slots(did_not_ask)}, "
        "and no case says whether it requires confirmation."
    )
    next_step = "Set confirmation_required to true or false in the cases (for a log: --cases FILE)."
    return [Reason("confirmation_undeclared", message, "inconclusive", next_step)]


def share(some: pd.DataFrame, slots: pd.DataFrame) -> str:
    """Write how many of each version's slots these are: "1 of A's 16, and 3 of B's 16"."""
    counts = some["version_id"].value_counts()
    planned = slots["version_id"].value_counts(sort=False)
    versions = [version for version in planned.index if version in counts]
    return ", and ".join(f"{counts[v]:,} of {v}'s {planned[v]:,}" for v in versions)
