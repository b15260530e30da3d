"""What the engine reads from a notebook's file: the order of its cells, and its solutions."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

OWN_RESULTS = "own-results"  # The tag of a cell that needs no round before it.
NO_SOLUTIONS = "no-solutions.txt"  # Beside a notebook, this file keeps solutions out of feedback.


@dataclass(frozen=True)
class Cell:
    """A code cell, with the heading that it stands under and the text of its saved output."""

    id: str
    source: str
    heading: str
    tags: list[str]
    output: str


def read_cells(path: Path) -> list[Cell]:
    """Return a notebook's code cells, or none if it is absent or damaged: the lesson goes on."""
    cells, heading = [], ""
    try:
        for cell in json.loads(path.read_bytes())["cells"]:
            source = "".join(cell["source"])
            if cell["cell_type"] == "code":
                shown = (out.get("data", {}).get("text/plain", "") for out in cell["outputs"])
                tags, output = cell["metadata"].get("tags", []), "\n".join(map("".join, shown))
                cells.append(Cell(cell.get("id", ""), source, heading, tags, output))
            elif headings := re.findall(r"^##? (.+)", source, re.MULTILINE):
                heading = re.sub("<!--.*?-->", "", headings[-1]).strip()
    except (OSError, ValueError, KeyError, TypeError):
        return []
    return cells


def named(method: str, source: str) -> list[str]:
    """Return the first argument of each call such as `lesson.predict("name", ...)`."""
    call = rf"""^[^#\n]*\b{method}\(\s*(["'])(.+?)\1"""
    return [name for _, name in re.findall(call, source, re.MULTILINE)]


def solution_of(exercise: str, solved: list[Cell]) -> str:
    """Return an exercise's solved code without the line that checks it, or "" if there is none."""
    source = next((cell.source for cell in solved if exercise in named("check", cell.source)), "")
    check = rf"""^.*\.check\(\s*["']{re.escape(exercise)}["']"""
    return re.split(check, source, flags=re.MULTILINE)[0].strip()


def results_of(prediction: str, solved: list[Cell]) -> list[str]:
    """Return a prediction's result, as the saved output of its check shows it."""
    outputs = "\n".join(cell.output for cell in solved if prediction in named("check", cell.source))
    return re.findall(r"[Tt]he result is (.+)\.$", outputs, re.MULTILINE)


def section_of(prediction: str, cells: list[Cell]) -> str:
    """Return the heading under which a prediction is made, or "" if there is none."""
    return next((c.heading for c in cells if prediction in named("predict", c.source)), "")
