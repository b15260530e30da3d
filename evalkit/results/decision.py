"""A release decision: a verdict, and every reason for it."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from evalkit.words import counted

# From the worst to the best. Of all the reasons that apply, the worst one decides.
VERDICTS = ("do_not_release", "inconclusive", "passes")


@dataclass(frozen=True)
class Reason:
    """`code` is stable, for programs. `message` is for people.

    `calls_for` is the verdict that this reason would give by itself, if any. When that is
    `inconclusive`, `next_step` says what would settle it.
    """

    code: str
    message: str
    calls_for: str | None = None
    next_step: str | None = None


@dataclass(frozen=True, repr=False)
class Decision:
    """`verdict` is one of VERDICTS. `reasons` has the deciding one first."""

    rule: str
    verdict: str
    reasons: tuple[Reason, ...]
    requirements: tuple[dict[str, Any], ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def headline(self) -> str:
        """The verdict as people read it."""
        words = {"do_not_release": "Do not release", "inconclusive": "Inconclusive"}
        return words.get(self.verdict, f"Passes the {self.rule} rule")

    @property
    def next_steps(self) -> list[str]:
        """What would settle an inconclusive verdict, with each step said once."""
        if self.verdict != "inconclusive":
            return []
        return list(dict.fromkeys(reason.next_step for reason in self.reasons if reason.next_step))

    def __repr__(self) -> str:
        lines = [self.headline]
        lines += [f"- {reason.message}" for reason in self.reasons]
        lines += [f"Next: {step}" for step in self.next_steps]
        lines += [f"Warning: {warning}" for warning in self.warnings]
        return "\n".join(lines)


def name_slots(slots: pd.DataFrame) -> str:
    """Write "2 slots (B on c04, trial 2; B on c08, trial 1)", naming the first three."""
    first = slots.head(3).itertuples()
    names = [f"{slot.version_id} on {slot.case_id}, trial {slot.trial_id}" for slot in first]
    more = [f"and {len(slots) - 3:,} more"] if len(slots) > 3 else []
    return f"{counted(len(slots), 'slot')} ({'; '.join(names + more)})"
