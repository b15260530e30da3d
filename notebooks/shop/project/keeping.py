"""Keep each evaluation that is handed in, with its result, in my-work/project/try-N."""

import inspect
import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from types import CodeType
from typing import Any

from evalkit import Lesson
from shop.project.entry import Entry
from shop.project.result import Result


def keep_entry(entry: Entry, seed: str, lesson: Lesson) -> Path | None:
    """Save the cases, the plan and the grader's source. Return the folder, if it can be written."""
    sources = "\n\n".join(_sources(entry.grade, set()))
    files = {
        "cases.json": json.dumps(entry.cases, indent=1, default=str),
        "evaluation.py": f"seed = {seed!r}\nplan = ek.{entry.plan!r}\n\n\n{sources}",
    }
    with suppress(OSError):
        for number in count(1):
            folder = lesson.folder / "project" / f"try-{number}"
            if not folder.exists():
                folder.mkdir(parents=True)
                for name, text in files.items():
                    (folder / name).write_bytes(text.encode())
            if all(_holds(folder / name, text) for name, text in files.items()):
                return folder
    return None


def keep_result(result: Result, folder: Path | None) -> str:
    """Save the result as a page, and return a line that says where."""
    body = result._repr_html_() + result.mistakes().html
    page = f'<!doctype html><meta charset="utf-8"><body style="font-family: sans-serif">{body}'
    if folder:
        with suppress(OSError):
            # The links to the lessons start from the notebook's folder.
            (folder / "result.html").write_bytes(page.replace('href="', 'href="../../../').encode())
            return f"Your evaluation and this result are in my-work/project/{folder.name}."
    return "NOT SAVED: my-work cannot be written to. Save the notebook to keep your evaluation."


def _holds(path: Path, text: str) -> bool:
    return path.is_file() and path.read_bytes() == text.encode()


def _sources(function: Any, seen: set[Any]) -> Iterator[str]:
    """Yield the source of a function, after that of the learner's functions which it calls."""
    if not inspect.isfunction(function) or function in seen:
        return
    seen.add(function)
    for name in _names(function.__code__):
        helper = function.__globals__.get(name)
        if getattr(helper, "__globals__", None) is function.__globals__:
            yield from _sources(helper, seen)
    with suppress(OSError):  # Python has no source for what was typed at a prompt.
        yield inspect.getsource(function)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)
