"""The preview reader: plan from an outline, then read only what the plan kept."""

from typing import Any

from evalkit.readers.chunks import best_sentence, segment
from evalkit.readers.reading import Reading, excerpts

PLAN = (
    "Here is the opening of each section of a document. Decide which to read, skim or skip to "
    'answer the question. Reply with one JSON object: {"sections": [{"section": 1, '
    '"treatment": "read" or "skim" or "skip"}]}.'
)
ANSWER = "Answer the question from the excerpts alone. If they do not say, reply with nothing."
TREATMENTS = ("read", "skim", "skip")  # Most thorough first.
OPENING = 12  # Words of each section that the outline shows, at most.


def read_with_preview(reading: Reading) -> str:
    """Return the answer from the sections kept. A skimmed section gives its best sentence."""
    chunks = reading.chunks
    outline = {i: segment(chunk, max_tokens=OPENING)[0] for i, chunk in enumerate(chunks)}
    plan = reading.parse(reading.ask("preview.plan", PLAN, excerpts(outline)), "sections", list)
    treatments = _treatments(plan["sections"] if plan else [], reading)
    skipped = [treatment == "skip" for treatment in treatments]
    reading.note("preview.skip", skipped, section=range(1, len(chunks) + 1), treatment=treatments)

    kept = {
        i: chunks[i] if treatment == "read" else best_sentence(chunks[i], reading.question)
        for i, treatment in enumerate(treatments)
        if treatment != "skip"
    }
    if not kept:
        return ""  # With nothing to read, any answer would be invented.
    return reading.ask("preview.answer", ANSWER, excerpts(kept)) or ""


def _treatments(entries: list[Any], reading: Reading) -> list[str]:
    """Return one treatment per section. In doubt, read: skipping is what loses an answer."""
    asked: dict[str, list[str]] = {str(i + 1): [] for i in range(len(reading.chunks))}
    ignored = []
    for entry in entries:
        fields = entry if isinstance(entry, dict) else {}
        section = str(fields.get("section")).strip().removesuffix(".0")
        treatment = str(fields.get("treatment")).strip().lower()
        if section in asked and treatment in TREATMENTS:
            asked[section].append(treatment)
        else:
            ignored.append(repr(entry))
    if ignored:
        reading.trace.event("ignored", entries=ignored)
    return [min(given, key=TREATMENTS.index, default="read") for given in asked.values()]
