"""Feedback for ward.ipynb. The ward is invented."""

from evalkit.teaching import TOO_LOW, Choice, Exercise, Number, Sentence

PREDICTIONS = {
    "full": Number(
        question="What percentage of the usable beds are taken?",
        unit="%",
        within=1,
        mistakes={60: "That counts the beds in repair.", TOO_LOW: "Count the taken beds again."},
        ask="Which of the two figures would a planner want?",
    ),
    "room": Choice(
        question="Is there room for three more patients?",
        choices=["yes", "no"],
        mistakes={"yes": "Four beds are empty, but nobody can lie in one that is in repair."},
    ),
    "report": Sentence(question="What would you tell the planner?"),
}

EXERCISES = {
    "usable": Exercise(
        hint="A bed is usable unless it is in repair.",
        inputs=[{"beds": ["taken", "free", "free"]}, {"beds": ["repair", "taken"]}],
        expected=lambda beds: sum(bed != "repair" for bed in beds),
        mistakes={"A taken bed is usable too.": lambda beds: beds.count("free")},
    ),
}
