"""Record what a release offers and what it stores, for tests/releases to hold later ones to.

python -m scripts.pin_release NAME    # in a checkout of that release; NAME is its commit
"""

import ast
import contextlib
import importlib
import inspect
import io
import json
import re
import shutil
import sys
from pathlib import Path
from typing import Any

import openpyxl

import evalkit as ek
from evalkit.cli import main
from evalkit.course import DATA, NOTEBOOKS
from evalkit.teaching.overconfident import graded_answers

ROOT = Path(__file__).parent.parent
PINS = ROOT / "tests" / "releases" / "fixtures"


def lesson_code() -> dict[str, list[str]]:
    """Return each lesson's code cells, as a learner who got everything right left them."""
    lessons = {}
    for path in sorted((NOTEBOOKS / "solutions").glob("*.ipynb")):
        cells = json.loads(path.read_bytes())["cells"]
        code = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
        lessons[path.stem] = [source.replace(", save=False)", ")") for source in code]
    return lessons


def public_names(sources: list[str]) -> list[str]:
    """Return the exported names, and each name that this code takes from the package."""
    names = {f"evalkit:{name}" for name in ek.__all__}
    names |= {f"evalkit:plots.{name}" for name in ek.plots.__all__}
    imports = [
        (node.module or "", alias)
        for source in sources
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("evalkit")
        for alias in node.names
    ]
    for module, alias in imports:
        if inspect.ismodule(getattr(__import__(module, fromlist=[alias.name]), alias.name)):
            used = re.findall(rf"\b{alias.asname or alias.name}\.(\w+)", "\n".join(sources))
            names |= {f"{module}.{alias.name}:{name}" for name in used}
        else:
            names.add(f"{module}:{alias.name}")
    for name in list(names):
        if inspect.isclass(kind := look_up(name)) and not issubclass(kind, Exception):
            names |= {f"{name}.{member}" for member in vars(kind) if not member.startswith("_")}
    return sorted(names)


def look_up(name: str) -> Any:
    """Return what "evalkit.cli:main" or "evalkit:Trace.load" names."""
    module, _, path = name.partition(":")
    found = importlib.import_module(module)
    for part in path.split("."):
        found = getattr(found, part)
    return found


def parameters(thing: Any) -> list[str] | None:
    """Return each parameter as "name kind", followed by its default if it has one."""
    if not callable(thing) or thing is ek.EvaluationError:
        return None
    return [
        f"{p.name} {p.kind.name}" + ("" if p.default is p.empty else f" = {p.default!r}")
        for p in inspect.signature(thing).parameters.values()
    ]


def printed(*arguments: object) -> str:
    """Return what the command prints."""
    with contextlib.redirect_stdout(io.StringIO()) as output, contextlib.suppress(SystemExit):
        main([str(argument) for argument in arguments])
    return output.getvalue()


def flags(command: str) -> list[str]:
    """Return the flags in a command's usage line."""
    return sorted(set(re.findall(r"--[a-z-]+", printed(command, "--help").split("\n\n")[0])))


def store(folder: Path) -> None:
    """Write one file of each format, and what the release makes of it."""
    evaluation, sheet = folder / "evaluation", folder / "audit.xlsx"
    shutil.copytree(DATA / "system-evaluation", evaluation)
    printed("sample", evaluation, "--size", 8, "--out", sheet)
    book = openpyxl.load_workbook(sheet)
    rows = book.worksheets[0]
    column = [cell.value for cell in rows[1]].index("label") + 1
    for row in range(2, 10):
        rows.cell(row, column, "fail" if row % 3 == 0 else "pass")
    book.save(sheet)
    result = printed("compare", evaluation, "--audit", sheet, "--rule", "evidence", "--json")
    (folder / "result.json").write_text(result, encoding="utf-8")

    trace = ek.Trace(run_id="pinned", source="notice", recipe="plain")
    trace.request([{"role": "user", "content": "When do you open?"}], {"step": "answer"}, "09:00")
    trace.event("change", field="contact", value="email")
    ek.signal("answer.confidence", 0.75, trace, item_id="q1")
    trace.save(folder / "trace.jsonl")

    graded = graded_answers(documents=60, seed=4)
    record = ek.calibrate_signal(graded, "iterative.confidence", context={"model": "simulated"})
    record.save(folder / "calibration.json")

    with contextlib.chdir(folder):
        lesson = ek.Lesson("01_plan")
        for question, answer, value in [("completed-only", 92, 92.3), ("total", 15, 16)]:
            lesson.predict(question, answer)
            lesson.check(question, value)


def pin(folder: Path) -> None:
    """Write a release's names, flags, lessons and stored files."""
    folder.mkdir(parents=True)
    lessons = lesson_code()
    pages = "\n".join(path.read_text(encoding="utf-8") for path in (ROOT / "docs").glob("*.md"))
    examples = re.findall(r"```python\n(.*?)```", pages, re.DOTALL)
    names = public_names([*examples, *(cell for cells in lessons.values() for cell in cells)])
    commands = re.findall(r"^    ([a-z]+) ", printed("--help"), re.MULTILINE)
    contents: dict[str, dict[str, Any]] = {
        "names": {name: parameters(look_up(name)) for name in names},
        "flags": {command: flags(command) for command in commands},
        "lessons": lessons,
        "examples": {"docs": examples},
    }
    for name, entries in contents.items():
        lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items()]
        (folder / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
    store(folder)


if __name__ == "__main__":
    pin(PINS / sys.argv[1])
