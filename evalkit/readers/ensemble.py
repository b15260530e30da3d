"""The ensemble reader: ask three members, then have their findings settled."""

from evalkit.readers.chunks import best_sentence
from evalkit.readers.reading import Reading, excerpts

MEMBER = "Answer the question from {}. If the answer is not there, reply with nothing."
SETTLE = "These findings answer one question. Settle any disagreement, and give one answer."


def read_as_ensemble(reading: Reading) -> str:
    """Return the members' settled answer, or "" if none of them answered."""
    chunks, question = reading.chunks, reading.question
    # Each member has its own view. Three equal requests would be one cached reply, thrice.
    views = {
        "this whole document": dict(enumerate(chunks)),
        "these best-matching sections": {i: chunks[i] for i in reading.retrieve(question)},
        "this one sentence of each section": {
            i: best_sentence(chunk, question) for i, chunk in enumerate(chunks)
        },
    }
    replies = [
        reading.ask("ensemble.member", MEMBER.format(view), excerpts(texts), member=number)
        for number, (view, texts) in enumerate(views.items(), start=1)
    ]
    findings = [reply for reply in replies if reply]
    if not findings:
        return ""  # Nothing was settled, so there is no signal.
    if len(findings) == 1:
        reading.note("ensemble.adjudicate", "single member")
        return findings[0]

    listed = "\n\n".join(f"Finding {n}: {text}" for n, text in enumerate(findings, start=1))
    settled = reading.ask("ensemble.adjudicate", SETTLE, listed)
    reading.note("ensemble.adjudicate", "model" if settled else "concatenated")
    return settled or "\n\n".join(findings)
