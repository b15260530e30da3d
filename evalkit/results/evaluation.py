"""An evaluation as it was read: two tables and a plan."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from evalkit.results.plan import Plan


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """`cases` has one row per case, and `runs` one row per saved result.

    `inferred` names the parts of the plan ("cases", "trials") that were taken from the rows
    because nobody declared them. `notes` holds what else a reader should know. `audit` has one
    row per slot of a filled audit sheet: its key, its `label` and the sheet's `design`.

    `files` names what was read, and `models` each version's model where a log gives it.
    `measures` lists the amounts to show. `warnings` belong beside the decision, and `headlines`
    are those of the notes that explain a tool's own figure.
    """

    cases: pd.DataFrame
    runs: pd.DataFrame
    plan: Plan
    inferred: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    audit: pd.DataFrame | None = None
    files: tuple[str, ...] = ()
    models: Mapping[str, str] = field(default_factory=dict)
    measures: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    headlines: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"Evaluation({len(self.cases):,} cases, {len(self.runs):,} saved runs, {self.plan})"
