"""A prediction's own recipe is marked right, and no open text gives its result away."""

import json
import re
from math import sqrt
from statistics import NormalDist

import pytest

from evalkit.course import NOTEBOOKS
from evalkit.teaching.cells import named, read_cells
from evalkit.teaching.feedback import load_feedback
from evalkit.teaching.predictions import Choice, Number
from scripts.claims import WORDS
from scripts.pin_release import PINS

below = NormalDist().cdf

# What a learner gets by following the question or its diagnosis, from the numbers on the page.
RECIPES = {
    "00_start": {"mean": [100 * 3 / 4]},
    "01_plan": {
        "completed-only": [100 * 12 / 13],
        "total": [8 * 2],
        "planned-rate": [100 * 12 / 16],
    },
    "02_behavior": {
        "labeled-crash": [12],
        "points": [75 - 62.5],
        "followed-rules": [12 - 1],
        "unknown": [10 - 1],
    },
    "03_grader": {"audited": [15 + 13], "lazy": [100 * (10 + 11) / 28]},
    "05_events": {"kept-rule": [4 - 3], "crash": [4 - 1]},
    "06_signals": {"rows": [1 + 2], "joined": [100 * 3 / 4]},
    # The middle half of a bell curve is 1.35 standard deviations wide.
    "07_calibrate": {"pairs": [100 * below((0.91 - 0.87) / (sqrt(2) * (0.92 - 0.87) / 1.35))]},
    "08_gate": {"teams": [100 / 2], "clean-run": [100 * 0.9**15]},
    "09_uncertainty": {
        "more-trials": [100 * (2 * below(2 * sqrt(20 / 500)) - 1)],
        "small-edit": [100 * (1 - 0.95**20)],
        "low-end": [12.5 - times * 44 / root for times, root in [(2, 3), (2, 2.83), (2.36, 2.83)]],
        "against": [100 * (12 - 11) / 16],
    },
    "10_sample_size": {
        "equal": [100 / 2],
        "crashes": [100 * (1 - 0.99**400)],
        "power": [100 * below(5 / (100 * sqrt(0.25 / 100)) - 2)],
        "half-the-gain": [4 * 1300, 8 * 0.25 / 0.02**2],
        "every-time": [100 * 0.8**5],
    },
    "11_behavior_tests": {"luck": [100 * (1 - 0.92**5), 5 * 8]},
    "12_model_grader": {"swapped": [48 - 8], "supported": [48], "corrected": [72 + 28 * 6 / 12]},
    "14_your_results": {
        "planned": [81.8 * 170 / 200],
        "corrected": [100 * (143 * 39 / 46 + 27 * 1 / 4) / 200],
    },
    "17_run_and_repair": {
        "resumed": [40 - 22 - 5],
        "fresh": [5 / 2, 5, (0 + 5 + 10 + 0 + 0) / 5],
        "teams": [100 * (1 - (1 - share) ** 20) for share in (0.083, 5 * 0.02)],
    },
    "18_cheaper": {
        "address": [(600 * 5.0 - 517 * 12.6) / 83],
        "bill": [(11 * 0.2151 + 589 * 0.0061 / 2) / (600 * 0.0061)],
        "pilots": [100 * (1 - share) ** 30 for share in (11 / 600, 1 / 50)],
    },
}


def result_of(lesson, key):
    """Return what the solved notebook computed for a prediction, as its check showed it."""
    cells = read_cells(NOTEBOOKS / "solutions" / f"{lesson}.ipynb")
    (shown,) = (cell.output for cell in cells if key in named("check", cell.source))
    return re.search(r'he result is "?(-?[\d,]+(?:\.\d+)?|[^"]+)', shown)[1].replace(",", "")


def place_of(notebook, key):
    return next(n for n, cell in enumerate(notebook.cells) if key in named("predict", cell.source))


@pytest.mark.parametrize(("lesson", "key"), [(n, key) for n in RECIPES for key in RECIPES[n]])
def test_following_a_predictions_recipe_is_marked_right(lesson, key):
    prediction, result = load_feedback(lesson).PREDICTIONS[key], float(result_of(lesson, key))
    for exact in RECIPES[lesson][key]:
        for answer in (exact, round(exact, 1), round(exact)):
            assert prediction.judge(answer, result) == (True, None)


def test_the_shortcut_is_right_in_a_copy_that_checks_the_padded_low_end():
    prediction = load_feedback("09_uncertainty").PREDICTIONS["low-end"]
    assert all(prediction.judge(answer, -34.0)[0] for answer in range(-34, -16))
    assert "go two of those below" in prediction.judge(12.5 - 44 / sqrt(8), -34.0)[1]
    assert "divide by the square root" in prediction.judge(12.5 - 2 * 44, -34.0)[1]


def test_a_released_copy_of_lesson_09_marks_its_own_recipe_right(run_cell):
    cells = json.loads((PINS / "9767824" / "lessons.json").read_bytes())["09_uncertainty"]
    run_cell(cells[0])
    run_cell(next(cell for cell in cells if "changes = ek.compare_cases" in cell))
    run_cell('lesson.predict("low-end", -19)')
    reply = run_cell(next(cell for cell in cells if "low-end" in named("check", cell)))
    assert repr(reply) == "Close enough. You predicted -19 points, and the result is -34 points."
    assert "Right at first try: 1 of 5" in repr(run_cell("lesson.recap()"))


def test_each_known_mistake_can_be_typed_and_gets_its_own_diagnosis(name, feedback):
    for key, prediction in feedback[0].items():
        if isinstance(prediction, Number):
            result = float(result_of(name, key))
            for mistake, diagnosis in prediction.mistakes.items():
                if not isinstance(mistake, str):
                    answer = prediction.read(f"{mistake:.4f}{prediction.unit}")
                    assert prediction.judge(answer, result) == (False, diagnosis), key


def test_a_tolerance_that_a_question_states_is_the_one_that_marks_it(copy, feedback):
    for key, prediction in feedback[0].items():
        question = copy.cells[place_of(copy, key) - 1].source
        for stated in re.findall(r"Within (\w+) (?:points )?is close enough", question):
            assert prediction.within == float(WORDS.get(stated, stated)), key


def test_no_open_text_after_a_prediction_gives_its_result(name, copy, feedback):
    """Small counts, and numbers that the learner has met before, could stand for anything."""
    for key, prediction in feedback[0].items():
        place = place_of(copy, key)
        later = [cell.source for cell in copy.cells[place + 1 :]]
        text = re.sub(r"(?s)</summary>.*?</details>", "", "\n".join(later))
        if isinstance(prediction, Number) and abs(result := float(result_of(name, key))) > 20:
            ways = {f"{result:,g}", f"{result:,.0f}"}
            written = rf"(?<![\w.,=])(?:{'|'.join(map(re.escape, ways))})(?![\w.,]?\d)"
            before = "\n".join(cell.source for cell in copy.cells[:place])
            assert re.search(written, before) or not re.search(written, text), key
        # A choice that the question does not list has to be found, so nothing may name it.
        if isinstance(prediction, Choice) and result_of(name, key) not in copy.cells[place].source:
            assert result_of(name, key).lower() not in text.lower(), key
