"""A trace: what a system did, in the order it did it."""

import json
import os
import threading
import uuid
from collections import Counter
from collections.abc import Mapping
from typing import Any, Self

import pandas as pd

from evalkit.traces.saved import load_steps, read_step, save_steps
from evalkit.traces.steps import Step, check_name, plain, printable

REQUEST_COLUMNS = {
    "run_id": "str",
    "step": "int64",
    "source": "str",
    "recipe": "str",
    "name": "str",
    "messages": "object",
    "params": "object",
    "reply": "str",
    "error": "str",
}
SHOWN = 60  # A notebook shows this many steps; timeline() has them all.
_NUMBERING = threading.Lock()  # Two threads must not take one step number.


class Trace:
    """An ordered list of steps, numbered from 1: model requests, events and signals.

    `source` names the document and `recipe` the reader's settings. Each step is stamped with
    both as they stand when it is recorded. A trace copies what it is given.
    """

    def __init__(self, run_id: Any = None, source: Any = None, recipe: Any = None) -> None:
        self.run_id = uuid.uuid4().hex if run_id is None else _as_text(run_id)
        self.source = _as_text(source)
        self.recipe = _as_text(recipe)
        self._steps: list[Step] = []
        self._counts: Counter[str] = Counter()

    def event(self, kind: str, /, **detail: Any) -> Step:
        """Record something the system did or saw: a tool call, a question, a change of state."""
        check_name(kind, "An event's kind")
        return self._record("event", kind, plain(detail))

    def request(
        self,
        messages: Any,
        params: Mapping[str, Any] | None = None,
        reply: Any = None,
        *,
        error: BaseException | str | None = None,
    ) -> Step:
        """Record one model request with its reply or its error. `params["step"]` names it."""
        if params is not None and not isinstance(params, Mapping):
            raise TypeError("params must be a dict. Call request(messages, params, reply).")
        if not isinstance(reply := plain(reply), str | dict | list | None):
            raise TypeError(f"reply must be text or a tool call, not {type(reply).__name__}.")
        if isinstance(error, BaseException):
            error = f"{type(error).__name__}: {error}"
        name = (params or {}).get("step", "request")
        check_name(name, 'params["step"]')
        detail = {"messages": messages, "params": params or {}, "reply": reply}
        return self._record("request", name, plain(detail | {"error": _as_text(error)}))

    def _record(self, step_type: str, name: str, detail: dict[str, Any]) -> Step:
        stamped = (_as_text(self.source), _as_text(self.recipe), json.dumps(detail))
        with _NUMBERING:
            step = Step(len(self._steps) + 1, step_type, name, *stamped)
            self._steps.append(step)
            self._counts[step_type] += 1
        return step

    @property
    def steps(self) -> tuple[Step, ...]:
        """Every step so far, in order. Each has `step`, `type`, `name` and `detail`."""
        return tuple(self._steps)

    @property
    def calls(self) -> int:
        """The number of model requests, failed ones included. Events and signals do not count."""
        return self._counts["request"]

    def to_frame(self) -> pd.DataFrame:
        """Return one row per model request."""
        rows = [
            {"run_id": self.run_id, "step": s.step, "source": s.source, "recipe": s.recipe}
            | {"name": s.name, **s.detail}
            for s in self._steps
            if s.type == "request"
        ]
        return pd.DataFrame(rows, columns=list(REQUEST_COLUMNS)).astype(REQUEST_COLUMNS)

    def timeline(self) -> pd.DataFrame:
        """Return one row per step of any type: step, type, name and a line of detail."""
        return _timeline(self._steps)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the trace as JSON Lines, whole or not at all."""
        header = {"run_id": self.run_id, "source": self.source, "recipe": self.recipe}
        save_steps(path, {key: _as_text(value) for key, value in header.items()}, self.steps)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Open a saved trace. More steps can be added to it."""
        header, steps = load_steps(path)
        trace = cls(header["run_id"], header["source"], header["recipe"])
        trace._steps = steps
        trace._counts = Counter(step.type for step in steps)
        return trace

    @classmethod
    def _from_saved(cls, run_id: str, saved: list[Any]) -> Self:
        trace = cls(run_id)
        trace._steps = [read_step(step, number) for number, step in enumerate(saved, start=1)]
        trace._counts = Counter(step.type for step in trace._steps)
        return trace

    def __repr__(self) -> str:
        # No run_id: a fresh one would make every rerun of a notebook look different.
        counts = (f"{name}s={self._counts[name]}" for name in ("request", "event", "signal"))
        return f"<Trace {' '.join(counts)}>"

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        """Show the timeline in a notebook."""
        table = _timeline(self._steps[:SHOWN])
        more = len(self._steps) - SHOWN
        rest = f"{more:,} more: see .timeline()" if more > 0 else ""
        lines = [" ".join(map(str, row)).rstrip() for row in table.itertuples(index=False)]
        with pd.option_context("display.max_colwidth", None):
            html = table.to_html(index=False, border=0)
        for tag in ("td", "th"):
            html = html.replace(f"<{tag}>", f'<{tag} style="text-align:left">')
        # The two classes stop a notebook from reading dollar signs as mathematics.
        return {
            "text/plain": "\n".join([repr(self), *lines, rest]).rstrip(),
            "text/html": f'<div class="tex2jax_ignore mathjax_ignore">{html}{rest}</div>',
        }


def _timeline(steps: list[Step]) -> pd.DataFrame:
    rows = [(s.step, s.type, printable(s.name), s.describe()) for s in steps]
    columns = {"step": "int64", "type": "str", "name": "str", "detail": "str"}
    return pd.DataFrame(rows, columns=list(columns)).astype(columns)


def _as_text(value: Any) -> str | None:
    """Keep text as it is, and write settings such as {"top_k": 2} as JSON."""
    value = plain(value)
    return value if value is None or isinstance(value, str) else json.dumps(value, sort_keys=True)
