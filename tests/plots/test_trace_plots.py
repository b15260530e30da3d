import pytest

import evalkit as ek
from evalkit.plots.traces import signals_along, timeline
from evalkit.teaching import helpdesk


def test_a_timeline_gives_each_traces_steps_in_order():
    picture = timeline({version: helpdesk.run(version, "h1") for version in "AD"}, "change")
    assert picture.summary.startswith("8 steps, in the order recorded. A: ask (m1 contact=email)")
    assert "D: tool (set_field, ok=True); change (m1 contact=email); say" in picture.summary


def test_a_long_timeline_is_cut_and_odd_text_stays_text():
    trace = ek.Trace()
    for _ in range(1_000):
        trace.event("$\\frac$\x1b[31m", text="$^$\n")
    summary = timeline(trace).summary
    assert summary.startswith("1,000 steps") and summary.count("$\\frac$\\x1b") == 24


def test_too_many_traces_are_refused():
    with pytest.raises(ek.EvaluationError, match="1 to 4 traces, not 5"):
        timeline({name: ek.Trace() for name in "abcde"})


def test_an_empty_trace_draws():
    assert timeline(ek.Trace()).summary.endswith("Steps: none.")
    assert signals_along(ek.Trace()).summary.startswith("0 requests left 0 signal values")


def test_the_title_counts_the_requests_that_no_signal_followed():
    trace = ek.Trace()
    for noted in [True, False, True, False, False]:
        trace.request("Hi", reply="Hello")
        ek.signal("sure", True, trace if noted else None)
    assert signals_along(trace).summary.startswith("3 of 5 requests left no signal")


def test_signals_of_every_type_are_drawn_at_their_step_and_height():
    pictures = []
    for confidence in (0.9, 0.4):
        trace = ek.Trace()
        trace.request("Hi", error="down")
        ek.signal("confidence", [confidence, float("inf")], trace)
        ek.signal("skip", True, trace)
        ek.signal("$how^$", ["model", None], trace)
        pictures.append(signals_along(trace))
    assert "steps: 1. confidence: 0.9 at 2, inf at 2. skip: TRUE at 3." in pictures[0].summary
    assert pictures[0].checksum != pictures[1].checksum
