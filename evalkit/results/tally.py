"""Count slots per case and version. Every score is made from such counts."""

from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from evalkit.checks.tables import KEY
from evalkit.errors import EvaluationError
from evalkit.results.alignment import DERIVED, has_label, has_status
from evalkit.results.plan import Plan


def check_slots(slots: pd.DataFrame) -> None:
    """Refuse a table that did not come from `align_evaluation`."""
    needed = [*KEY, "status", "task_met", "confirmation_required", *DERIVED]
    if absent := [name for name in needed if name not in getattr(slots, "columns", [])]:
        raise EvaluationError(
            f"The slots have no column {absent[-1]}. "
            "Pass the table that align_evaluation(cases, runs, plan) returns."
        )
    if slots.empty:
        raise EvaluationError("The slots table has no rows. Check the filter that made it.")


class Tally:
    """`count(flags)` gives what grouping by case and version, summing and unstacking would."""

    def __init__(self, slots: pd.DataFrame) -> None:
        check_slots(slots)
        self.slots = slots
        self._case, self.cases = _number(slots["case_id"], sort=True)
        version, self.versions = _number(slots["version_id"], sort=False)
        self.cell = self._case * len(self.versions) + version
        self.planned = self._table(self.cell)

    def count(self, flags: ArrayLike) -> pd.DataFrame:
        """Return one row per case and one column per version: how many slots are flagged."""
        return self._table(self.cell[np.asarray(flags, dtype=bool)])

    def _table(self, cells: np.ndarray) -> pd.DataFrame:
        counts = np.bincount(cells, minlength=len(self.cases) * len(self.versions))
        return pd.DataFrame(counts.reshape(len(self.cases), -1), self.cases, self.versions)

    def require_pairs(self, plan: Plan) -> None:
        """Refuse slots in which a case lacks one of the plan's versions."""
        for version in plan.versions:
            if version not in self.versions or not self.planned[version].all():
                raise EvaluationError(
                    f"Some cases have no slot of version {version!r}. Pass the slots that "
                    "align_evaluation returned for this plan, with the unfinished ones kept."
                )

    def per_case(self, column: str) -> pd.Series:
        """Return a case column's text for each case, and "" where it has none."""
        if column not in self.slots:
            return pd.Series("", index=self.cases, dtype="str")
        row_of_case = np.empty(len(self.cases), dtype="int64")
        row_of_case[self._case] = np.arange(len(self.slots))
        values = self.slots[column].iloc[row_of_case].set_axis(self.cases)
        return values.astype("str").fillna("").str.strip()

    @cached_property
    def groups(self) -> pd.Series | None:
        """A number per case, shared within a group. None when no case has a group."""
        if (
            "group" not in self.slots
            or not (named := (names := self.per_case("group")) != "").any()
        ):
            return None
        on_its_own = -1 - np.arange(len(names))
        return pd.Series(np.where(named, names.factorize()[0], on_its_own), index=self.cases)

    def independent(self, case_values: pd.Series) -> pd.Series:
        """Return one value per independent unit: a group's mean, or else the case's own value."""
        return case_values if self.groups is None else case_values.groupby(self.groups).mean()


def unfinished(slots: pd.DataFrame) -> np.ndarray:
    """Say for each slot whether it is an error, missing or ungraded."""
    return ~has_status(slots, "completed") | has_label(slots, "task_met", None)


def _number(ids: pd.Series, sort: bool) -> tuple[np.ndarray, pd.Index]:
    """Number the distinct ids. Aligned slots repeat each id, so look only where it changes."""
    values = np.asarray(ids)
    starts = np.append(True, values[1:] != values[:-1])
    firsts = pd.Index(ids[starts])
    if firsts.is_monotonic_increasing:  # Then no id comes back later.
        return np.cumsum(starts) - 1, firsts
    codes, names = firsts.factorize(sort=sort)
    return codes[np.cumsum(starts) - 1], names.rename(ids.name)
