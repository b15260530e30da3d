"""Logs of Inspect (.eval and .json), and those that the R package vitals writes in its format.

A sample is a case, an epoch is a trial, and the model is the version.
"""

import re
import zipfile
from pathlib import Path
from typing import Any

from evalkit.checks.plan import check_size
from evalkit.errors import EvaluationError
from evalkit.files import json_values
from evalkit.progress import progress
from evalkit.sources.logs.common import (
    Case,
    Result,
    build_source,
    choose_metric,
    grade,
    message_text,
    with_headlines,
)
from evalkit.sources.source import UNNAMED, Headline, Options, Source
from evalkit.sources.tables.records import cell_text, check_distinct
from evalkit.words import counted, quoted

LOG_VERSION = 2
_HEADERS = ("header.json", "_journal/start.json")  # a killed run has only the second
_SAMPLE = re.compile(r"samples/.*_epoch_\d+(/sample)?\.json", re.DOTALL)
# Before Inspect left such a sample unscored, it marked it incorrect, with this explanation.
_NO_GRADE = "Grade not found in model output"
_STOPPED = {
    "started": "did not finish (it was killed, or is still running)",
    "cancelled": "was cancelled",
    "error": "stopped on an error",
}


def is_eval_archive(archive: zipfile.ZipFile) -> bool:
    return any(name in _HEADERS for name in archive.namelist())


def is_inspect_log(log: dict[str, Any]) -> bool:
    return isinstance(log.get("eval"), dict) and "task" in log["eval"]


def is_sample(value: dict[str, Any]) -> bool:
    return "epoch" in value and "id" in value and "target" in value


def drop_transcript(sample: dict[str, Any]) -> dict[str, Any]:
    """Let go of the bulk of a sample as soon as it is parsed, since no table shows it."""
    for key in ("events", "events_data", "messages", "store", "timelines", "error_retries"):
        sample.pop(key, None)
    if attachments := sample.get("attachments"):
        shown = cell_text([sample.get("input"), sample.get("output")])
        sample["attachments"] = {key: text for key, text in attachments.items() if key in shown}
    return sample


def unpack_eval(archive: zipfile.ZipFile, path: Path) -> dict[str, Any]:
    """Return a .eval archive in the shape of a .json log."""

    def load(name: str) -> Any:
        with archive.open(name) as entry:
            text = entry.read(archive.getinfo(name).file_size).decode("utf-8")
        for _, value in json_values(text, f"{path} ({quoted(name)})"):
            return value
        raise EvaluationError(f"{path} is damaged: {quoted(name)} is empty. Copy it again.")

    # A sample that was run again is stored twice under one name. As in Inspect, the last counts.
    names = dict.fromkeys(archive.namelist())
    log = load(next(name for name in _HEADERS if name in names))
    entries = [name for name in names if _SAMPLE.fullmatch(name)]
    samples = [drop_transcript(load(name)) for name in progress(entries, f"Reading {path.name}")]
    return {"status": "started"} | log | {"samples": samples}


