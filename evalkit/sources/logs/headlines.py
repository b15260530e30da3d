"""Set a tool's own score beside the planned-slot score, and say why they differ."""

import pandas as pd

from evalkit.sources.source import Headline, Source
from evalkit.words import counted, quoted


def explain_headlines(sources: list[Source], planned: int) -> list[str]:
    """Return a note for each version whose two scores differ. `planned` is slots per version."""
    notes = []
    for source in sources:
        for version, headline in source.log.headlines.items() if source.log else ():
            runs = source.runs[source.runs["version_id"] == version]
            completed = runs["status"] == "completed"
            successes = int(runs["task_met"][completed].sum())
            # Tools round what they store, so a hair's difference is none.
            if runs.empty or abs(headline.value - successes / planned) < 1e-5:
                continue
            reasons = [*_unfinished(runs, headline, planned), *headline.reasons] or [
                "its figure does not follow from the saved scores (a custom metric, or an edit)"
            ]
            theirs = f"{headline.value:.1%}" if 0 <= headline.value <= 1 else f"{headline.value:g}"
            notes.append(
                f"For {quoted(version)}, {headline.tool} reports {headline.metric} of {theirs}, "
                f"but {successes:,} of {planned:,} planned slots succeeded "
                f"({successes / planned:.1%}): {'; '.join(reasons)}."
            )
    return notes


def _unfinished(runs: pd.DataFrame, headline: Headline, planned: int) -> list[str]:
    errors = int((runs["status"] == "error").sum())
    left_out = [counted(errors, "error")] if errors and headline.drops_errors else []
    if missing := planned - len(runs):
        left_out.append(counted(missing, "missing result"))
    return [f"it leaves out {' and '.join(left_out)}"] if left_out else []
