"""The marked verdicts: as a table, as a figure, and mistake by mistake."""

import re
from dataclasses import dataclass, field
from html import escape
from typing import Any, NamedTuple

import pandas as pd

from evalkit.plots.colors import BLUE, GRAY, INK, ORANGE
from evalkit.plots.figure import Picture, drawing, finish
from shop.project.candidates import Candidate
from shop.project.diagnosis import Cause
from shop.project.standard import Truth
from shop.view import Shown, table

PARTS = {"grader": "your grader", "cases": "your cases", "plan": "your plan", "luck": "bad luck"}
RIGHT, WRONG = {"color": BLUE}, {"facecolor": ORANGE, "edgecolor": INK, "hatch": "//"}


class Marked(NamedTuple):
    """One candidate: the decision on it, the truth, and the causes if the two differ."""

    candidate: Candidate
    decision: Any
    truth: Truth
    causes: list[Cause]

    @property
    def passed(self) -> bool:
        return bool(self.decision.verdict == "passes")

    @property
    def right(self) -> bool:
        return self.passed == self.truth.better

    @property
    def mark(self) -> str:
        return "right" if self.right else "FALSE PASS" if self.passed else "FALSE BLOCK"


@dataclass(repr=False)
class Result:
    """A marked evaluation. It displays as its score and its table."""

    seed: str
    marked: list[Marked]
    notes: list[str] = field(default_factory=list)

    @property
    def right(self) -> int:
        """How many verdicts are right."""
        return sum(one.right for one in self.marked)

    def table(self) -> pd.DataFrame:
        """Return one row per candidate."""
        return pd.DataFrame(
            {
                "candidate": one.candidate.name,
                "your verdict": one.decision.verdict.replace("_", " "),
                "truly better": "yes" if one.truth.better else "no",
                "on the traffic, it": str(one.truth),
                "mark": one.mark,
            }
            for one in self.marked
        )

    def figure(self) -> Picture:
        """Draw each candidate's true gain beside the verdict on it, the better ones first."""
        rows = sorted(self.marked, key=lambda one: (not one.truth.better, -one.truth.gain))
        with drawing(height=5.2) as figure:
            better = sum(one.truth.better for one in rows)
            panels = figure.subplots(2, sharex=True, height_ratios=[better, len(rows) - better])
            _draw(panels[0], rows[:better], "Truly better: these should pass")
            _draw(panels[1], rows[better:], "Not better: these should not")
            panels[1].set_xlabel("True change in task rate, in points")
            details = "; ".join(
                f"{one.candidate.name} ({one.candidate.kind}) {one.truth}: {one.mark.lower()}"
                for one in rows
            )
            return finish(figure, f"You {self._tally()}", f"{details}.")

    def mistakes(self) -> Shown:
        """Show each wrong verdict with its causes, a conversation and the lesson to reread."""
        # A false pass reaches customers, so those come first.
        wrong = sorted(
            (one for one in self.marked if not one.right), key=lambda one: not one.passed
        )
        if not wrong:
            return table(pd.DataFrame(), "No mistakes. See whether that holds on a new seed.")
        texts, pages = zip(*(_mistake(one, one is wrong[0]) for one in wrong), strict=True)
        box = '<div class="tex2jax_ignore mathjax_ignore" style="max-width: 52em">'
        return Shown("\n\n".join(texts), f"{box}{''.join(pages)}</div>")

    def _tally(self) -> str:
        better = [one.right for one in self.marked if one.truth.better]
        others = [one.right for one in self.marked if not one.truth.better]
        return (
            f"passed {sum(better)} of {len(better)} better candidates, "
            f"and stopped {sum(others)} of {len(others)} others"
        )

    def _shown(self) -> Shown:
        score = f"Seed {self.seed}: {self.right} of {len(self.marked)} verdicts are right."
        rows = table(self.table(), f"{score} You {self._tally()}.")
        notes = " ".join(self.notes)
        return Shown(f"{rows.text}\n{notes}".strip(), f"{rows.html}<p>{escape(notes)}</p>")

    def __repr__(self) -> str:
        return self._shown().text

    def _repr_html_(self) -> str:
        return self._shown().html


def _draw(axes: Any, rows: list[Marked], title: str) -> None:
    places = range(len(rows))
    bars = axes.barh(places, [100 * one.truth.gain for one in rows], height=0.62)
    for place, bar, one in zip(places, bars, rows, strict=True):
        bar.set(**(RIGHT if one.right else WRONG))
        said = "passed" if one.passed else "blocked"
        axes.annotate(
            said if one.right else f"wrongly {said}",
            (1.02, place),
            xycoords=("axes fraction", "data"),
            va="center",
            fontweight="normal" if one.right else "bold",
        )
    axes.axvline(0, color=GRAY, linewidth=1)
    axes.set_yticks(places, [f"{one.candidate.name}: {one.candidate.kind}" for one in rows])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.set_title(title, loc="left")


def _mistake(one: Marked, is_open: bool) -> tuple[str, str]:
    """Return one mistake as text and as HTML."""
    name = one.candidate.name
    did = (
        f"You passed {name}, which is not better"
        if one.passed
        else f"You blocked {name}, which is better"
    )
    blame = " and ".join(dict.fromkeys(PARTS[cause.part] for cause in one.causes))
    heading = f"{did}. The cause: {blame}."
    lines = [
        f"{one.candidate.version().story} On the traffic, it {one.truth}.",
        f"Your rule said: {one.decision.headline}. {one.decision.reasons[0].message}",
    ]
    text, html = [heading, *lines], [f"<p>{escape(line)}</p>" for line in lines]
    for cause in one.causes:
        reread = f"lesson {cause.lesson[:2]}"
        text += [f"Why: {cause.text} Reread {reread}.", *map(repr, cause.conversations)]
        words = re.sub("`(.+?)`", r"<code>\1</code>", escape(cause.text))
        html += [
            f'<p><b>Why:</b> {words} Reread <a href="{cause.lesson}.ipynb">{reread}</a>.</p>',
            *(chat._repr_html_() for chat in cause.conversations),
        ]
    return "\n".join(text), (
        f'<details{" open" * is_open} style="margin: 0.6em 0"><summary style="cursor: pointer">'
        f"<b>{escape(heading)}</b></summary>"
        f'<div style="margin: 0.6em 1.1em">{"".join(html)}</div></details>'
    )
