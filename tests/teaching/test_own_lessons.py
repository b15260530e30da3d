"""An instructor's own lesson: a notebook, and a feedback file beside it."""

import shutil
from pathlib import Path

import pytest

import evalkit as ek
from evalkit.cli import main
from evalkit.teaching.rounds import YourTurn

EXAMPLE = Path(__file__).parents[2] / "examples" / "own-lesson"
IMPORTS = "from evalkit.teaching import Choice, Exercise, Number, Sentence\n"


@pytest.fixture
def write(run_cell):
    def written(text, name="beds"):
        Path("feedback").mkdir(exist_ok=True)
        Path(f"feedback/{name}.py").write_text(IMPORTS + text, encoding="utf-8")

    return written


def test_a_lesson_needs_only_its_predictions_and_is_read_again_after_an_edit(write):
    for diagnosis in ("One is in repair.", "One is on loan..."):
        write(f'PREDICTIONS = {{"beds": Number(question="Beds?", mistakes={{9: "{diagnosis}"}})}}')
        lesson = ek.Lesson("beds")
        lesson.predict("beds", 9)
        assert diagnosis in repr(lesson.check("beds", 8))
    assert repr(lesson.recap()).endswith("- Beds? You said 9.")


def test_feedback_beside_the_notebook_comes_before_the_courses(write):
    write('PREDICTIONS = {"ours": Sentence(question="Why?")}', "01_plan")
    assert ek.Lesson("01_plan").predict("ours", "Because.").opening == "Noted."


@pytest.mark.parametrize("name", ["demo", "example", "../feedback/01_plan", "01_Plan", ""])
def test_a_name_that_is_no_lesson_gets_the_list_of_lessons(name, write):
    write("PREDICTIONS = {}")
    with pytest.raises(ek.EvaluationError, match="There is no lesson.*01_plan.*beds"):
        ek.Lesson(name)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("PREDICTIONS = {", "SyntaxError.*line 2"),
        ("\nPREDICTIONS = {'a': Numbr()}", "line 3: NameError"),
        ("PREDICTIONS = {'a': Number(questoin='?')}", "line 2: TypeError.*questoin"),
        ("predictions = {}", "needs a line such as PREDICTIONS"),
        ("PREDICTIONS = [Number(question='?')]", "PREDICTIONS must be a dict"),
        ("PREDICTIONS = {'a': 9}", r"PREDICTIONS\['a'\] must be a Number, Choice or Sentence"),
        ("EXERCISES = {'a': Number(question='?')}", "must be an Exercise"),
        ("PREDICTIONS = {'a': Number(question='?', mistakes={'9': 'x'})}", "'9' is not a number"),
        ("PREDICTIONS = {'a': Number(question='?', within='1')}", "line 2: within is '1'"),
        ("PREDICTIONS = {'a': Number(question='?', between=9)}", "line 2: between is 9"),
        ("PREDICTIONS = {'a': Choice(question='?', choices='yes')}", "two or more words"),
        ("Choice(question='?', choices=['A', 'B'], mistakes={'C': 'x'})", "'C' is not one of"),
    ],
)
def test_a_mistake_in_the_file_is_named_with_its_place(write, text, message):
    write(text)
    with pytest.raises(ek.EvaluationError, match=f"beds.py.*{message}"):
        ek.Lesson("beds")


def test_the_guides_example_runs_from_the_first_blank_to_the_class_summary(
    page, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(shutil.copytree(EXAMPLE, tmp_path / "learner"))
    notebook = page("ward")
    with pytest.raises(YourTurn):
        notebook.run_all()
    for blank, typed in [("full", "60%"), ("room", "no"), ("report", "We can take two.")]:
        notebook.edit(f'"{blank}", ...', f'"{blank}", {typed}')
    assert "[Solution]" not in notebook.run_all(until="def usable")[-1]
    notebook.edit("return ...", 'return len(beds) - beds.count("repair")')
    shown = "\n".join(notebook.run_all())
    assert "the result is 75%.\nThat counts the beds in repair." in shown
    assert "Right. Your function" in shown
    assert "1 of 2 predictions" in shown and 'Reread "Count the beds"' in shown

    monkeypatch.chdir(EXAMPLE)
    assert main(["class", str(tmp_path / "learner")]) == 0
    assert "Ask next: Which of the two figures" in capsys.readouterr().out
