"""The figures of lessons 17 and 18."""

from typing import Any

import pandas as pd

from evalkit.plots.colors import BLUE, GRAY, INK, LIGHT_BLUE, RED
from evalkit.plots.figure import Picture, drawing, finish

SHOWN = 40


def shrinking(
    chosen_on: pd.Series, on_fresh: float, interval: tuple[float, float], true: pd.Series
) -> Picture:
    """Draw each patch's gain on the cases that chose the winner, then the winner's on fresh cases,
    and each one's true gain. All are in points."""
    best, rows = chosen_on.idxmax(), range(len(chosen_on))
    panels = {
        "Chosen on": chosen_on,
        "Confirmed on fresh cases": pd.Series({best: on_fresh}),
        "True, on traffic": true,
    }
    left, right = min(0, interval[0], *chosen_on), 1.25 * max(1, interval[1], *chosen_on, *true)
    with drawing(height=3.3) as figure:
        three = figure.subplots(1, 3, sharex=True, sharey=True)
        for axes, (name, gains) in zip(three, panels.items(), strict=True):
            for patch, gain in gains.items():
                row, wins = chosen_on.index.get_loc(patch), patch == best
                axes.barh(
                    row,
                    gain,
                    0.62,
                    fc=LIGHT_BLUE if wins else "white",
                    ec=BLUE if wins else GRAY,
                    lw=1 + wins,
                )
                end = interval[1] if axes is three[1] else max(gain, 0)
                weight = "bold" if wins else "normal"
                axes.text(end + right / 40, row, f"{gain:+.1f}", va="center", weight=weight)
            axes.set(title=name, xlim=(left, right))
            axes.tick_params(axis="y", length=0)
        row = chosen_on.index.get_loc(best)
        three[1].plot(interval, [row, row], "|-", color=INK, markersize=9)
        three[1].text(right / 40, row + 0.62, "with its 95% interval", va="center", size=9)
        three[0].set_yticks(rows, chosen_on.index)
        three[0].set_ylim(len(rows) - 0.15, -0.6)
        figure.supxlabel("Gain in task rate, in points", size=11)
        title = (
            f'The patch "{best}" was chosen for {chosen_on[best]:+.1f} points, '
            f"and is worth {true[best]:+.1f}"
        )
        details = " ".join(
            f"{name}: {', '.join(f'{patch} {gain:+.1f}' for patch, gain in gains.items())}."
            for name, gains in panels.items()
        )
        return finish(figure, title, details)


def pilot_costs(pilots: pd.DataFrame, limit: float, ratio: float) -> Picture:
    """Draw the first pilots' intervals for the cost, against its limit and the full run's ratio."""
    met = pilots["high"] < limit
    shown = pilots.head(SHOWN).set_axis(range(1, min(SHOWN, len(pilots)) + 1))
    with drawing(height=3.9) as figure:
        axes = figure.subplots()
        for number, pilot in shown.iterrows():
            color, marker = (RED, "s") if pilot["high"] < limit else (GRAY, "o")
            axes.plot([number, number], [pilot["low"], pilot["high"]], color=color, lw=1.6)
            axes.plot(number, pilot["ratio"], marker, color=color, ms=4)
        beside: dict[str, Any] = {"transform": axes.get_yaxis_transform(), "va": "center"}
        for value, name, style in [(limit, "Limit", "--"), (ratio, "Full run", "-")]:
            axes.axhline(value, color=INK, ls=style, lw=1.2)
            axes.text(1.01, value, f"{name}: {value:.2f}", **beside)
        if met.any():
            typical = pilots.loc[met, "ratio"].median()
            axes.text(1.01, 0.9 * typical, 'Squares: "met"', color=RED, weight="bold", **beside)
        axes.set_yscale("log")
        ticks = [0.25, 0.5, 1, 2, 4, 8]
        axes.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
        axes.minorticks_off()
        axes.set_xlabel(f"The first {len(shown)} pilots, each with its 95% interval")
        axes.set_ylabel("Mean cost, as a multiple\nof the baseline's")
        title = f"{met.mean():.0%} of pilots meet the limit on cost, though the full run is at "
        title += f"{ratio:.2f}"
        details = f"{met.head(SHOWN).sum()} of the first {len(shown)} lie wholly below {limit:g}."
        return finish(figure, title, details)
