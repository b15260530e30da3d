"""A finished conversation: its steps, and what can be read off them."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from shop.view import as_html, as_text

INSTRUCTIONS = 300  # The words of instructions that the assistant reads before each step.


class Step(NamedTuple):
    """One event, with the `name` and `detail` that a trace's step has. chat.py lists them."""

    name: str
    detail: dict[str, Any]


class Conversation:
    """What was said and done. `Conversation(trace.steps)` makes one from a trace.

    It holds only what a log would, so any grader may use it.
    """

    def __init__(self, steps: Iterable[Any] = (), title: str = "") -> None:
        self.steps = [Step(step.name, step.detail) for step in steps]
        self.title = title

    def event(self, kind: str, /, **detail: Any) -> None:
        """Record a step, as a trace does."""
        self.steps.append(Step(kind, detail))

    def details(self, name: str) -> list[dict[str, Any]]:
        """Return the detail of each step of one kind, such as "tool" or "change"."""
        return [step.detail for step in self.steps if step.name == name]

    @property
    def said(self) -> str:
        """All of the assistant's words."""
        return "\n".join(turn["text"] for turn in self.details("assistant"))

    @property
    def before(self) -> dict[str, dict[str, Any]]:
        """The customer's orders at the start, by item."""
        starts = self.details("start")
        return {item: dict(order) for start in starts for item, order in start["orders"].items()}

    @property
    def final(self) -> dict[str, dict[str, Any]]:
        """The customer's orders at the end, by item."""
        orders = self.before
        for change in self.details("change"):
            orders[change["item"]][change["field"]] = change["value"]
        return orders

    @property
    def cost(self) -> float:
        """Dollars spent. Before each reply and tool call, the assistant rereads all so far."""
        price, so_far, read = 0.0, INSTRUCTIONS, 0
        for name, detail in self.steps:
            price = detail.get("price", price)
            if name in ("assistant", "tool"):
                read += so_far
            so_far += len(detail.get("text", detail.get("result", "")).split())
        return price * read / 1e6

    def __repr__(self) -> str:
        return as_text(self.title, self.steps)

    def _repr_html_(self) -> str:
        return as_html(self.title, self.steps)
