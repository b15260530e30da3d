import pandas as pd
import pytest

import evalkit as ek
from evalkit.results.evaluation import Evaluation


def warnings(old, new, rule="evidence"):
    """P passed and F failed. A small letter is a slot whose response is empty."""
    rows = [
        (case, version, mark in "Pp", "an answer" if mark.isupper() else None)
        for version, marks in [("A", old), ("B", new)]
        for case, mark in enumerate(marks)
    ]
    runs = pd.DataFrame(rows, columns=["case_id", "version_id", "task_met", "response"])
    cases = pd.DataFrame({"case_id": range(len(old))})
    return ek.compare(Evaluation(cases, runs, ek.Plan("A", "B", rule=rule))).to_dict()["warnings"]


@pytest.mark.parametrize(
    ("old", "new", "count"),
    [
        ("f" * 8 + "P" * 12, "P" * 20, 8),  # The whole gain.
        ("fFPP", "PPPP", 1),  # Half of a gain that is inconclusive.
        (
            "ffFFFF" + "P" * 14,
            "P" * 20,
            2,
        ),  # Less than half, but the pass needs them.
        ("f" * 20, "P" * 20, 20),
    ],
)
def test_empty_responses_that_explain_a_gain_get_a_warning(old, new, count):
    (warning,) = warnings(old, new)
    assert warning.startswith(f"A has {count} empty response")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("f" + "F" * 19, "P" * 20),  # The gain stands without it.
        ("ffFFP", "ffPPP"),  # Both versions have them.
        ("ffpp", "PPPP"),  # The baseline's responses were not saved.
        ("ffff", "pppp"),  # Nobody's were.
    ],
)
def test_other_empty_responses_get_none(old, new):
    assert warnings(old, new) == []
