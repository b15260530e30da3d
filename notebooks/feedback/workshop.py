"""Feedback for the workshop, which borrows its questions from the first part."""

from evalkit.teaching.feedback import load_feedback

plan, behavior, grader, decide = map(
    load_feedback, ["01_plan", "02_behavior", "03_grader", "04_decide"]
)

PREDICTIONS = {
    name: lesson.PREDICTIONS[name]
    for lesson, names in [
        (plan, ["completed-only", "planned-rate"]),
        (behavior, ["followed-rules"]),
        (grader, ["unasked"]),
        (decide, ["verdict", "mended"]),
    ]
    for name in names
}

EXERCISES = {
    "join": plan.EXERCISES["join"],
    "behavior-pass": behavior.EXERCISES["behavior-pass"],
    "decide": decide.EXERCISES["decide"],
}