def read_inspect(log: dict[str, Any], path: Path, options: Options) -> Source:
    """Read a log. Its plan is its sample ids times its epochs."""
    if log.get("version", LOG_VERSION) > LOG_VERSION:
        raise EvaluationError(
            f"{path} is an Inspect log of format {log['version']}, and this evalkit reads up to "
            f"format {LOG_VERSION}. Update evalkit."
        )
    spec, samples = log["eval"], log.get("samples") or []
    config, totals = spec.get("config") or {}, log.get("results") or {}
    if not samples and (config.get("log_samples") is False or log.get("status") == "success"):
        raise EvaluationError(
            f"{path} has a summary but no samples. "
            "Run the evaluation again without --no-log-samples, or export the whole log."
        )
    choices = _score_names(samples)
    names = {full: [name for name in place if name] for full, place in choices.items()}
    metric = choose_metric(names, options.metric, str(path), "scorers")
    scorer, key = choices[metric] if metric else ("", None)

    version = cell_text(spec.get("model")).strip() or UNNAMED
    ids, planned = _planned_ids(log, samples, path)
    cases = {case: Case() for case in ids}
    results = []
    for row, sample in enumerate(samples, 1):
        case = cell_text(sample["id"]).strip()
        if not cases[case].input:
            cases[case] = Case(_input(sample), _target(sample), sample.get("metadata") or {})
        error = sample.get("error")
        message = cell_text(error.get("message") if isinstance(error, dict) else error)
        score, response = _score(sample, scorer, key), _response(sample)
        trial = sample.get("epoch", 1)
        results.append(
            Result(row, case, version, trial, score, response, message if error else None)
        )
    labels, notes, reasons = grade(results, options.pass_at, str(path))

    if stopped := _STOPPED.get(log.get("status", "")):
        notes.append(f"{path}: the run {stopped}. Any planned result not saved counts as missing.")
    if invalid := sum(bool(sample.get("invalidation")) for sample in samples):
        notes.append(f"{path} marks {counted(invalid, 'result')} as invalidated, so ungraded.")
    if ungraded := labels.count(None) - sum(result.error is not None for result in results):
        reasons.append(f"{counted(ungraded, 'result')} had no usable score")
    epochs = config.get("epochs")
    if epochs is None and planned and totals.get("total_samples", 0) % planned == 0:
        epochs = totals.get("total_samples", 0) // planned or None  # vitals states no epochs
    # A sample with no id of its own is given its position, from 1. People also count from 0.
    size = (spec.get("dataset") or {}).get("samples") or len(cases)
    questions = {}
    if all(type(sample["id"]) is int and 0 <= sample["id"] <= size for sample in samples):
        questions = {str(sample["id"]): _question(sample) for sample in samples}
    source = build_source(
        path,
        "Inspect",
        cases,
        results,
        labels,
        options,
        versions=[version],
        notes=notes,
        scorer=metric,
        declares_cases=planned > 0,
        planned_cases=planned,
        questions=questions,
        settings={} if epochs is None else {"trials": epochs},
    )
    if headline := _headline(totals, scorer, key, reasons, source, options):
        return with_headlines(source, {version: headline})
    return source


def _planned_ids(log: dict[str, Any], samples: list[Any], path: Path) -> tuple[list[str], int]:
    """Return the case ids that are known, and how many cases were planned (0 if not stated)."""
    dataset = log["eval"].get("dataset") or {}
    listed, seen = dataset.get("sample_ids") or [], [sample["id"] for sample in samples]
    check_distinct(seen, str(path), "a sample id")
    found = dict.fromkeys(cell_text(case).strip() for case in seen)
    planned = dict.fromkeys(cell_text(case).strip() for case in listed)
    outside = [case for case in found if case not in planned]
    if listed and not outside:
        check_distinct(listed, str(path), "a sample id")
        return list(planned), len(planned)
    if listed and listed != list(range(1, len(listed) + 1)):
        raise EvaluationError(
            f"{path}: sample {quoted(outside[0])} is not among the log's planned sample_ids. "
            "If the log was edited or merged, add the id there or remove the sample."
        )
    # vitals lists 1, 2, 3 whatever its samples are called, and early logs list nothing.
    if len(samples) == len(listed) or (not listed and log.get("status") == "success"):
        return list(found), len(found)
    limited = (log["eval"].get("config") or {}).get("limit") is not None
    size = len(listed) or (0 if limited else dataset.get("samples") or 0)
    try:
        check_size(size, 1, 1)
    except EvaluationError as error:
        raise EvaluationError(f"{path}: {error}") from None
    return list(found), size


