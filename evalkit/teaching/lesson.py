"""The object that a notebook talks to: predict, check and recap."""

import difflib
from pathlib import Path
from typing import Any

import pandas as pd

from evalkit.course import DATA
from evalkit.errors import EvaluationError
from evalkit.teaching.cells import read_cells, section_of, solution_of
from evalkit.teaching.feedback import find_feedback
from evalkit.teaching.first_tries import FirstTries
from evalkit.teaching.message import Message, Part
from evalkit.teaching.predictions import Number, Prediction, Sentence
from evalkit.words import counted


class YourTurn(Exception):
    """Stops Run All at a blank prediction. Jupyter shows its one line, and no traceback."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


class Lesson:
    """One notebook's predictions and exercises.

    First tries are saved in the folder `answers` beside the notebook, unless `save` is false.
    """

    def __init__(self, name: str, save: bool = True) -> None:
        here = Path.cwd()
        feedback = find_feedback(name, here.parent if here.name == "solutions" else here)
        self.name = name
        self._predictions, self._exercises = feedback.predictions, feedback.exercises
        self._cells = read_cells(feedback.home / f"{name}.ipynb")
        self._solved = read_cells(feedback.home / "solutions" / f"{name}.ipynb")
        self._answers: dict[str, Any] = {}
        self._tries = FirstTries(name, Path.cwd() / "answers" / f"{name}.jsonl" if save else None)
        pd.set_option("display.max_colwidth", None)  # A response must be read whole.

    def __repr__(self) -> str:
        return f"Lesson({self.name!r})"

    def data(self, name: str) -> Path:
        """Return a data set's folder: the copy near this notebook, or else the course's own."""
        here = Path.cwd()
        places = [folder / "data" for folder in [here, *here.parents][:3]] + [DATA]
        for place in places:
            if (place / name).exists():
                return place / name
        raise EvaluationError(f"There is no data set {name!r} in the course's data folder.")

    def predict(self, name: str, answer: object) -> Message:
        """Note a prediction, for `check` to compare with the value that you compute next."""
        prediction = self._prediction(name)
        self._answers.pop(name, None)
        if answer is ... or (isinstance(answer, str) and not answer.strip(". ")):
            raise YourTurn(
                f"Your turn: replace ... with {prediction.wanted}, and run this cell again."
            )
        read: Any = prediction.read(answer)
        if read is None:
            advice = f"Type {prediction.wanted}, and run this cell again."
            return Message("wrong", "That does not fit the question.", advice)
        if isinstance(prediction, Sentence):
            return Message("note", "Noted.", "Compare your words with the sample answer below.")
        self._answers[name] = read
        if isinstance(prediction, Number) and prediction.looks_like_a_fraction(read):
            advice = f"If you meant {100 * read:.3g}{prediction.unit}, type that and run it again."
            return Message("note", f"Noted as {read:.3g}{prediction.unit}.", advice)
        return Message("note", "Noted.", "Run the next cell to find out.")

    def check(self, name: str, value: Any) -> Message:
        """Compare a prediction with the computed `value`, or try an exercise's function."""
        if name in self._exercises:
            return self._exercises[name].check(value, solution_of(name, self._solved))
        prediction: Any = self._prediction(name)
        if name not in self._answers:
            advice = "Fill in the prediction above and run its cell. Then run this one again."
            return Message("note", "No prediction yet.", advice)
        answer, computed = self._answers[name], prediction.read(value)
        if computed is None:
            advice = f"The check needs {prediction.wanted}, and the cell computed `{value!r:.80}`."
            return Message("note", "Not checked.", advice)

        right, diagnosis = prediction.judge(answer, computed)
        said = f"{answer:,.12g}{prediction.unit}" if isinstance(answer, float) else f'"{answer}"'
        result = prediction.show(computed)
        self._tries.record(name, said, right)
        if right and said == result:
            return Message("right", "Right.", f"The result is {result}.")
        both = f"You predicted {said}, and the result is {result}."
        if right:
            return Message("right", "Close enough.", both)
        return Message("wrong", "Not quite.", both, *filter(None, [diagnosis]))

    def recap(self) -> Message:
        """List the predictions that you missed at first try, and where to reread."""
        marked = {n: p for n, p in self._predictions.items() if not isinstance(p, Sentence)}
        tries = {name: tried for name, tried in self._tries.read().items() if name in marked}
        missed = [
            f'{marked[name].question} You said {answer}. Reread "{section_of(name, self._cells)}".'
            for name, (answer, right) in tries.items()
            if not right
        ]
        score = f"{len(tries) - len(missed)} of {counted(len(marked), 'prediction')}"
        parts: list[Part] = []
        if missed:
            parts += ["These surprised you, so they are the ones worth a second look:", missed]
        if untried := len(marked) - len(tries):
            parts.append(f"Not checked yet: {counted(untried, 'prediction')}.")
        if self._tries.problem:
            parts.append(self._tries.problem)
        return Message("note", "Your recap.", f"Right at first try: {score}.", *parts)

    def _prediction(self, name: str) -> Prediction:
        if name not in self._predictions:
            names = [*self._predictions, *self._exercises]
            nearest = difflib.get_close_matches(str(name), names, n=1, cutoff=0)
            raise EvaluationError(
                f"Lesson {self.name} has no question named {name!r}. The first argument is the "
                f"question's name, such as {nearest[0]!r}, and your answer goes after it."
            )
        return self._predictions[name]
