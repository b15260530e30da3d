"""What a rerun cannot show about the saved notebooks, and what every lesson must have."""

import json
import re

from evalkit.course import NOTEBOOKS
from evalkit.teaching.cells import read_cells, section_of
from evalkit.teaching.predictions import Choice, Number, Sentence


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def plain(output):
    return output.get("text") or output.get("data", {}).get("text/plain", "")


def test_every_cell_was_executed_and_none_may_raise(solved):
    code = [cell for cell in solved.cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert not re.search(r"raises-exception|skip-execution", json.dumps(code), re.I)


def test_outputs_hold_no_warning_local_path_or_truncation(solved):
    for output in outputs(solved):
        assert output.output_type != "error" and output.get("name") != "stderr"
        shown = plain(output) + output.get("data", {}).get("text/html", "")
        assert not re.search(r"Warning:| at 0x|/tmp/|/work/|/home/|/root/|/Users/|[A-Z]:\\", shown)
        assert not re.search(r"\.\.\.</t[dh]>|^\.\.+ |rows x \d+ columns|Length: \d", shown, re.M)


def test_every_figure_has_a_text_alternative_and_a_checksum(solved):
    for output in outputs(solved):
        if "image/png" in output.get("data", {}):
            assert plain(output).startswith(output.metadata["image/png"]["alt"])
            assert "Checksum of the plotted values" in plain(output)


def test_solved_answers_and_solutions_are_all_accepted(solved, feedback):
    predictions, exercises = feedback
    texts = list(map(plain, outputs(solved)))
    marked = sum(not isinstance(prediction, Sentence) for prediction in predictions.values())
    accepted = ("Right. The result is", "Close enough.")
    assert sum(text.startswith(accepted) for text in texts) == marked
    assert sum(text.startswith("Right. Your function") for text in texts) == len(exercises)
    assert all("save=False" in cell.source for cell in solved.cells if "ek.Lesson(" in cell.source)


def test_each_exercise_rejects_its_typical_mistakes_and_a_typed_in_answer(feedback):
    for key, exercise in feedback[1].items():
        assert exercise.mistakes, key
        for diagnosis, mistake in exercise.mistakes.items():
            reply = exercise.check(mistake, "")
            assert reply.tone == "wrong" and diagnosis in reply.parts, key

        def typed_in(*_, exercise=exercise, **__):
            return exercise.expected(*exercise.inputs[0].values())

        assert exercise.check(typed_in, "").tone == "wrong", key


def test_each_prediction_has_a_diagnosis_and_a_section_to_reread(name, feedback):
    for key, prediction in feedback[0].items():
        assert section_of(key, read_cells(NOTEBOOKS / f"{name}.ipynb")) and prediction.mistakes, key
        if isinstance(prediction, Choice):
            assert set(prediction.mistakes) <= set(prediction.choices), key


def test_links_between_notebooks_lead_somewhere(solved):
    for target in re.findall(
        r"\]\(([^)#:]+)[)#]", "\n".join(c.source for c in solved.cells if c.cell_type == "markdown")
    ):
        assert (NOTEBOOKS / target).is_file()


def test_a_lesson_has_its_rounds_exercises_figure_and_recap(name, solved, feedback):
    if not re.match(r"(?!00)\d\d_", name):
        assert solved.cells[0].source.startswith("# ")
        return
    predictions, exercises = feedback
    assert 3 <= sum(isinstance(p, Number | Choice) for p in predictions.values()) <= 6
    assert len(exercises) >= 2
    assert any("image/png" in output.get("data", {}) for output in outputs(solved))
    assert any(cell.source == "lesson.recap()" for cell in solved.cells)
    assert "(an estimate)" in solved.cells[0].source
