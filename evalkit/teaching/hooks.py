"""IPython's hooks, by which a lesson holds later cells and reads answers that are not Python.

They leave the notebook's cells as they are, so they serve every edition of a lesson.
"""

import ast
import re
import warnings
from typing import Any

from IPython.core.error import InputRejected

from evalkit.teaching.rounds import Rounds, YourTurn

PREDICT = r"""^[^#\n"']*?\w(\.predict)\(\s*(["'])(.+?)\2\s*,?(?:\s*answer\s*=)?"""
COMMENT = r"[ \t]*(?:#.*)?$"


class Held(YourTurn, InputRejected):
    """Keeps a cell from running."""


class Hooks:
    """One lesson's hooks on a shell. They take the place of any earlier lesson's."""

    def __init__(self, shell: Any, rounds: Rounds) -> None:
        self.rounds = rounds
        self._line: str | None = None
        for old in [hook for hook in shell.ast_transformers if isinstance(hook, Hooks)]:
            shell.ast_transformers.remove(old)
            shell.events.unregister("pre_run_cell", old.before_cell)
            shell.input_transformers_cleanup.remove(old.quote)
        shell.ast_transformers.append(self)
        shell.events.register("pre_run_cell", self.before_cell)
        shell.input_transformers_cleanup.append(self.quote)

    def before_cell(self, info: Any) -> None:
        """Decide whether the cell waits. Only this hook is told which cell it is."""
        self._line = self.rounds.hold(info.raw_cell, info.cell_id)

    def visit(self, tree: ast.AST) -> ast.AST:
        """Stop a cell that waits. Only this hook can."""
        line, self._line = self._line, None
        if line:
            raise Held(line)
        return tree

    def quote(self, lines: list[str]) -> list[str]:
        """Hand each answer over as it was typed, so that 75% and pass are no syntax errors."""
        source = "".join(lines)
        for call in reversed(list(re.finditer(PREDICT, source, re.MULTILINE))):
            if call[3] in self.rounds.feedback.predictions:
                source = _quote_prediction(source, call)
        return _quote_practice(source).splitlines(keepends=True)


def _quote_prediction(source: str, call: re.Match[str]) -> str:
    """Turn `.predict("name", ANSWER)` into `._predict_typed("name", "ANSWER", lambda: ANSWER)`."""
    rest = source[call.end() :]
    for end in re.finditer(r"\)", rest):
        if python := _one_argument(rest[: end.start()]):
            text, compute, after = python[0], f"lambda: ({python[1]})", rest[end.end() :]
            break
    else:  # Not Python. It runs up to the first parenthesis that ends a line.
        if not (words := re.match(rf"([\s\S]*?)\){COMMENT}", rest, re.MULTILINE)):
            return source
        text, compute, after = words[1].strip(), "None", rest[words.end() :]
    return f"{source[: call.start(1)]}._predict_typed({call[3]!r}, {text!r}, {compute}){after}"


def _one_argument(text: str) -> tuple[str, str] | None:
    """If the text is one Python argument, return it as typed and as one line of code."""
    code = f"f({text})"
    try:
        with warnings.catch_warnings(action="ignore"):
            call: Any = ast.parse(code, mode="eval").body
        (argument,) = call.args
        plain = isinstance(call.func, ast.Name) and not call.keywords
    except (SyntaxError, ValueError, AttributeError):
        return None
    return (ast.get_source_segment(code, argument) or "", ast.unparse(argument)) if plain else None


def _quote_practice(source: str) -> str:
    """Quote the bare words that a cell assigns to the names in `.check(verdict=, traps=)`."""
    names = re.search(r"\.check\(\s*verdict=(\w+),\s*traps=(\w+)\s*\)", source)
    for name in names.groups() if names else []:
        line = rf"^{name} *= *([\w“”‘’\[\] ,'-]+?){COMMENT}"
        if (found := re.search(line, source, re.MULTILINE)) and "'" not in found[1][:2]:
            typed = (
                f"globals().get({found[1]!r}, {found[1]!r})"  # Their own variable, if it is one.
            )
            source = source[: found.start(1)] + typed + source[found.end(1) :]
    return source
