"""Answer a question from a document with one of three readers, and route the answer."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from evalkit.readers.chunks import check_count
from evalkit.readers.client import Client
from evalkit.readers.ensemble import read_as_ensemble
from evalkit.readers.iterative import read_iteratively
from evalkit.readers.preview import read_with_preview
from evalkit.readers.reading import Reading
from evalkit.traces.gate import Gate, apply_signal
from evalkit.traces.steps import check_name, is_sequence, plain
from evalkit.traces.trace import Trace

# Each reader, and the settings that its recipe names.
READERS = {
    "iterative": (read_iteratively, "iterative top_k={top_k} max_rounds={max_rounds}"),
    "preview": (read_with_preview, "preview"),
    "ensemble": (read_as_ensemble, "ensemble top_k={top_k}"),
}


@dataclass(frozen=True)
class Answer:
    """A reader's answer ("" if it has none), its trace, and its route with the reason."""

    text: str
    trace: Trace
    route: str
    reason: str


def read(
    chunks: Sequence[str],
    question: str,
    client: Client,
    reader: str = "iterative",
    gate: Gate | None = None,
    context: Mapping[str, Any] | None = None,
    *,
    source: str | None = None,
    item_id: Any = None,
    record_signals: bool = True,
    top_k: int = 2,
    max_rounds: int = 3,
) -> Answer:
    """Answer a question from chunks, asking `client(messages, params)` for each reply.

    A failed request is a step in the trace, not a crash. The route is "review" unless `gate`
    accepts the last value of its signal under `context`. `source` names the document and
    `item_id` the question in the signals. `top_k` is the number of chunks that a search returns.
    """
    # All is checked before the first request, since a real model's requests cost money.
    _check_chunks(chunks)
    check_name(question, "The question")
    check_count(top_k, "top_k")
    check_count(max_rounds, "max_rounds")
    if is_sequence(item_id) or isinstance(plain(item_id), dict):
        raise TypeError("item_id must be one value: the question's id.")
    if not callable(client):
        raise TypeError("client must be a function of (messages, params) that returns text.")
    if reader not in READERS:
        raise ValueError(f"reader {reader!r} is not one of {', '.join(READERS)}.")
    if gate is not None:
        apply_signal([0.0], gate, context=context)  # A dry run checks the gate and the context.

    run, recipe = READERS[reader]
    trace = Trace(source=source, recipe=recipe.format(top_k=top_k, max_rounds=max_rounds))
    reading = Reading(
        list(chunks), question, client, trace, item_id, record_signals, top_k, max_rounds
    )
    text = run(reading)
    route, reason = _route(text, reading, gate, context)
    return Answer(text, trace, route, reason)


def _route(
    text: str, reading: Reading, gate: Gate | None, context: Mapping[str, Any] | None
) -> tuple[str, str]:
    if not text:
        errors = reading.trace.to_frame()["error"].dropna()
        cause = f" A request failed: {errors.iloc[-1]}" if len(errors) else ""
        return "review", f"The reader has no answer.{cause}"
    if gate is None:
        return "review", "There is no gate."
    noted = reading.latest.get(gate.signal)
    if noted is None:
        return "review", f"This answer came with no {gate.signal!r} signal."
    last = noted.value[-1] if is_sequence(noted.value) else noted.value
    score = math.nan if noted.type == "character" else float(last)
    routed = apply_signal([score], gate, context=context).iloc[0]
    return str(routed["route"]), str(routed["reason"])


def _check_chunks(chunks: Any) -> None:
    if not is_sequence(chunks) or not all(isinstance(chunk, str) for chunk in chunks):
        raise TypeError("chunks must be a list of texts. Cut a document with segment(text).")
    if len(chunks) == 0:
        raise ValueError("There are no chunks to read. Is the document empty?")
    for number, chunk in enumerate(chunks, start=1):
        if not chunk.removeprefix("\ufeff").strip():
            raise ValueError(f"Chunk {number} is blank. Leave it out.")
