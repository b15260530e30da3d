"""Files that `promptfoo eval -o FILE.json` or `-o FILE.jsonl` writes.

A test is a case, a repeat is a trial, and each pair of provider and prompt is a version.
"""

import itertools
import json
import math
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from evalkit.checks.plan import MAX_SLOTS
from evalkit.errors import EvaluationError
from evalkit.sources.logs.common import (
    Case,
    Result,
    build_source,
    choose_metric,
    grade,
    with_headlines,
)
from evalkit.sources.source import Headline, Options, Source
from evalkit.sources.tables.records import cell_text
from evalkit.words import counted

RESULTS_VERSION = 3
_ERROR = 2  # failureReason: 0 is a pass, 1 a failed assertion, 2 an error
# How releases that set no graderError flag say that a model grader's reply did not parse.
_UNPARSED = re.compile(r"Could not extract JSON from|[\w -]+ produced (a )?malformed response")

Row = dict[str, Any]
Test = tuple[str, dict[str, Any]]  # a description and variables


def is_promptfoo_log(log: dict[str, Any]) -> bool:
    return isinstance(log.get("results"), dict) and isinstance(log["results"].get("results"), list)


def is_promptfoo_row(row: dict[str, Any]) -> bool:
    return "testIdx" in row and "promptIdx" in row


def read_promptfoo(log: dict[str, Any], path: Path, options: Options) -> Source:
    """Read an output file. Its plan is its tests times its repeats."""
    summary = log["results"]
    if str(summary.get("version", RESULTS_VERSION)) != str(RESULTS_VERSION):
        raise EvaluationError(
            f"{path} holds promptfoo results of format {summary['version']!r:.20}, and this "
            f"evalkit reads format {RESULTS_VERSION}. Update whichever is older, and try again."
        )
    rows: list[Row] = summary["results"]
    versions = _version_names(summary, rows)
    repeat = _repeat(log)
    slots, examples = _find_slots(rows, repeat)
    seen = [_test(row) for row in examples]
    planned = _planned_tests(log.get("config") or {})
    places = _find_in_plan(seen, planned)
    tests = seen if places is None else planned
    ids = _case_ids(tests)

    cases = {name: _case(test, {}) for name, test in zip(ids, tests, strict=True)}
    seen_ids = [ids[place] for place in places or range(len(seen))]
    for name, test, row in zip(seen_ids, seen, examples, strict=True):
        cases[name] = _case(test, row.get("testCase") or {})

    named = {name: () for row in rows for name in row.get("namedScores") or {}}
    if options.metric is not None and not named:
        raise EvaluationError(f"{path} has no named metrics. Leave out --metric.")
    metric = options.metric and choose_metric(named, options.metric, str(path), "metrics")
    by_score = metric is not None or options.pass_at is not None
    results = []
    for number, row in enumerate(rows, 1):
        case, trial = slots[row["testIdx"]]
        response = cell_text((row.get("response") or {}).get("output"))
        score, version = _score(row, metric, by_score), versions[row["promptIdx"]]
        results.append(Result(number, seen_ids[case], version, trial, score, response, _error(row)))
    labels, notes, _ = grade(results, options.pass_at, str(path))
    if not by_score:
        notes += _partial_notes(rows, labels, path)
    if len(seen) < len(tests):
        notes.append(
            f"{path} has no result for {counted(len(tests) - len(seen), 'test')} in its config, "
            "because the run was stopped or filtered. Their slots count as missing."
        )
    repeats = {_own_repeat(row) or repeat for row in examples} or {repeat}
    if len(repeats) > 1:
        notes.append(
            f"{path} repeats some tests more than others. A plan gives every case the same "
            "trials, so the repeats that a test never had count as missing."
        )
    ran = set(seen_ids)
    most = None if None in repeats else max(filter(None, repeats))

    source = build_source(
        path,
        "promptfoo",
        cases,
        results,
        labels,
        options,
        versions=list(versions.values()),
        notes=notes,
        scorer=metric,
        declares_cases=places is not None,
        settings={} if most is None else {"trials": most},
        questions={
            name: json.dumps(variables, sort_keys=True)
            for name, (description, variables) in zip(ids, tests, strict=True)
            if name != description and (name in ran or not _names_files(variables))
        },
    )
    return _add_headlines(source, rows, results, labels, by_score)


