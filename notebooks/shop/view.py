"""Show conversations and tables of them, as HTML in a notebook and as text anywhere else."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from html import escape
from itertools import groupby
from typing import Any

import pandas as pd

Steps = Iterable[tuple[str, dict[str, Any]]]

_NO_MATH = "tex2jax_ignore mathjax_ignore"  # Or a notebook reads dollar signs as mathematics.
# Inline and translucent, so that they suit both themes and survive an untrusted notebook.
_SPEECH = "padding: 0.3em 0.7em; border-radius: 6px; background-color: rgba({})"
_QUIET = "padding: 0 0.7em; font-family: monospace; font-size: 0.9em"
_STYLES = {
    "Customer": _SPEECH.format("60, 130, 220, 0.2"),
    "Assistant": _SPEECH.format("128, 128, 128, 0.14"),
    "tool": _QUIET,
    "record": _QUIET,
}


@dataclass(frozen=True, repr=False)
class Shown:
    """Something for a notebook to display."""

    text: str
    html: str

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return self.html


def table(rows: pd.DataFrame, caption: str = "") -> Shown:
    """Show a table of people's words whole, flush left, and never as markup or mathematics."""
    cells = [[str(value) for value in row] for row in [rows.columns, *rows.to_numpy(object)]]
    cells = cells if len(rows) else []
    body = ""
    for number, row in enumerate(cells):
        tag = "td" if number else "th"
        tagged = (f'<{tag} style="text-align: left">{escape(cell)}</{tag}>' for cell in row)
        body += f"<tr>{''.join(tagged)}</tr>"
    lines = [caption, *(" | ".join(row).rstrip() for row in cells)]
    return Shown(
        "\n".join(map(_printable, filter(None, lines))),
        f'<div class="{_NO_MATH}" style="max-width: 60em"><p>{escape(caption)}</p>'
        f'<table style="margin-left: 0; table-layout: auto"><tbody>{body}</tbody></table></div>',
    )


def as_text(title: str, steps: Steps) -> str:
    """Write a line for each turn, tool call and change."""
    lines = [title, *(f"{who:>9}  {what}" for who, what in _lines(steps))]
    return "\n".join(map(_printable, filter(None, lines)))


def as_html(title: str, steps: Steps) -> str:
    """Lay the same lines out as a chat."""
    rows = "".join(
        '<div style="display: flex; align-items: baseline; margin: 0.25em 0">'
        f'<div style="width: 5.5em; flex-shrink: 0; opacity: 0.75">{who}</div>'
        f'<div style="{_STYLES[who]}; min-width: 0; overflow-wrap: anywhere">{escape(what)}</div>'
        "</div>"
        for who, what in _lines(steps)
    )
    return (
        f'<div class="{_NO_MATH}" style="max-width: 48em; line-height: 1.4; '
        "margin: 0.5em 0; padding: 0.5em 0.9em; border: 1px solid rgba(128, 128, 128, 0.45); "
        f'border-radius: 6px"><strong>{escape(title)}</strong>{rows}</div>'
    )


def _lines(steps: Steps) -> Iterator[tuple[str, str]]:
    """Yield who and what for each step. A line that repeats is given once, with its count."""
    for (who, what), repeats in groupby(_each_line(steps)):
        times = len(list(repeats))
        yield who, what if times == 1 else f"{what} [{times} times in a row]"


def _each_line(steps: Steps) -> Iterator[tuple[str, str]]:
    for name, detail in steps:
        if name in ("customer", "assistant"):
            yield name.title(), detail["text"] + (" [leaves]" if detail.get("left") else "")
        elif name == "tool":
            yield "tool", f"{detail['tool']}({detail['about']}) → {detail['result']}"
        elif name == "change":
            yield "record", f"{detail['item']}: {detail['field']} = {detail['value']}"


def _printable(line: str) -> str:
    return line if line.isprintable() else repr(line)[1:-1]
