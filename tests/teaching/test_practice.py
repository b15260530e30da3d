"""The notebook's `Practice`, and the command's folder and text."""

import numpy as np
import pandas as pd
import pytest

import evalkit as ek
from evalkit.course import NOTEBOOKS
from evalkit.teaching.practice import Practice
from evalkit.teaching.practice.command import practice
from evalkit.teaching.practice.key import TRAPS

CLEAN, SKIPPED_AND_LENIENT, MISSING = 26, 23, 3
FILES = ["cases.csv", "plan.toml", "runs.csv"]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("verdict", "traps"),
    [
        ("do not release", ["confirmation", "grader"]),
        ("do_not_release", {"Grader", " confirmation"}),
        ("Do not release.", "a skipped confirmation, lenient grader"),
        ("do not release", pd.Series(["grader", "confirmation", "grader"])),
    ],
)
def test_a_right_answer_is_accepted_however_it_is_typed(verdict, traps):
    assert Practice(SKIPPED_AND_LENIENT).check(verdict=verdict, traps=traps).tone == "right"


@pytest.mark.parametrize("traps", [[], None, "none", ["None"], ""])
def test_a_set_can_have_no_trap(traps):
    reply = Practice(CLEAN).check(verdict="Passes the demonstration rule", traps=traps)
    assert reply.tone == "right" and "This set has no trap." in repr(reply)


def test_a_missed_trap_comes_with_its_rows_and_its_lesson():
    problem = Practice(MISSING)
    slots = ek.align_evaluation(problem.data.cases, problem.data.runs, problem.data.plan)
    reply = problem.check(verdict="inconclusive", traps=[])
    text = repr(reply)
    assert reply.tone == "wrong" and "Your verdict is right" in text
    assert "You missed `missing`" in text and "lesson 01" in text
    lost = set(slots.loc[slots["status"] == "missing", "case_id"])
    assert {case for case in slots["case_id"] if f"{case} (trial" in text} == lost != set()


def test_a_wrongly_named_trap_is_refuted_with_the_figures():
    problem = Practice(CLEAN)
    bad = problem.data.runs.query("~task_met")
    text = repr(problem.check(verdict="passes", traps=[trap.name for trap in TRAPS]))
    assert text.count("but it is not in this set") == len(TRAPS)
    assert f"passes {bad['judge_pass'].sum()} of the {len(bad)} bad results" in text
    assert "lies wholly above zero" in text and "No run crashed." in text


@pytest.mark.parametrize("verdict", ["passes", "inconclusive"])
def test_a_wrong_verdict_is_wrong_even_with_the_right_traps(verdict):
    reply = Practice(SKIPPED_AND_LENIENT).check(verdict=verdict, traps=["confirmation", "grader"])
    assert reply.tone == "wrong"
    assert "The verdict: Do not release." in repr(reply) and "lesson 04" in repr(reply)


@pytest.mark.parametrize(
    ("answer", "opening"),
    [
        ({}, "Not attempted."),
        ({"verdict": "passes"}, "Not attempted."),
        ({"verdict": ..., "traps": []}, "Not attempted."),
        ({"verdict": "passes", "traps": [...]}, "Not attempted."),
        ({"verdict": "conclusive", "traps": []}, "Not checked."),
        ({"verdict": None, "traps": 3}, "Not checked."),
        ({"verdict": ["passes"], "traps": [["grader"]]}, "Not checked."),
        ({"verdict": "passes", "traps": np.array(3)}, "Not checked."),
        ({"verdict": "passes", "traps": ["<b>gradr</b>"]}, "Not checked."),
    ],
)
def test_a_blank_or_unreadable_answer_gives_nothing_away(answer, opening):
    first, second = (Practice(seed).check(**answer) for seed in (CLEAN, SKIPPED_AND_LENIENT))
    assert first.opening == opening and first._repr_html_() == second._repr_html_()
    assert "<b>" not in first._repr_html_()


def test_editing_the_data_for_a_what_if_leaves_the_key_alone():
    problem = Practice(CLEAN)
    problem.data.runs["confirmed"] = False
    assert problem.check(verdict="passes", traps=[]).tone == "right"


@pytest.mark.parametrize(("seed", "rule"), [(999, "demonstration"), (np.int64(1000), "evidence")])
def test_brief_states_the_rule_and_defines_every_trap(seed, rule):
    text = repr(Practice(seed))
    assert f"the {rule} rule" in text and "Otherwise: inconclusive." in text
    assert all(trap.definition in text for trap in TRAPS)


