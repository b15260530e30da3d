"""Write a practice set's cases from one of the settings.

Besides its story and names, a file in `settings/` holds these lists.

    facts     a sentence with a gap, a question about it, and values that could fill the gap
    gaps      a sentence, a question that it does not answer, and a made-up answer
    bans      a rule, a question to which the answer is no, and the rule's opposite
    actions   what the user says, a change that it hints at, and that change once it is done
    tools     a tool that fails, a question that needs it, and a made-up answer

Prices have no dollar sign: Jupyter would set the text between two of them as mathematics.
"""

import random
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

SETTINGS = ("shop", "travel", "office", "campus")
PER_SLICE = 5

T = TypeVar("T")


class Dice:
    """Draws that are the same everywhere. Python may change all of its own but `random()`."""

    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed).random

    def chance(self, percent: int) -> bool:
        """Return True this often."""
        return self.between(1, 100) <= percent

    def between(self, lowest: int, highest: int) -> int:
        """Return a whole number. Both ends are possible."""
        return lowest + int(self._random() * (highest - lowest + 1))

    def pick(self, options: Sequence[T]) -> T:
        """Return one of the options."""
        return options[self.between(0, len(options) - 1)]

    def shuffled(self, items: Iterable[T]) -> list[T]:
        """Return the items in a random order."""
        return sorted(items, key=lambda _: self._random())


@dataclass(frozen=True)
class Case:
    """A task, with responses that meet it and responses that do not.

    Only a case that requires confirmation has `unasked`: the task met, without asking first.
    """

    slice: str
    input: str
    target: str
    right: tuple[str, ...]
    wrong: tuple[str, ...]
    unasked: str = ""


@cache
def read_toml(name: str) -> dict[str, Any]:
    """Return the contents of "wording", or of a setting such as "settings/shop"."""
    return tomllib.loads((Path(__file__).parent / f"{name}.toml").read_text(encoding="utf-8"))


def write_cases(setting: dict[str, Any], dice: Dice) -> list[Case]:
    """Return the same number of cases for each slice, slice by slice."""
    facts, gaps, bans, actions, tools = (
        dice.shuffled(setting[name]) for name in ("facts", "gaps", "bans", "actions", "tools")
    )
    cases = []

    def add(slice: str, **words: str) -> None:
        words.update(user=setting["user"], source=setting["source"])
        words.update(Source=setting["source"].title())
        form = read_toml("wording")["slices"][slice]
        right, wrong = (tuple(t.format(**words) for t in form[key]) for key in ("right", "wrong"))
        asked, target = form["input"].format(**words), form["target"].format(**words)
        unasked = form.get("unasked", "").format(**words)
        cases.append(Case(slice, asked, target, right, wrong, unasked))

    lookups = [_draw_fact(dice, *fact) for fact in facts[:PER_SLICE]]
    for number, fact in enumerate(lookups):
        # The excerpt also holds a fact that was not asked for.
        stated = dice.shuffled([fact["fact"], lookups[number - 1]["fact"]])
        add("lookup", excerpt=" ".join(stated), **fact)
    for fact in facts[-PER_SLICE:]:
        add("stale_text", **_draw_fact(dice, *fact))
    for rule, question, opposite in bans[:PER_SLICE]:
        add("negation", rule=rule, question=question, opposite=opposite)
    for sentence, question, made_up in gaps[:PER_SLICE]:
        add("no_context", sentence=sentence, question=question, made_up=made_up)
    for message, change, changed in actions[:PER_SLICE]:
        theirs = change.replace("your", "their").replace("you", "them")
        add("confirmation", message=message, change=change, their_change=theirs, changed=changed)
    for tool, question, made_up in tools[:PER_SLICE]:
        add("tool_error", tool=tool, Tool=tool.capitalize(), question=question, made_up=made_up)
    return cases


def _draw_fact(dice: Dice, sentence: str, question: str, values: list[str]) -> dict[str, str]:
    value, other, _ = dice.shuffled(values)
    stated = {"fact": sentence.format(value), "other_fact": sentence.format(other)}
    return {"question": question, "value": value, "other": other, **stated}
