"""A practice set's answers, computed from its data alone."""

from dataclasses import dataclass, replace

import pandas as pd

from evalkit.report.comparison import Results
from evalkit.results.evaluation import Evaluation
from evalkit.results.release import Decision
from evalkit.teaching.practice.traps import TRAPS, Finding, Trap


@dataclass(frozen=True, eq=False)
class Key:
    """The decision under the set's own rule, and a finding for every trap, present or not."""

    decision: Decision
    findings: dict[Trap, Finding]

    @property
    def present(self) -> list[str]:
        """The names of the traps that the data hold."""
        return [trap.name for trap, finding in self.findings.items() if finding.present]


def compute_key(data: Evaluation) -> Key:
    """Decide on the evaluation, and test it for each trap."""
    # No trap looks at slices, and scoring them would be a third of the work.
    results = Results.of(replace(data, cases=data.cases.drop(columns="slice")))
    assert results.decision is not None  # Every practice set has two versions.
    return Key(results.decision, {trap: trap.find(results) for trap in TRAPS})


def name_rows(rows: pd.DataFrame) -> list[str]:
    """Write a line for each version, such as "Rows of v4: c03 (trials 1, 2), c08 (trial 2)."."""
    lines = []
    for version, own in rows.groupby("version_id"):
        cases = [
            f"{case} (trial{'s' * (len(trials) > 1)} {', '.join(map(str, trials))})"
            for case, trials in own.groupby("case_id")["trial_id"]
        ]
        lines.append(f"Rows of {version}: {', '.join(cases)}.")
    return lines


def name_lesson(lesson: str) -> str:
    """Name a lesson by its number and its notebook."""
    return f"lesson {lesson[:2]} (`{lesson}.ipynb`)"
