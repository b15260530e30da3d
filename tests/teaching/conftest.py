import json
import shutil
from pathlib import Path

import pytest

from evalkit.course import NOTEBOOKS


class Page:
    """A notebook in the learner's folder, whose cells are run as JupyterLab sends them."""

    def __init__(self, path, run_cell, ids):
        cells = json.loads(path.read_bytes())["cells"]
        self.cells = {c["id"]: "".join(c["source"]) for c in cells if c["cell_type"] == "code"}
        self.run_cell, self.ids = run_cell, ids

    def find(self, text):
        return next(key for key, source in self.cells.items() if text in source)

    def edit(self, text, new):
        key = self.find(text)
        self.cells[key] = self.cells[key].replace(text, new)

    def run(self, text):
        """Run the first cell that holds the text, and return what it shows."""
        return self._run(self.find(text))

    def run_all(self, until=None):
        """Run from the top, to the end or through the first cell that holds `until`."""
        keys = list(self.cells)
        last = keys.index(self.find(until)) if until else len(keys)
        return [self._run(key) for key in keys[: last + 1]]

    def own(self, source):
        """Run a cell that the learner has inserted."""
        return self.run_cell(source, "8d0c4a52-learner" if self.ids else None)

    def _run(self, key):
        return repr(self.run_cell(self.cells[key], key if self.ids else None))


@pytest.fixture
def page(run_cell):
    """Open a notebook in the current folder, copying it from the course if it is not there."""

    def opened(name, ids=True):
        path = Path(f"{name}.ipynb")
        if not path.exists():
            shutil.copy(NOTEBOOKS / path, path)
        return Page(path, run_cell, ids)

    return opened
