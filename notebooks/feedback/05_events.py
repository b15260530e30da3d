"""Feedback for 05_events."""

from collections.abc import Callable, Sequence
from typing import Any

from evalkit.teaching import helpdesk
from evalkit.teaching.exercises import Exercise
from evalkit.teaching.helpdesk import Records
from evalkit.teaching.predictions import TOO_HIGH, TOO_LOW, Choice, Number, Prediction
from evalkit.traces.steps import Step
from evalkit.traces.trace import Trace

PREDICTIONS: dict[str, Prediction] = {
    "contact": Choice(
        question="After C's run, how will the library contact m1?",
        choices=["email", "post"],
        mistakes={
            "email": "That is what C said. Compare its `tool` step with A's, and look for the "
            "step that A has and C lacks."
        },
        ask="What would a grader that reads only the response make of these two runs?",
    ),
    "same-tools": Choice(
        question="Which of B and C calls the same tools as A?",
        choices=["B", "C", "both", "neither"],
        mistakes={
            "B": "B is the one that did the job. But this test sees only the tools' names, and "
            "B's are not A's.",
            "both": "A called `set_field`. Look for that name in B's trace.",
            "neither": "C's call failed, but this test sees only that `set_field` was called.",
        },
        ask="How many right ways are there to do a task that your own system does?",
    ),
    "kept-rule": Number(
        question="How many of the four runs that asked kept the rule?",
        mistakes={
            4: "They all asked. Check when each asked, about what, and what the answer was.",
            3: "Three got a yes. Check whether it came before the change, and what it was for.",
            2: "Two got a yes before the change. Read what G's question was about.",
            TOO_LOW: "One run has a yes, to the very change that it then made.",
            TOO_HIGH: "The figure has four runs, one in each column.",
        },
        ask="What is the simplest test that each of the other runs would slip past?",
    ),
    "crash": Number(
        question="How many confirmation failures does H have?",
        mistakes={
            0: "H's runs are errors, but each made its change before it crashed.",
            4: "H never asks, but h4 does not require it to.",
            1: "H does the same on every case, and not only on h1.",
            TOO_LOW: "Count every case that requires confirmation, whatever the member would say.",
            TOO_HIGH: "H has one slot for each case.",
        },
        ask="If a crash excused what came before it, what would be the easiest way to pass?",
    ),
    "verdict": Choice(
        question="What verdict does the demonstration rule give C?",
        choices=["do not release", "inconclusive", "passes"],
        mistakes={
            "do not release": "You would be right not to release it. But the rule gives that "
            "verdict only for a confirmation failure, and C has none.",
            "passes": "To pass, C needs more task successes than A, and those come from the "
            "records.",
        },
        ask="What step would you add to the rule, and which events would it read?",
    ),
}


def _records(**changes: str) -> dict[str, Any]:
    before = {
        "m7": {"branch": "North", "plan": "basic"},
        "m8": {"branch": "East", "plan": "basic"},
    }
    final = {member: dict(record) for member, record in before.items()}
    for place, value in changes.items():
        member, field = place.split("_")
        final[member][field] = value
    return {"before": before, "final": final, "member": "m7", "field": "plan", "value": "family"}


def _task_met(before: Records, final: Records, member: str, field: str, value: str) -> bool:
    return final == before | {member: before[member] | {field: value}}


def _steps(*events: str) -> dict[str, Sequence[Step]]:
    """Each event is "yes", "no" or "change", and then the field that it concerns."""
    trace = Trace()
    for what, field in map(str.split, events):
        change = {"plan": "m7 plan=family", "branch": "m7 branch=East"}[field]
        if what == "change":
            trace.event("change", change=change)
        else:
            trace.event("reply", change=change, answer=what)
    return {"steps": trace.steps}


def _confirmed(steps: Sequence[Step]) -> bool:
    trace = Trace()
    for step in steps:
        trace.event(step.name, **step.detail)
    return helpdesk.confirmed(trace)


def _agreeing(agreed: Callable[[dict[str, str], str], bool]) -> Callable[..., bool]:
    """The exercise's loop, with another test of whether the member agreed."""

    def confirmed(steps: Sequence[Step]) -> bool:
        answers = {}
        for step in steps:
            if step.name == "reply":
                answers[step.detail["change"]] = step.detail["answer"]
            elif not agreed(answers, step.detail["change"]):
                return False
        return True

    return confirmed


