"""The iterative reader: retrieve, ask, and search again."""

from typing import Any

from evalkit.readers.reading import Reading, excerpts

INSTRUCTION = (
    "Answer the question from the excerpts alone. Reply with one JSON object: "
    '{"can_answer": true or false, "answer": text, "next_query": text, "confidence": 0 to 1}. '
    "If you cannot answer yet, give in next_query the words to search for, or leave it empty "
    "to give up."
)


def read_iteratively(reading: Reading) -> str:
    """Return the first answer that the model says it can give, or "" if there is none."""
    query = reading.question
    searched: list[str] = []
    seen: dict[int, str] = {}
    for number in range(1, reading.max_rounds + 1):
        # An earlier round's confidence was about another reply, and must not open a gate.
        reading.latest.clear()
        seen |= {i: reading.chunks[i] for i in reading.retrieve(query, seen)}
        searched.append(query)
        material = f"Searches so far: {'; '.join(searched)}\n\n{excerpts(seen)}"
        text = reading.ask("iterative", INSTRUCTION, material, round=number)
        reply = reading.parse(text, "can_answer", bool)
        if reply is None:
            continue  # No signal: a reply that we could not read did not say no.

        reading.note("iterative.can_answer", reply["can_answer"], round=number)
        confidence = reply.get("confidence")
        if isinstance(confidence, int | float) and _is_share(confidence):
            reading.note("iterative.confidence", confidence, round=number)
        elif confidence is not None:
            # 85 where 0.85 was asked for would clear any threshold.
            reading.trace.event("ignored", confidence=repr(confidence))
        if reply["can_answer"]:
            return _text(reply.get("answer"))

        query = _text(reply.get("next_query"))
        if not query or (query in searched and len(seen) == len(reading.chunks)):
            break
    return ""


def _is_share(number: float) -> bool:
    return not isinstance(number, bool) and 0 <= number <= 1


def _text(value: Any) -> str:
    """A model may answer 20 where "20" was asked for."""
    return "" if value is None or value in ([], {}) else str(value).strip()