def _score_names(samples: list[Any]) -> dict[str, tuple[str, str | None]]:
    """Return {name: (scorer, key)}. A scorer that returns a dict has one score for each key."""
    scorers: dict[str, dict[Any, None]] = {}
    for sample in samples:
        for scorer, score in _scores(sample).items():
            keys = scorers.setdefault(scorer, {})
            if isinstance(score.get("value"), dict):
                keys |= dict.fromkeys(score["value"])
    return {
        f"{scorer}/{key}" if key else scorer: (scorer, key)
        for scorer, keys in scorers.items()
        for key in [*keys] or [None]
    }


def _scores(sample: dict[str, Any]) -> dict[str, Any]:
    # The first log format had room for one score only.
    return sample.get("scores") or ({"score": sample["score"]} if sample.get("score") else {})


def _score(sample: dict[str, Any], scorer: str, key: str | None) -> Any:
    score = _scores(sample).get(scorer) or {}
    if (
        sample.get("invalidation")
        or score.get("reason") in ("grader_failed", "scoring_failed")
        or cell_text(score.get("explanation")).startswith(_NO_GRADE)
    ) and not (score.get("history") and not sample.get("invalidation")):  # unless edited since
        return None
    value = score.get("value")
    return value.get(key) if isinstance(value, dict) else value


def _input(sample: dict[str, Any]) -> str:
    given = sample.get("input")
    if isinstance(given, list):
        turns = [(turn.get("role"), message_text(turn.get("content"))) for turn in given]
        given = turns[0][1] if len(turns) == 1 else "\n".join(f"{r}: {t}" for r, t in turns)
    # The target of a multiple-choice sample is a letter, which means nothing without these.
    choices = zip("ABCDEFGHIJKLMNOPQRSTUVWXYZ", sample.get("choices") or [], strict=False)
    lines = [cell_text(given), *(f"{letter}) {cell_text(choice)}" for letter, choice in choices)]
    return _attach("\n".join(lines), sample)


def _question(sample: dict[str, Any]) -> str:
    """What must be the same in both logs. Choices may be shuffled, and a system prompt changed."""
    given = sample.get("input")
    if isinstance(given, list):
        given = [turn for turn in given if turn.get("role") != "system"]
    choices = sorted(map(cell_text, sample.get("choices") or []))
    return _input(sample | {"input": given, "choices": choices})


def _target(sample: dict[str, Any]) -> str:
    target = sample.get("target")
    return "\n".join(map(cell_text, target)) if isinstance(target, list) else cell_text(target)


def _response(sample: dict[str, Any]) -> str:
    output = sample.get("output") or {}
    first = (output.get("choices") or [{}])[0].get("message") or {}
    return _attach(message_text(output.get("completion") or first.get("content")), sample)


def _attach(text: str, sample: dict[str, Any]) -> str:
    """Inspect may store a long text once, and point to it."""
    stored = sample.get("attachments") or {}
    return re.sub(r"attachment://(\w+)", lambda link: cell_text(stored.get(link[1], link[0])), text)


def _headline(
    totals: dict[str, Any],
    scorer: str,
    key: str | None,
    reasons: list[str],
    source: Source,
    options: Options,
) -> Headline | None:
    """Return Inspect's own accuracy or mean for this score, if it got as far as computing one."""
    for entry in totals.get("scores") or []:
        if (entry.get("scorer", entry.get("name")), entry.get("name")) != (scorer, key or scorer):
            continue
        for metric in ("accuracy", "mean"):
            value = ((entry.get("metrics") or {}).get(metric) or {}).get("value")
            if not isinstance(value, int | float):
                continue
            if value > 1 and (options.pass_at is None or options.pass_at <= 1):
                value /= 100  # vitals states a percentage
            graded = source.runs["task_met"].groupby(source.runs["case_id"]).count()
            if (reducer := entry.get("reducer") or "mean") != "mean":
                reasons = [*reasons, f"it reduces each sample's epochs by {quoted(reducer)}"]
            elif graded[graded > 0].nunique() > 1:
                reasons = [*reasons, "it first averages each sample over the epochs that are left"]
            return Headline("Inspect", metric, value, tuple(reasons), drops_errors=True)
    return None
