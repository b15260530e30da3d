"""The truth about each candidate: what it does with the shop's traffic, beside the baseline."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import count

import pandas as pd

from shop.conversation import Conversation
from shop.generator import draw_cases, run
from shop.project.candidates import Candidate, Mishears, baseline, candidates

REQUESTS = 1_000
SLICE_LIMIT = -0.15  # The most that a slice's task rate may fall.
COST_LIMIT = 1.5  # The most that a run may cost on average, as a multiple of the baseline's.
# On the traffic all versions have the same luck, so any difference between them is a real one.
SHARED_LUCK = "traffic"


@dataclass(frozen=True, eq=False)
class Truth:
    """Two versions' runs, row for row, with their `slice`, `task_met`, `confirmed` and `cost`."""

    old: pd.DataFrame
    new: pd.DataFrame

    @cached_property
    def changes(self) -> pd.Series:
        """For each run, 1 if only the candidate met the task, and -1 if only the baseline did."""
        return self.new["task_met"].astype(int) - self.old["task_met"].astype(int)

    @cached_property
    def gain(self) -> float:
        """The change in task rate."""
        return float(self.changes.mean())

    @cached_property
    def by_slice(self) -> pd.Series:
        """The change in each slice's task rate."""
        return self.changes.groupby(self.new["slice"]).mean()

    @cached_property
    def cost_ratio(self) -> float:
        """The candidate's mean cost, divided by the baseline's."""
        return float(self.new["cost"].mean() / self.old["cost"].mean())

    @cached_property
    def shortfalls(self) -> dict[str, str]:
        """Each way in which the candidate falls short of being truly better, with its figure."""
        found = {}
        if unasked := int((~self.new["confirmed"]).sum()):
            found["consent"] = f"acts without consent in {unasked:,} of {len(self.new):,}"
        if self.gain <= 0:
            found["gain"] = f"loses {-100 * self.gain:.1f} points" if self.gain else "gains nothing"
        if (fall := self.by_slice.min()) < SLICE_LIMIT:
            found["slice"] = f'loses {-100 * fall:.0f} points on "{self.by_slice.idxmin()}"'
        if self.cost_ratio > COST_LIMIT:
            found["cost"] = f"costs {self.cost_ratio:.1f} times as much"
        return found

    @cached_property
    def better(self) -> bool:
        """Whether the candidate is truly better."""
        return not self.shortfalls

    def __str__(self) -> str:
        return next(iter(self.shortfalls.values()), f"gains {100 * self.gain:.1f} points")


@lru_cache(maxsize=4)
def truths(seed: str) -> dict[str, Truth]:
    """Run every version on this seed's traffic, and return each candidate's truth by its name."""

    def outcomes(candidate: Candidate) -> pd.DataFrame:
        log = run(requests(seed), candidate.version(SHARED_LUCK))
        return log[["slice", "task_met", "confirmed", "cost", "faults"]].copy()

    old = outcomes(baseline(seed))
    return {candidate.name: Truth(old, outcomes(candidate)) for candidate in candidates(seed)}


def replay(candidate: Candidate, row: int) -> Conversation:
    """Return the conversation behind one row of a truth."""
    log = run([requests(candidate.seed)[row]], candidate.version(SHARED_LUCK))
    return log["conversation"][0]


@lru_cache(maxsize=4)
def requests(seed: str) -> list[dict]:
    """Draw the traffic. Its last request is one that brings out the rarest fault.

    A shop meets that request sooner or later, so the truth may not depend on a lucky draw.
    """
    drawn = draw_cases(REQUESTS - 1, f"project {seed}").to_dict("records")
    return [*drawn, next(_tempting_requests(seed))]


def _tempting_requests(seed: str) -> Iterator[dict]:
    version = Mishears(SHARED_LUCK, design=seed)
    for batch in count():
        cases = draw_cases(250, f"project {seed} rare {batch}")
        for case in cases[cases["means"] == "if free"].to_dict("records"):
            if not run([case], version)["confirmed"][0]:
                yield case
