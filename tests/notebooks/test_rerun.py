"""Each solved notebook is run once in a real kernel, to check its outputs and its prose."""

import shutil

import nbformat
from nbclient import NotebookClient

from evalkit.course import DATA, NOTEBOOKS

SOLUTIONS = NOTEBOOKS / "solutions"


def texts(cell):
    """All that a cell shows but its images, for which a figure's text has a checksum."""
    return [
        output.get("text") or {k: v for k, v in output.data.items() if not k.startswith("image/")}
        for output in cell.get("outputs", [])
    ]


def what_changed(saved, folder=SOLUTIONS):
    """Return, by cell number, the outputs that differ from the saved ones, and wrong claims."""
    claims = '__import__("scripts.claims").claims.print_wrong_claims({!r}, globals())'
    rerun = nbformat.v4.new_notebook(metadata=saved.metadata)
    for cell in saved.cells:
        source = cell.source if cell.cell_type == "code" else claims.format(cell.source)
        rerun.cells.append(nbformat.v4.new_code_cell(source))
    NotebookClient(rerun, coalesce_streams=True).execute(cwd=str(folder))
    pairs = enumerate(zip(saved.cells, rerun.cells, strict=True))
    return {number: texts(new) for number, (old, new) in pairs if texts(new) != texts(old)}


def test_a_rerun_gives_the_saved_outputs_and_the_numbers_in_the_prose(solved):
    assert what_changed(solved) == {}, "If the outputs are right, run scripts.build_lessons."


def test_one_changed_label_is_noticed_in_the_outputs_and_in_the_prose(tmp_path):
    shutil.copytree(DATA / "system-evaluation", tmp_path / "data" / "system-evaluation")
    runs = tmp_path / "data" / "system-evaluation" / "runs.csv"
    runs.write_bytes(runs.read_bytes().replace(b"From 09:00.,TRUE", b"From 09:00.,FALSE"))
    saved = nbformat.read(SOLUTIONS / "01_plan.ipynb", as_version=4)
    changed = what_changed(saved, tmp_path)
    assert {saved.cells[number].cell_type for number in changed} == {"code", "markdown"}
    assert "the prose says" in str(changed)


def test_changed_plotted_data_are_noticed_in_that_cell_alone():
    saved = nbformat.read(SOLUTIONS / "04_decide.ipynb", as_version=4)
    (figure,) = (cell for cell in saved.cells if "ek.plots.case_changes" in cell.source)
    # Only the bars change: the title and the summary in words stay as they were.
    figure.source = (
        "from matplotlib.axes import Axes\n"
        "barh = Axes.barh\n"
        "Axes.barh = lambda axes, y, width, *a, **k: barh(axes, y, 0.9 * width, *a, **k)\n"
        f"picture = {figure.source}\n"
        "Axes.barh = barh\n"
        "picture"
    )
    saved.cells = saved.cells[: saved.cells.index(figure) + 1]
    assert list(what_changed(saved)) == [len(saved.cells) - 1]
