import pandas as pd

from evalkit.plots import uncertainty as plots


def test_a_tie_does_not_count_as_ahead():
    summary = plots.measured_changes(pd.Series([-0.25, 0, 0, 0.5]), truth=-0.05).summary
    assert "from -25.0 to +50.0" in summary and "ahead in 25% of 4" in summary


def test_a_world_without_luck_can_be_drawn():
    assert "from 0 to 0" in plots.measured_changes(pd.Series([0.0, 0.0]), truth=0).summary


def test_the_rate_covers_every_interval_and_the_misses_only_those_drawn():
    low, high = pd.Series([0.0] * 10 + [-0.1] * 90), pd.Series([0.0] * 100)
    summary = plots.many_intervals({"Plain": (low, high)}, truth=-0.05).summary
    assert "in 90% of 100 evaluations" in summary and "10 of these 50 miss" in summary


def test_two_panels_are_reported_left_then_right():
    narrow, wide = (pd.Series([0.1]), pd.Series([0.2])), (pd.Series([-1.0]), pd.Series([1.0]))
    summary = plots.many_intervals({"Narrow": narrow, "Wide": wide}, truth=0).summary
    assert "0% of the time on the left, and 100% on the right" in summary


def test_power_title_names_the_smallest_change_that_reaches_the_target():
    power = pd.DataFrame({0.0: [2, 2, 3], 0.05: [90, 20, 81], 0.1: [99, 85, 95]}, [900, 100, 400])
    assert "+5.0 points has 80% power by 400 cases" in plots.power_curves(power).summary
    assert plots.power_curves(power / 2).summary.startswith("None of these sizes")


def test_pass_k_title_gives_the_last_k():
    chances = pd.DataFrame({"steady": [0.8, 0.8], "erratic": [0.8, 0.64]}, index=[1, 2])
    title = "pass^2 is 80% for steady and 64% for erratic"
    assert plots.pass_k_curves(chances).summary.startswith(title)