def _version_names(summary: dict[str, Any], rows: list[Row]) -> dict[int, str]:
    """Name each column of promptfoo's table by what sets it apart: provider, prompt or both."""
    columns = {
        index: (prompt.get("provider"), prompt.get("label"))
        for index, prompt in enumerate(summary.get("prompts") or [])
    }
    for row in rows:
        if row["promptIdx"] not in columns:
            provider = row["provider"].get("label") or row["provider"].get("id")
            columns[row["promptIdx"]] = provider, row["prompt"].get("label")
    pairs = {
        i: (cell_text(a).strip(), cell_text(b).strip()) for i, (a, b) in sorted(columns.items())
    }
    providers = {provider for provider, _ in pairs.values()}
    labels = list(dict.fromkeys(label for _, label in pairs.values()))
    # Unless it was given one, a prompt's label is its whole text, after its file's name if any.
    short = [re.sub(r"(?s)^(\S+\.\w+): .*", r"\1", label) for label in labels]
    if len(set(short)) < len(short) or not all(0 < len(s) <= 60 and s.isprintable() for s in short):
        short = [f"prompt-{number}" for number in range(1, len(labels) + 1)]
    names = {}
    for index, (provider, label) in pairs.items():
        parts = [provider] if len(providers) > 1 or len(labels) == 1 else []
        parts += [short[labels.index(label)]] if len(labels) > 1 else []
        names[index] = "/".join(parts) or "provider"
    times = Counter(names.values())
    return {i: f"{name}-{i + 1}" if times[name] > 1 else name for i, name in names.items()}


def _repeat(log: dict[str, Any]) -> int | None:
    config = log.get("config") or {}
    places = [log.get("runtimeOptions"), config.get("evaluateOptions")]
    stated = [place["repeat"] for place in places if place and place.get("repeat")]
    return int(stated[0]) if stated else None


def _own_repeat(row: Row) -> int | None:
    return ((row.get("testCase") or {}).get("options") or {}).get("repeat")


def _test(row: Row) -> Test:
    test = row.get("testCase") or {}
    given = test.get("vars") or row.get("vars") or {}
    # promptfoo adds these as it runs, and they differ from one repeat to the next.
    variables = {k: v for k, v in given.items() if not k.startswith("_") and k != "sessionId"}
    return cell_text(test.get("description")).strip(), variables


def _find_slots(rows: list[Row], repeat: int | None) -> tuple[dict[int, Any], list[Row]]:
    """Return {testIdx: (case number, trial)}, and a row of each case.

    testIdx is no case id, since each repeat has its own. Where rows carry no repeatGroupId, the
    repeats of a test are the rows that look alike, in order.
    """
    slots: dict[int, tuple[int, int]] = {}
    numbers: dict[Any, int] = {}
    examples: list[Row] = []
    times: Counter[str] = Counter()
    for index, row in sorted({row["testIdx"]: row for row in rows}.items()):
        if "repeatGroupId" in row:
            key, trial = row["repeatGroupId"], row["repeatIndex"]
        else:
            look = json.dumps(
                [_test(row), (row.get("testCase") or {}).get("assert")], sort_keys=True
            )
            copy, trial = divmod(times[look], _own_repeat(row) or repeat or len(rows))
            times[look] += 1
            key = look, copy
        if key not in numbers:
            numbers[key] = len(examples)
            examples.append(row)
        slots[index] = numbers[key], trial + 1
    return slots, examples


def _planned_tests(config: dict[str, Any]) -> list[Test]:
    """Return the tests that the config spells out. A list as a variable makes one per value."""
    tests, default = config.get("tests"), config.get("defaultTest")
    if not isinstance(tests, list) or not all(isinstance(test, dict) for test in tests):
        return []
    default = default if isinstance(default, dict) else {}
    planned: list[Test] = []
    for test in tests:
        if not isinstance(test.get("vars") or {}, dict):
            return []
        variables = (default.get("vars") or {}) | (test.get("vars") or {})
        settings = (default.get("options") or {}) | (test.get("options") or {})
        expand = not settings.get("disableVarExpansion")
        values = [
            v if expand and isinstance(v, list) and v and isinstance(v[0], str) else [v]
            for v in variables.values()
        ]
        if len(planned) + math.prod(map(len, values)) > MAX_SLOTS:
            return []  # no run was this large, so expansion was switched off some other way
        description = cell_text(test.get("description")).strip()
        planned += [
            (description, dict(zip(variables, choice, strict=True)))
            for choice in itertools.product(*values)
        ]
    return planned


def _names_files(value: Any) -> bool:
    return "file://" in cell_text(value)


def _find_in_plan(seen: list[Test], planned: list[Test]) -> list[int] | None:
    """Return each test's place in the plan, or None if the config does not account for them."""
    remaining, places = enumerate(planned), []
    for description, variables in seen:
        for place, (wanted, given) in remaining:
            if wanted == description and all(
                variables.get(name, value) == value or _names_files(value)
                for name, value in given.items()
            ):
                places.append(place)
                break
        else:
            return None
    return places if planned else None


