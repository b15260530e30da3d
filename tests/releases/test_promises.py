"""What a release offered and stored still works. scripts/pin_release.py made the fixtures."""

import json
import shutil

import pytest

import evalkit as ek
from scripts.pin_release import PINS, flags, look_up, parameters, printed

RELEASES = sorted(PINS.iterdir())


def pinned(part):
    return [
        pytest.param(key, value, id=f"{release.name}-{key}")
        for release in RELEASES
        for key, value in json.loads((release / f"{part}.json").read_bytes()).items()
    ]


@pytest.fixture(params=RELEASES, ids=lambda release: release.name)
def stored(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "stored"))
    return request.param


@pytest.mark.parametrize(("name", "old"), pinned("names"))
def test_a_released_name_takes_every_call_that_it_took(name, old):
    new = parameters(look_up(name))
    if old is None:
        return
    by_position = [parameter for parameter in old if "KEYWORD_ONLY" not in parameter]
    assert new[: len(by_position)] == by_position
    assert set(old) <= set(new)
    assert [added for added in set(new) - set(old) if " = " not in added] == []


@pytest.mark.parametrize(("command", "old"), pinned("flags"))
def test_a_released_command_keeps_its_flags(command, old):
    assert old and set(old) <= set(flags(command))


@pytest.mark.parametrize(("page", "examples"), pinned("examples"))
def test_released_examples_run_and_their_assertions_hold(page, examples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for example in examples:
        assert "assert " in example
        exec(example, {})


@pytest.mark.parametrize(("lesson", "cells"), pinned("lessons"))
def test_a_released_lesson_copy_runs_and_its_right_answers_stay_right(lesson, cells, run_cell):
    for cell in cells:
        shown = run_cell(cell)
        if cell.splitlines()[-1].startswith("lesson.check("):
            assert shown.tone == "right", shown


def assert_holds_all_of(new, old):
    """Later releases may add keys, and may reword the sentences that are for people."""
    if isinstance(old, dict):
        for key in old.keys() - {"message", "notes"}:
            assert_holds_all_of(new[key], old[key])
    elif isinstance(old, list):
        for new_item, old_item in zip(new, old, strict=True):
            assert_holds_all_of(new_item, old_item)
    else:
        assert new == pytest.approx(old)


def test_a_stored_evaluation_and_audit_give_the_released_json(stored):
    now = printed("compare", "evaluation", "--audit", "audit.xlsx", "--rule", "evidence", "--json")
    assert_holds_all_of(json.loads(now), json.loads((stored / "result.json").read_bytes()))


def test_a_stored_trace_opens_whole(stored):
    trace = ek.Trace.load("trace.jsonl")
    assert [step.name for step in trace.steps] == ["answer", "change", "answer.confidence"]
    assert trace.to_frame()["reply"].tolist() == ["09:00"]
    assert trace.steps[1].detail == {"field": "contact", "value": "email"}
    assert ek.signals(trace)["score"].tolist() == [0.75]


def test_a_stored_calibration_record_opens_whole_and_gives_the_same_gate(stored, tmp_path):
    record = ek.CalibrationRecord.load("calibration.json")
    record.save("again.json")
    saved, again = (
        json.loads((tmp_path / "stored" / name).read_bytes())
        for name in ("calibration.json", "again.json")
    )
    assert_holds_all_of(again, saved)
    assert ek.gate_threshold(record, alpha=0.3).threshold == 0.882


def test_stored_answers_reach_the_recap(stored):
    recap = repr(ek.Lesson("01_plan").recap())
    assert "Right at first try: 1 of 3" in recap
    assert "You said 15." in recap