def test_every_lesson_to_reread_exists():
    assert all((NOTEBOOKS / f"{trap.lesson}.ipynb").is_file() for trap in TRAPS)


@pytest.mark.parametrize("seed", [-1, 1.5, "7", True, None, ...])
def test_a_bad_seed_is_refused_before_anything_is_written(seed, tmp_path):
    with pytest.raises(ek.EvaluationError, match="whole number, 0 or more"):
        practice(seed, tmp_path / "set", answers=False)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("seed", [0, 1000])
def test_folder_holds_the_notebooks_evaluation(seed, tmp_path):
    folder = tmp_path / "new" / "my set"
    practice(seed, folder, answers=False)
    read, data = ek.read_evaluation(folder), Practice(seed).data
    assert sorted(contents(folder)) == FILES and b"\r" not in b"".join(contents(folder).values())
    assert read.plan == data.plan and read.inferred == ()
    pd.testing.assert_frame_equal(read.cases.reset_index(drop=True), data.cases)
    pd.testing.assert_frame_equal(read.runs.reset_index(drop=True), data.runs)


@pytest.mark.parametrize(
    ("seed", "verdict", "traps"),
    [
        (CLEAN, "Passes the demonstration rule", "none"),
        (SKIPPED_AND_LENIENT, "Do not release", "confirmation, grader"),
        (MISSING, "Inconclusive", "missing"),
    ],
)
def test_answers_come_only_when_asked_for_and_leave_the_folder_alone(
    seed, verdict, traps, tmp_path
):
    told = practice(seed, tmp_path, answers=False)
    (tmp_path / "notes.txt").write_bytes(b"mine")
    before = contents(tmp_path)
    key = practice(seed, tmp_path, answers=True)
    assert f"Verdict: {verdict}\n" in key and f"Traps: {traps}\n" in key
    assert verdict not in told and "Rows of" not in told
    assert contents(tmp_path) == before
    assert all(len(line) < 80 for line in f"{told}\n{key}".replace(str(tmp_path), "").split("\n"))


@pytest.mark.parametrize("answers", [False, True])
@pytest.mark.parametrize("name", FILES)
def test_a_learners_different_file_stops_all_writing(name, answers, tmp_path):
    (tmp_path / name).write_bytes(b"mine")
    with pytest.raises(ek.EvaluationError, match=f"{name} already exists"):
        practice(1, tmp_path, answers)
    assert contents(tmp_path) == {name: b"mine"}


def test_an_edit_of_the_same_length_is_kept_too(tmp_path):
    practice(1, tmp_path, answers=False)
    runs = tmp_path / "runs.csv"
    runs.write_bytes(edited := runs.read_bytes().replace(b"TRUE", b"true", 1))
    with pytest.raises(ek.EvaluationError, match="differs"):
        practice(1, tmp_path, answers=True)
    assert runs.read_bytes() == edited


def test_a_half_written_folder_is_completed(tmp_path):
    practice(1, tmp_path, answers=False)
    whole = contents(tmp_path)
    (tmp_path / "runs.csv").unlink()
    practice(1, tmp_path, answers=False)
    assert contents(tmp_path) == whole


@pytest.mark.parametrize("below", ["", "inside"])
def test_a_file_in_the_folders_place_is_refused(below, tmp_path):
    (tmp_path / "set").write_bytes(b"mine")
    with pytest.raises(ek.EvaluationError, match="Give another folder"):
        practice(1, tmp_path / "set" / below, answers=False)
    assert contents(tmp_path) == {"set": b"mine"}


def test_crashes_name_the_trap_of_errors_and_no_is_asked_which_verdict():
    problem = Practice(CLEAN)
    assert "You named `errors`" in repr(problem.check("passes", "crashes"))
    assert '"do not release" or "inconclusive"?' in repr(problem.check("no", []))


def test_the_key_gives_no_advice_on_changing_the_plan():
    advice = 'errors = "failures"'
    problems = map(Practice, range(1, 60))
    problem = next(p for p in problems if advice in repr(ek.compare(p.data).decision))
    reply = repr(problem.check("inconclusive", []))
    assert "The verdict:" in reply and advice not in reply