def _case_ids(tests: list[Test]) -> list[str]:
    """A test is known by its description if no other has it, and otherwise by its position."""
    times = Counter(description for description, _ in tests)
    return [
        text if text and times[text] == 1 and not re.fullmatch(r"test-\d+", text) else f"test-{n}"
        for n, (text, _) in enumerate(tests, 1)
    ]


def _case(test: Test, details: dict[str, Any]) -> Case:
    """The input is the variables, since the prompt around them may differ between versions."""
    variables = test[1]
    checks = [check for check in details.get("assert") or [] if isinstance(check, dict)]

    def fill(match: re.Match[str]) -> str:
        return cell_text(variables.get(match[1], match[0]))

    target = [
        f"{cell_text(c.get('type'))}: {cell_text(c.get('value'))}".removesuffix(": ")
        for c in checks
    ]
    return Case(
        "\n".join(f"{cell_text(name)}: {cell_text(value)}" for name, value in variables.items()),
        re.sub(r"\{\{\s*(\w+)\s*\}\}", fill, "\n".join(target)),
        variables | (details.get("metadata") or {}),
    )


def _error(row: Row) -> str | None:
    # `error` is also set when an assertion fails, so it does not mark an error by itself.
    older = "failureReason" not in row and row.get("error") and not row.get("gradingResult")
    return cell_text(row.get("error")) if row.get("failureReason") == _ERROR or older else None


def _score(row: Row, metric: str | None, by_score: bool) -> Any:
    """Return promptfoo's verdict, or the score asked for, or None where grading broke down."""
    grading = row.get("gradingResult") or {}
    if grading.get("reason") == "No assertions":
        return None
    checks = [
        c for c in grading.get("componentResults") or [grading] if not c.get("componentResults")
    ]
    if metric is not None:
        checks = [c for c in checks if (c.get("assertion") or {}).get("metric") == metric]
    failed = [check for check in checks if check.get("pass") is False]
    broken = [check for check in failed if _is_broken(check)]
    if by_score:
        score = (row.get("namedScores") or {}).get(metric) if metric else row.get("score")
        return None if broken else score
    # Where every assertion must pass, one true failure settles it whatever the grader did.
    settled = len(broken) < len(failed) and (row.get("testCase") or {}).get("threshold") is None
    return None if broken and not settled and not row["success"] else row["success"]


def _is_broken(check: dict[str, Any]) -> bool:
    score = check.get("score", 0)
    return bool(
        (check.get("metadata") or {}).get("graderError")
        or _UNPARSED.match(cell_text(check.get("reason")))
        or score is None  # how JavaScript saves NaN
        or (isinstance(score, float) and math.isnan(score))
    )


def _partial_notes(rows: list[Row], labels: list[bool | None], path: Path) -> list[str]:
    partial = Counter(
        label
        for row, label in zip(rows, labels, strict=True)
        if label is not None and isinstance(row.get("score"), float) and 0 < row["score"] < 1
    )
    if not partial:
        return []
    return [
        f"{path} has {counted(partial.total(), 'partial score')}: {partial[True]:,} passed and "
        f"{partial[False]:,} failed by promptfoo's own assertions and thresholds, which are "
        "followed here. --pass-at X judges by the score instead."
    ]


def _add_headlines(
    source: Source, rows: list[Row], results: list[Result], labels: list[Any], by_score: bool
) -> Source:
    """promptfoo's pass rate is its passes over its saved rows, errors included."""
    rates, headlines = set(), {}
    for version in source.versions:
        own = [i for i, result in enumerate(results) if result.version == version]
        if not own:
            continue
        passed = [i for i in own if rows[i]["success"]]
        reasons = ["it goes by its assertions, not by the score asked for"] if by_score else []
        if unchecked := sum(labels[i] is None for i in passed):
            reasons.append(f"it passes {counted(unchecked, 'result')} that nothing graded")
        rate = len(passed) / len(own)
        headlines[version] = Headline("promptfoo", "a pass rate", rate, tuple(reasons))
        rates.add(rate)
    if len(rates) > 1:
        overall = sum(bool(row["success"]) for row in rows) / len(rows)
        note = (
            f"promptfoo's overall pass rate for {source.name}, {overall:.1%}, pools its "
            f"{len(source.versions)} versions. Here each is scored apart."
        )
        source = replace(source, notes=(*source.notes, note))
    return with_headlines(source, headlines)
