import pandas as pd
import pytest

import evalkit as ek
from evalkit.plots.slices import MOST_SLICES, slice_rates


def picture(results, versions=("A", "B")):
    """`results` maps a slice to one string per version, with a P or an F for each case."""
    rows = [
        (f"{name}-{n}", name, version, mark == "P")
        for name, marks in results.items()
        for version, per_case in zip(versions, marks, strict=True)
        for n, mark in enumerate(per_case)
    ]
    table = pd.DataFrame(rows, columns=["case_id", "slice", "version_id", "task_met"])
    cases, plan = table[["case_id", "slice"]].drop_duplicates(), ek.Plan(*versions)
    slots = ek.align_evaluation(cases, table.drop(columns="slice"), plan)
    return slice_rates(ek.score_slices(slots, plan), plan)


def test_title_names_the_largest_loss_and_the_worst_slice_comes_first():
    assert picture({"dates": ("FF", "PF"), "fees": ("PPPP", "PFFF")}).summary == (
        "B loses most on fees: -75.0 points. fees: A 100.0%, B 25.0%; dates: A 0.0%, B 50.0%."
    )


def test_no_loss_is_claimed_when_no_slice_fell():
    assert picture({"fees": ("PF", "FP")}).summary.startswith("B scores no lower than A on any")


def test_a_lone_version_is_drawn_by_its_own_rate():
    drawn = picture({"dates": ["PP"], "fees": ["PF"]}, versions=["A"])
    assert drawn.summary.startswith("A scores lowest on fees: 50.0%")


def test_of_many_slices_the_worst_are_kept():
    drawn = picture({f"s{n}": ("P", "P") for n in range(40)} | {"z": ("P", "F")})
    assert drawn.summary.count(": A ") == MOST_SLICES and "z: A 100.0%, B 0.0%" in drawn.summary


def test_names_stay_text():
    drawn = picture({"$\\nope$ \x1b[31m": ("P", "F")}, versions=["_old", "$new$"])
    assert drawn.summary.startswith("$new$ loses most on $\\nope$ \\x1b[31m")


def test_another_table_is_refused_with_the_remedy():
    with pytest.raises(ek.EvaluationError, match="score_slices"):
        slice_rates(pd.DataFrame({"change": [0.5]}), ek.Plan("A", "B"))
