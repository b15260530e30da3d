"""A learner who gets every prediction wrong and skips every exercise still reaches the end."""

import ast

from nbclient import NotebookClient

from evalkit.teaching.predictions import Choice, Number, Sentence
from scripts.learner_copy import predict_call, with_answer


def wrong_answer(prediction, right):
    if isinstance(prediction, Number):
        return right + 2 * prediction.within + 7
    if isinstance(prediction, Choice):
        return next(choice for choice in prediction.choices if choice != prediction.read(right))
    return "I have no idea."


def test_copy_runs_to_the_end_with_wrong_answers_and_no_exercise(solved, copy, feedback, tmp_path):
    predictions, exercises = feedback
    for cell, source in zip(copy.cells, solved.cells, strict=True):
        if "predict" in cell.metadata.get("tags", []):
            key, right = map(ast.literal_eval, predict_call(source.source).args)
            cell.source = with_answer(cell.source, repr(wrong_answer(predictions[key], right)))

    NotebookClient(copy).execute(cwd=str(tmp_path))

    outputs = [output for cell in copy.cells for output in cell.get("outputs", [])]
    assert not [output for output in outputs if output.get("name") == "stderr"]
    texts = [output.get("data", {}).get("text/plain", "") for output in outputs]
    marked = sum(not isinstance(prediction, Sentence) for prediction in predictions.values())
    assert sum(text.startswith("Not quite. You predicted") for text in texts) == marked
    assert sum(text.startswith("Not finished yet.") for text in texts) == len(exercises)
    if marked:
        (recap,) = (text for text in texts if text.startswith("Your recap."))
        assert recap.count("Reread") == marked
        assert len(list((tmp_path / "answers").iterdir())) == 1
