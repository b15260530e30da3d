"""Leave out the cases that a log's plan never meant for one of the compared versions."""

from dataclasses import replace

from evalkit.errors import EvaluationError
from evalkit.sources.source import Source
from evalkit.words import counted, listing


def keep_shared_cases(sources: list[Source], versions: list[str], notes: list[str]) -> list[Source]:
    """Return the sources without those cases, and add a note that says how they went."""
    logs = [source.log for source in sources if source.log]
    unshared = {case for log in logs for name in versions for case in log.not_meant.get(name, ())}
    kept = []
    for source in sources:
        cases = source.cases["case_id"].isin(unshared)
        runs = source.runs["case_id"].isin(unshared)
        if cases.any() and cases.all():
            raise EvaluationError(
                f"{source.name} has no test that is meant for {listing(versions)} alike. "
                "Run the versions on the same tests, without their own `providers` or `prompts`."
            )
        if cases.any():
            notes.append(
                f"{source.name} limits {counted(cases.sum(), 'test')} to some providers or prompts "
                f"({listing(source.cases['case_id'][cases], 3)}). Only the shared tests count. "
                f"Left out: {counted(runs.sum(), 'result')}, of which "
                f"{source.runs['task_met'][runs].sum():,} succeeded."
            )
            log = source.log
            log = log and replace(log, planned_cases=log.planned_cases - int(cases.sum()))
            source = replace(source, cases=source.cases[~cases], runs=source.runs[~runs], log=log)
        kept.append(source)
    return kept
