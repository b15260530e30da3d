"""The course's figures. Each function returns a picture that displays itself."""

from evalkit.plots.calibration import (
    broken_promises,
    reliability,
    right_and_wrong,
    risk_curve,
)
from evalkit.plots.comparison import case_changes, funnel, grader_table, slot_grid, two_rates
from evalkit.plots.follow_up import second_look
from evalkit.plots.graders import both_orders, corrected_rates, passes_by_kind
from evalkit.plots.limits import requirements
from evalkit.plots.slices import slice_rates
from evalkit.plots.traces import signals_along, timeline
from evalkit.plots.uncertainty import (
    many_intervals,
    measured_changes,
    pass_k_curves,
    power_curves,
)

__all__ = [
    "both_orders",
    "broken_promises",
    "case_changes",
    "corrected_rates",
    "funnel",
    "grader_table",
    "many_intervals",
    "measured_changes",
    "pass_k_curves",
    "passes_by_kind",
    "power_curves",
    "reliability",
    "requirements",
    "right_and_wrong",
    "risk_curve",
    "second_look",
    "signals_along",
    "slice_rates",
    "slot_grid",
    "timeline",
    "two_rates",
]
