"""Sample files that lm-evaluation-harness writes with --log_samples.

A document is a case, with one trial. A file has a row per document and filter, and the filters
are different ways to grade one response, not further trials. The model's name and the planned
count are in the results file that the run saves beside it.
"""

import glob
import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

from evalkit.checks.plan import MAX_SLOTS
from evalkit.errors import EvaluationError
from evalkit.files import json_values, read_text
from evalkit.progress import progress
from evalkit.sources.logs.common import (
    Case,
    Result,
    build_source,
    choose_metric,
    grade,
    with_headlines,
)
from evalkit.sources.source import UNNAMED, Headline, Options, Source
from evalkit.sources.tables.records import cell_text, check_distinct
from evalkit.words import counted, listing, quoted

TOOL = "lm-evaluation-harness"
_STAMP = r"_(\d{4}-\d\d-\d\dT[\d.-]+)"
_FIELDS = {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter", "metrics"}

Rows = list[tuple[int, dict[str, Any]]]  # each with its line number


def is_sample_row(row: dict[str, Any]) -> bool:
    return "doc_id" in row and "filtered_resps" in row


def is_results_file(log: dict[str, Any]) -> bool:
    return isinstance(log.get("results"), dict) and ("configs" in log or "n-samples" in log)


def sample_files(path: Path) -> list[Path]:
    """Return the sample files of one run, given its results file or the folder that holds it."""
    if path.is_dir():
        files = sorted([*path.glob("samples_*.jsonl"), *path.glob("*/samples_*.jsonl")])
        if len({(file.parent, _stamp(file)) for file in files}) > 1:
            raise EvaluationError(
                f"{path} holds several runs of {TOOL}. "
                "Give the samples file or the results file of each run to compare, baseline first."
            )
        return files
    files = sorted(path.parent.glob(f"samples_*_{glob.escape(_stamp(path) or '')}.jsonl"))
    if not files:
        raise EvaluationError(
            f"{path} is a summary by {TOOL}, and no samples file of that run is beside it. "
            "Run with --log_samples, and give the samples_*.jsonl file."
        )
    return files


def _stamp(path: Path) -> str | None:
    match = re.search(_STAMP + "$", path.stem)
    return match[1] if match else None


def read_lm_eval(
    files: list[Path], path: Path, options: Options, text: str | None = None
) -> Source:
    """Read one run's sample files, one per task. With several, each task is a slice."""
    summary = _summary(files[0])
    version = cell_text(summary.get("model_name")).strip() or UNNAMED
    cases: dict[str, Case] = {}
    results, questions, metrics, notes = [], {}, set(), []
    tasks = {re.sub(rf"^samples_|{_STAMP}$", "", file.stem): file for file in files}
    sizes = {task: n.get("effective") for task, n in (summary.get("n-samples") or {}).items()}
    # One samples file stands for its own task. A folder or a results file stands for them all.
    planned = [sizes.get(task) for task in (tasks if files == [path] else sizes | tasks)]
    if (total := sum(filter(None, planned))) > MAX_SLOTS:
        raise EvaluationError(
            f"{path}: the run plans {total:,} documents, and the limit is {MAX_SLOTS:,}. "
            "Split the evaluation."
        )
    for task, file in tasks.items():
        rows, metric, kind = _chosen_rows(file, text, task, summary, options)
        metrics.add(f"{metric},{kind}")
        prefix = f"{task}/" if len(planned) > 1 else ""
        fields = {"slice": task} if prefix else {}
        size = sizes.get(task)
        # The plan is the first documents, unless --samples picked others.
        if size and all(row["doc_id"] in range(size) for _, row in rows):
            cases |= {f"{prefix}{number}": Case(fields=fields) for number in range(size)}
        for line, row in rows:
            case = prefix + cell_text(row["doc_id"]).strip().removesuffix(".0")
            doc = row.get("doc")
            prompt, target, response = _texts(row, metric)
            cases[case] = Case(prompt, target, (doc if isinstance(doc, dict) else {}) | fields)
            # The prompt may differ between versions on purpose. The document may not.
            questions[case] = json.dumps(doc, sort_keys=True)
            results.append(Result(line, case, version, 1, row.get(metric), response))
    labels, graded, reasons = grade(results, options.pass_at, str(path))
    if None in planned:
        notes.append(
            f"{path}: no results file of this run was found beside it, so the planned number of "
            "documents is not known. Keep the two files together, under the names they were given."
        )
    if ungraded := labels.count(None):
        reasons.append(f"{counted(ungraded, 'result')} had no usable score")
    scorer = " and ".join(sorted(metrics))
    source = build_source(
        path,
        TOOL,
        cases,
        results,
        labels,
        options,
        versions=[version],
        notes=notes + graded,
        scorer=scorer,
        declares_cases=None not in planned,
        planned_cases=total,
        settings={"trials": 1},
        questions=questions,
    )
    value = ((summary.get("results") or {}).get(task) or {}).get(scorer)
    if len(planned) == 1 and isinstance(value, int | float):
        return with_headlines(
            source, {version: Headline(TOOL, quoted(metric), value, tuple(reasons))}
        )
    return source


def _summary(samples: Path) -> dict[str, Any]:
    """Return the results file that has the same time in its name, or nothing."""
    if stamp := _stamp(samples):
        for file in sorted(samples.parent.glob(f"*_{stamp}.json")):
            for _, log in json_values(read_text(file), str(file)):
                if isinstance(log, dict) and is_results_file(log):
                    return log
    return {}


def _chosen_rows(
    file: Path, text: str | None, task: str, summary: dict[str, Any], options: Options
) -> tuple[Rows, str, str]:
    """Return the rows of one filter, with the metric's name and the filter's."""
    text = text or read_text(file)
    rows = list(progress(json_values(text, str(file)), f"Reading {file.name}", text.count("\n")))
    for line, row in rows:
        if not isinstance(row, dict) or not is_sample_row(row):
            raise EvaluationError(
                f"{file}, line {line}: this is not a sample, with doc_id and filtered_resps. "
                "Remove the line, or copy the file again."
            )
    check_distinct((row["doc_id"] for _, row in rows), str(file), "doc_id")

    # Early releases name neither filters nor metrics in a row. Its filter is then its turn.
    config = (summary.get("configs") or {}).get(task) or {}
    listed = [entry["name"] for entry in config.get("filter_list") or []]
    turns: Counter[Any] = Counter()
    choices: dict[str, tuple[str, str]] = {}
    for _, row in rows:
        turn = turns[row["doc_id"]]
        turns[row["doc_id"]] += 1
        unnamed = f"filter-{turn + 1}" if turn else "none"
        kind = row.setdefault("filter", listed[turn] if turn < len(listed) else unnamed)
        names = row.get("metrics") or [
            key for key in row if key not in _FIELDS and not key.endswith("_hash")
        ]
        choices |= {f"{name},{kind}": (name, kind) for name in names}
    # A file cut at the end of a line can lack a whole filter. The other is then no default.
    for name, _ in list(choices.values()):
        choices |= {f"{name},{kind}": (name, kind) for kind in listed}

    chosen = choose_metric(choices, options.metric, str(file), "metrics or filters")
    if chosen is None:
        raise EvaluationError(f"{file} has no scores. Run again without --predict_only.")
    metric, kind = choices[chosen]
    if ((summary.get("higher_is_better") or {}).get(task) or {}).get(metric) is False:
        others = [name for name, (other, _) in choices.items() if other != metric]
        raise EvaluationError(
            f"{file}: a lower {quoted(metric)} is better, so reaching a score is no success. "
            f"Choose another with --metric. The others here: {listing(others)}."
        )
    return [(line, row) for line, row in rows if row["filter"] == kind], metric, kind


def _texts(row: dict[str, Any], metric: str) -> tuple[str, str, str]:
    """Return the prompt, the target and the response."""
    requests = row.get("arguments") or []
    if isinstance(requests, dict):
        named = [requests[f"gen_args_{number}"] for number in range(len(requests))]
        requests = [[request.get("arg_0"), request.get("arg_1")] for request in named]
    prompt = cell_text(requests[0][0] if requests else row.get("doc"))
    target, response = cell_text(row.get("target")), row.get("resps")
    try:
        # In multiple choice nothing is written: the answer is the choice with the most likelihood.
        choices = [request[1].strip() for request in requests]
        chances = [float(chance) for chance, _ in row["filtered_resps"]]
        if metric == "acc_norm":
            chances = [c / max(len(text), 1) for c, text in zip(chances, choices, strict=True)]
        if len(choices) > 1:
            known = target.isdecimal() and int(target) < len(choices)
            target = cell_text(choices[int(target)]) if known else target
            return prompt, target, cell_text(choices[chances.index(max(chances))])
    except (AttributeError, IndexError, TypeError, ValueError):
        pass  # a request to generate text
    while isinstance(response, list) and len(response) == 1:
        response = response[0]
    return prompt, target, cell_text(response)
