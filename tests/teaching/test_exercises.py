import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalkit.teaching.differences import Facts, difference
from evalkit.teaching.exercises import Exercise

DOUBLE = Exercise(
    hint="Multiply.",
    inputs=[{"values": pd.Series([2, 2])}, {"values": pd.Series([1, 5])}],
    expected=lambda values: 2 * values,
    mistakes={"That squares them.": lambda values: values**2},
)


def reply(function):
    return repr(DOUBLE.check(function, "return 2 * values"))


def test_unfinished_wrong_and_right_are_told_apart():
    assert reply(lambda values: ... * values).startswith("Not finished yet.")
    assert reply(lambda values: [... for _ in values]).startswith("Not finished yet.")
    assert reply(lambda values: values + 2).startswith("Not yet.")
    assert reply(lambda values: [v + v for v in values]).startswith("Right.")
    assert reply(lambda values: 2 * values.to_numpy()[...]).startswith("Right.")


def test_a_wrong_function_is_told_on_which_input_and_how():
    text = reply(lambda values: values * values)
    assert "your result for row 0 is `1`, and should be `2`" in text
    assert "That squares them." in text
    assert "Input: values: value row 0 1 1 5" in " ".join(text.split())


def test_a_function_that_raises_or_returns_nothing_gets_a_reply():
    assert "raised `KeyError: 'x'`" in reply(lambda values: values["x"])
    assert "a.all()`. `and`, `or`, `not` and `if` need" in reply(lambda values: values and 2)
    assert "returned nothing" in reply(lambda values: None)
    assert "no parentheses" in reply(4)


def test_feedback_says_what_an_input_function_does_and_shows_tidy_numbers():
    def system():
        """Answer a tenth."""
        return 0.1

    exercise = Exercise(hint="", inputs=[{"f": system}], expected=lambda f: 7 * f(), mistakes={})
    text = repr(exercise.check(lambda f: 1, ""))
    assert "system\nAnswer a tenth." in text and "Expected:\n0.7\n" in text


def test_a_function_that_edits_its_input_spoils_no_later_try():
    def vandal(values):
        values[:] = 0

    reply(vandal)
    assert DOUBLE.inputs[1]["values"].tolist() == [1, 5]


def test_the_hint_and_the_solution_are_folded_and_the_learners_text_stays_text():
    html = DOUBLE.check(lambda values: "<img src=x>", "return 2 * values")._repr_html_()
    assert "<img" not in html
    assert html.index("<details>") < html.index("Multiply.") < html.index("return 2 * values")


def test_an_empty_solution_is_not_offered():
    assert repr(DOUBLE.check(lambda values: values, "")).endswith("[Hint]")


def test_the_reply_names_the_blank_that_is_left(run_cell):
    function = run_cell(
        "def double(values):\n"
        "    factor = 2  # Or ... anything.\n"
        "    note = 'working...'\n"
        "    ...\n"
        "    return values\n"
        "double"
    )
    assert reply(function).splitlines()[:3] == [
        "Not finished yet. Replace the `...` in this line and run the cell again, "
        "or go on without it.",
        "...",
        "[Hint]",
    ]


def test_a_broken_expected_function_earns_no_pass():
    def broken(values):
        raise KeyError("x")

    exercise = Exercise(hint="", inputs=DOUBLE.inputs, expected=broken, mistakes={})
    with pytest.raises(KeyError):
        exercise.check(broken, "")


def test_feedback_displays_only_the_columns_under_discussion():
    exercise = Exercise(
        hint="",
        inputs=[{"table": pd.DataFrame({"score": [0.5], "essay": ["Long"]})}],
        expected=lambda table: table.assign(twice=2 * table["score"]),
        mistakes={},
        show=["score"],
    )
    text = repr(exercise.check(lambda table: table.assign(twice=0), ""))
    assert "score  twice" in text and "essay" not in text


TABLE = pd.DataFrame({"rate": [0.5, np.nan]}, index=pd.Index(["q1", "q2"], name="case"))
SHARES = pd.Series({"fees": 0.5, "dates": 0.25}).rename_axis("slice")
ROWS = pd.Series([True, False, False], index=[0, 2, 5])


