"""Tell what a path holds, from its contents, and hand it to the right reader."""

import itertools
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from evalkit.checks.headers import COLUMNS, squash
from evalkit.errors import EvaluationError
from evalkit.files import is_archive, json_values, nested_too_deeply, open_archive, read_text
from evalkit.progress import progress
from evalkit.sources.logs import inspect_ai, inspect_samples, lm_eval, promptfoo
from evalkit.sources.source import KINDS, Options, Source
from evalkit.sources.tables.columns import looks_like_json
from evalkit.sources.tables.folders import find_file, read_lone_table
from evalkit.words import listing, quoted


def read_source(path: Path, options: Options) -> Source:
    """Read one folder, table or log."""
    try:
        return _read_folder(path, options) if path.is_dir() else _read_file(path, options)
    except RecursionError:
        raise nested_too_deeply(str(path)) from None
    except OSError as error:
        raise EvaluationError(
            f"{path} cannot be read ({error.strerror}). Check the path and its permissions."
        ) from None


def _read_folder(path: Path, options: Options) -> Source:
    if runs := find_file(path, "runs"):
        return replace(read_lone_table(runs, options, None), path=path)
    if files := lm_eval.sample_files(path):
        with _laid_out_as(lm_eval.TOOL, path):
            return lm_eval.read_lm_eval(files, path, options)
    names = sorted(file.name for file in path.iterdir() if not file.name.startswith("."))
    raise EvaluationError(
        f"{path} has no runs.csv. It {f'holds {listing(names)}' if names else 'is empty'}. "
        "Save the results there as runs.csv, or give the path of a table or a log, or of two."
    )


def _read_file(path: Path, options: Options) -> Source:
    if is_archive(path):
        with open_archive(path) as archive, _laid_out_as("Inspect", path):
            if inspect_samples.is_eval_archive(archive):
                log = inspect_samples.unpack_eval(archive, path)
                return inspect_ai.read_inspect(log, path, options)
        return read_lone_table(path, options, None)
    if path.suffix.lower() == ".toml":
        raise EvaluationError(
            f"{path} is a plan, and holds no results. Give the folder that has it and runs.csv."
        )
    text = read_text(path)
    if looks_like_json(text, path):
        if source := _read_json_log(text, path, options):
            return source
    elif _is_promptfoo_export(text[:20_000]):
        raise EvaluationError(
            f"{path} is an export of promptfoo in a format that evalkit does not read. "
            + promptfoo.SAVE_JSON
        )
    return read_lone_table(path, options, text)


def _is_promptfoo_export(opening: str) -> bool:
    """Its CSV has a column "[provider] prompt", with a verdict in each cell or beside it."""
    header = opening.partition("\n")[0]
    verdicts = re.search(r'(?m)(^|[,;])"?(\[(PASS|FAIL|ERROR)\] |Named Scores"?[,;])', opening)
    in_yaml = opening.startswith("evalId:") and "\nresults:" in opening
    return in_yaml or bool(verdicts and re.search(r'(^|[,;])"?\[[^\]]{1,200}\] ', header))


def _read_json_log(text: str, path: Path, options: Options) -> Source | None:
    """Return None for JSON that is a table."""
    if text[:1000].lstrip().startswith("["):
        return None
    with (
        progress(None, f"Reading {path.name}", unit="objects") as bar,
        _laid_out_as("Inspect", path),
    ):

        def slim(value: dict[str, Any]) -> dict[str, Any]:
            bar.update()
            return inspect_samples.condense(value) if inspect_samples.is_sample(value) else value

        values = list(itertools.islice(json_values(text, str(path), object_hook=slim), 2))
    first = values[0][1]
    if lm_eval.is_sample_row(first):
        with _laid_out_as(lm_eval.TOOL, path):
            return lm_eval.read_lm_eval([path], path, options, text)
    if promptfoo.is_promptfoo_row(first):
        lines = progress(json_values(text, str(path)), f"Reading {path.name}", text.count("\n"))
        first, values = {"results": {"results": [row for _, row in lines]}}, values[:1]
    if isinstance(first.get("results"), list) and {"version", "stats"} <= first.keys():
        first = {"results": first}  # promptfoo's summary, without the file around it
    if "testRunData" in first or {"testCases", "testPassed"} <= first.keys():
        raise EvaluationError(
            f"{path} is a DeepEval test run, which evalkit does not read. Save a table with a row "
            "for each of its testCases: the name as case_id, and success as task_met, left blank "
            "where a metric has an error. Then give that table, or one for each version."
        )

    is_log = inspect_ai.is_inspect_log, promptfoo.is_promptfoo_log, lm_eval.is_results_file
    if len(values) > 1 and any(test(first) for test in is_log):
        raise EvaluationError(
            f"{path}, line {values[1][0]}: more follows the end of the log. Keep one log per file."
        )
    if inspect_ai.is_inspect_log(first):
        with _laid_out_as("Inspect", path):
            return inspect_ai.read_inspect(first, path, options)
    if promptfoo.is_promptfoo_log(first):
        with _laid_out_as("promptfoo", path):
            return promptfoo.read_promptfoo(first, path, options)
    if lm_eval.is_results_file(first):
        with _laid_out_as(lm_eval.TOOL, path):
            return lm_eval.read_lm_eval(lm_eval.sample_files(path), path, options)
    named = [*COLUMNS, *options.column.values(), *options.versions]
    familiar = {squash(part) for name in named for part in (name, name.partition(".")[0])}
    if len(values) == 1 and len(familiar & set(map(squash, first))) < 2:
        raise EvaluationError(
            f"{path} is JSON in a format that evalkit does not know. Its keys are "
            f"{listing(first)}. {KINDS} For any other tool, save a table with the columns "
            "case_id, version_id and task_met."
        )
    return None


@contextmanager
def _laid_out_as(tool: str, path: Path) -> Iterator[None]:
    """The importers trust a tool's layout. An edited or unforeseen log gets this message."""
    try:
        yield
    except EvaluationError:
        raise
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else quoted(error, 100)
        raise EvaluationError(
            f"{path} looks like a log of {tool}, but is not laid out like one ({cause:.120}). "
            "If it was edited, use the original. If it is from a newer release, update evalkit."
        ) from error
