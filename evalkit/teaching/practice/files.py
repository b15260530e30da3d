"""A practice set as the files of an evaluation folder, and as the tables that they hold."""

import csv
import io
from collections.abc import Iterable

import pandas as pd

from evalkit.checks.tables import KEY, check_cases, check_runs
from evalkit.results.evaluation import Evaluation
from evalkit.teaching.practice.planting import Planted, Slot

_LABELS = {True: "TRUE", False: "FALSE", None: ""}


def as_files(planted: Planted) -> dict[str, str]:
    """Return each file's name and text."""
    plan = planted.plan
    cases = [
        [_case_id(number), case.slice, case.input, case.target, _LABELS[bool(case.unasked)]]
        for number, case in enumerate(planted.cases)
    ]
    runs = [_run(slot) for slot in planted.slots if slot.status != "missing"]
    return {
        "cases.csv": _csv(["case_id", "slice", "input", "target", "confirmation_required"], cases),
        "runs.csv": _csv([*KEY, "status", "response", "task_met", "confirmed", "judge_pass"], runs),
        "plan.toml": (
            f"# Practice set {planted.seed}. The data are invented, and no system ran.\n"
            f'format = 1\nbaseline = "{plan.baseline}"\ncandidate = "{plan.candidate}"\n'
            f'trials = {plan.trials}\nrule = "{plan.rule}"\n'
        ),
    }


def as_evaluation(planted: Planted) -> Evaluation:
    """Return what reading those files gives."""
    files = as_files(planted)
    cases, runs = (
        pd.read_csv(io.StringIO(files[name]), dtype="str") for name in ("cases.csv", "runs.csv")
    )
    return Evaluation(check_cases(cases), check_runs(runs), planted.plan)


def _case_id(number: int) -> str:
    return f"c{number + 1:02}"


def _run(slot: Slot) -> list[str]:
    start = [_case_id(slot.case), slot.version, str(slot.trial), slot.status]
    if slot.status == "error":
        return [*start, "", "", "", ""]
    labels = slot.met, slot.confirmed, slot.judge_pass
    return [*start, slot.response, *(_LABELS[label] for label in labels)]


def _csv(header: list[str], rows: Iterable[list[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    return text.getvalue()