@pytest.mark.parametrize(
    ("got", "wanted"),
    [
        (TABLE.iloc[::-1].assign(extra=1).astype("Float64"), TABLE),
        (TABLE.iloc[::-1].reset_index(), TABLE),
        (TABLE.reset_index().to_dict("records"), TABLE),
        ({"dates": 0.25, "fees": 0.5}, SHARES),
        (SHARES.iloc[::-1].reset_index(name="share"), SHARES),
        (ROWS.iloc[::-1], ROWS),
        (ROWS.reset_index(drop=True), ROWS),
        (np.array([1, 0, 0]), ROWS),
        (pd.Series({"b": 2, "a": 1}), {"a": 1, "b": 2}),
        (np.array([0.1, 0.2 + 1e-9]), (0.1, 0.2)),
        (pd.Series(["accept"]), "accept"),
        (np.array(0.5), 0.5),
    ],
)
def test_order_and_container_do_not_count(got, wanted):
    assert difference(got, wanted, 1e-6) is None


@pytest.mark.parametrize(
    ("got", "wanted", "problem"),
    [
        (TABLE.fillna(0), TABLE, "`rate` for `'q2'` is `0.0`, and should be blank"),
        (TABLE.iloc[:1], TABLE, "has no rows for `'q2'`"),
        (TABLE.iloc[[0, 0, 1]], TABLE, "has 2 rows for `'q1'`"),
        (TABLE.rename(columns={"rate": "Rate"}), TABLE, "has no column `rate`"),
        (TABLE["rate"], TABLE, "is several values, and should be a table"),
        ({"dates": 0.5, "fees": 0.25}, SHARES, "for `'fees'` is `0.25`"),
        ({**SHARES, "names": np.nan}, SHARES, "`'names'`, which should be left out"),
        ([True, False], ROWS, "the length of your result is 2, and should be 3"),
        ((0.2, 0.1), (0.1, 0.2), "is `[0.2, 0.1]`, and should be `[0.1, 0.2]`"),
        ({"a": 1}, {"a": 1, "b": 2}, "nothing under the name `b`"),
        ([1, 2], {"a": 1, "b": 2}, "nothing under the name `a`"),
        (Facts({"the answer": None}), Facts({"the answer": "no"}), "the answer is blank, and"),
    ],
)
def test_a_difference_is_named_in_the_tables_own_terms(got, wanted, problem):
    assert problem in difference(got, wanted, 1e-6)


def test_any_order_still_counts_each_value():
    keys = [("q1", 1), ("q1", 2)]
    assert difference({("q1", 2), ("q1", 1)}, keys, 0, any_order=True) is None
    assert difference(pd.DataFrame(keys[::-1]), keys, 0, any_order=True) is None
    assert "lacks `('q1', 2)`" in difference(keys[:1] * 2, keys, 0, any_order=True)
    assert "one `('q1', 1)` too many" in difference(keys * 2, keys, 0, any_order=True)
    assert "lacks" in difference([(1, "q1"), (2, "q1")], keys, 0, any_order=True)


ODD = [..., pd.NA, np.zeros((2, 2)), pd.DataFrame(), TABLE, TABLE.groupby("case"), TABLE.T, len]
ODD += [pd.concat([TABLE, TABLE], axis=1), TABLE.stack(), ROWS.iloc[[0, 0]], b"x", ROWS.sum]
ODD += [pd.Series([1, 2], index=pd.array([0, None]))]
RESULTS = st.recursive(
    st.none() | st.floats() | st.text(max_size=2) | st.sampled_from(ODD),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=4,
)


@given(RESULTS, st.sampled_from([TABLE, SHARES, ROWS, {"a": 7, "b": 8}, (7, 8), 0.123, "word"]))
def test_no_result_however_odd_makes_the_check_raise(result, wanted):
    exercise = Exercise(hint="", inputs=[{}], expected=lambda: wanted, mistakes={})
    assert exercise.check(lambda: result, "")._repr_html_().startswith("<div")


def test_overwriting_an_input_is_refused_unless_the_task_does_so_too():
    def adding(table):
        table["twice"] = 2 * table["n"]
        return table["twice"]

    def overwriting(table):
        table["n"] *= 2
        return table["n"]

    inputs = [{"table": pd.DataFrame({"n": [1, 5]})}]
    exercise = Exercise(inputs=inputs, expected=lambda table: 2 * table["n"])
    assert exercise.check(adding, "").tone == "right"
    assert "changes its input `table`" in repr(exercise.check(overwriting, ""))
    assert Exercise(inputs=inputs, expected=overwriting).check(overwriting, "").tone == "right"


def test_a_hidden_column_is_shown_when_an_error_is_about_it():
    table = pd.DataFrame({"n": [1], "asked": pd.array([None], "boolean"), "cost": [0.5]})
    exercise = Exercise(inputs=[{"table": table}], expected=len, show=["n"])
    text = repr(exercise.check(lambda table: table.fillna("missing"), ""))
    assert "pick the one column" in text and "asked" in text and "cost" not in text
    assert "asked" not in repr(exercise.check(lambda table: 7, ""))
