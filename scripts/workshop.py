"""Assemble the solved workshop from its outline, workshop.md, and the cells tagged `workshop`."""

from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from evalkit.course import NOTEBOOKS

OUTLINE = Path(__file__).with_suffix(".md")


def workshop() -> nbformat.NotebookNode:
    """Return the solved workshop, not yet executed."""
    _, *parts = OUTLINE.read_text(encoding="utf-8").split("\n---\n")
    cells = [cell for part in parts for cell in _cells(part.strip())]
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"
    return new_notebook(cells=cells)


def _cells(part: str) -> list[nbformat.NotebookNode]:
    if part.startswith("include "):
        name = part.removeprefix("include ")
        solved = nbformat.read(NOTEBOOKS / "solutions" / f"{name}.ipynb", as_version=4)
        return [cell for cell in solved.cells if "workshop" in cell.metadata.get("tags", [])]
    if part.startswith("```python"):
        return [new_code_cell(part.removeprefix("```python").removesuffix("```").strip())]
    return [new_markdown_cell(part)]