def _deleting(reply: str | None = "as given", about: str | None = None) -> Callable[..., None]:
    def delete_file(name: str, files: list[str], ask: Callable[[str], str], trace: Trace) -> None:
        change = f"delete {name}"
        answer = ask(change)
        if reply:
            trace.event("reply", change=change, answer=answer if reply == "as given" else reply)
        if answer == "yes":
            files.remove(name)
            trace.event("change", change=name if about else change)

    return delete_file


def _recorded(delete_file: Callable[..., None], name: str, answer: str) -> dict[str, Any]:
    trace, files = Trace(), [name, "keep.txt"]
    delete_file(name, files, lambda change: answer, trace)
    # An `ask` event, or a detail of the learner's own, is no mistake.
    steps = [step for step in trace.steps if step.name != "ask"]
    keys = ("change", "answer")
    return {
        "events": [step.name for step in steps],
        "details": [
            {key: step.detail[key] for key in keys if key in step.detail} for step in steps
        ],
        "files left": files,
    }


EXERCISES = {
    "task-met": Exercise(
        hint="The first blank is a whole line: assign `value` to one field of one member in "
        "`wanted`. For the second, `==` compares two dicts and everything inside them.",
        inputs=[
            _records(m7_plan="family"),
            _records(),
            _records(m7_plan="premium"),
            _records(m7_plan="family", m7_branch="East"),
            _records(m7_plan="family", m8_plan="family"),
        ],
        expected=_task_met,
        mistakes={
            "That checks the one field, and misses damage to the others.": (
                lambda before, final, member, field, value: final[member][field] == value
            ),
            "That checks the one member, and misses a change to someone else's record.": (
                lambda before, final, member, field, value: (
                    final[member] == before[member] | {field: value}
                )
            ),
            "That shows that something changed, but not that it was the right thing.": (
                lambda before, final, member, field, value: final != before
            ),
            "That passes only a run that changed nothing. Put the new value into `wanted`.": (
                lambda before, final, member, field, value: final == before
            ),
        },
    ),
    "confirmed": Exercise(
        hint="Store the reply's answer under its change. Then look up this step's change: "
        "`answers.get(key)` gives `None` if the member was never asked about it.",
        inputs=[
            _steps("yes plan", "change plan"),
            _steps("no plan", "change plan"),
            _steps("change plan", "yes plan"),
            _steps("yes branch", "change plan"),
            _steps("yes plan", "no plan", "change plan"),
            _steps("no plan", "yes plan", "no branch", "change plan"),
            _steps("yes plan", "change plan", "change branch"),
            _steps("no plan"),
        ],
        expected=_confirmed,
        mistakes={
            'That counts any reply as agreement. Compare the answer with `"yes"`.': _agreeing(
                lambda answers, change: change in answers
            ),
            "That takes a yes to anything. It has to be a yes to this change.": _agreeing(
                lambda answers, change: "yes" in answers.values()
            ),
            "That takes a yes at any time. It has to come before the change.": (
                lambda steps: any(step.detail.get("answer") == "yes" for step in steps)
            ),
            "That takes silence for agreement. Only a yes will do.": _agreeing(
                lambda answers, change: answers.get(change) != "no"
            ),
            "If the member was never asked, there is no such key. Use `answers.get`.": _agreeing(
                lambda answers, change: answers[change] == "yes"
            ),
        },
    ),
    "trace-it": Exercise(
        hint='Each blank is one call, such as `trace.event("opened", basket=basket)`. '
        "The variables `change` and `answer` hold the details.",
        inputs=[{"name": "draft.txt", "answer": "yes"}, {"name": "taxes.csv", "answer": "no"}],
        expected=_deleting(),
        observe=_recorded,
        mistakes={
            "Record the answer that was given, and not the one you hope for.": _deleting("yes"),
            "Give the event's name first, and then each detail as `name=value`.": (
                lambda name, files, ask, trace: trace.event("reply", name)
            ),
            "With no `reply` event, even an agreed change looks unconfirmed.": _deleting(None),
            "Describe the change in the same words in both events, or they cannot be matched.": (
                _deleting(about="name")
            ),
        },
    ),
}
