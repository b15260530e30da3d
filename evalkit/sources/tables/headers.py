"""Column names: ours, and how people spell them."""

import re
from collections.abc import Iterable, Mapping, Sequence

from evalkit.errors import EvaluationError
from evalkit.words import listing

CASE_COLUMNS = ("slice", "input", "target", "confirmation_required", "group")
RUN_COLUMNS = (
    "case_id",
    "version_id",
    "trial_id",
    "status",
    "task_met",
    "response",
    "confirmed",
    "judge_pass",
)
COLUMNS = RUN_COLUMNS + CASE_COLUMNS


def squash(name: str) -> str:
    """Reduce "Case ID", "caseId", "case.id" and "case_id" to one spelling."""
    return re.sub(r"[\W_]+", "", name).casefold() or name.strip()


def check_mapping(
    column: Mapping[str, str] | None, known: Sequence[str] = COLUMNS
) -> dict[str, str]:
    """Return {ours: theirs}, with our names in their usual spelling."""
    if column is not None and not isinstance(column, Mapping):
        raise EvaluationError(
            f"column is {column!r}. Give a dict of our names to yours: {{'case_id': 'question'}}."
        )
    ours = {squash(name): name for name in known}
    for name, theirs in (column or {}).items():
        if squash(name) not in ours:
            raise EvaluationError(
                f"--column {name}={theirs}: {name!r} is not one of evalkit's columns. Put ours "
                f"first, as in --column case_id=question. Ours are {', '.join(known)}."
            )
    return {ours[squash(name)]: str(theirs) for name, theirs in (column or {}).items()}


def name_columns(
    headers: Sequence[str], known: Iterable[str], column: Mapping[str, str], where: str
) -> dict[str, int]:
    """Return each column's name and position. Ours are respelled; the rest stay as they are."""
    named: dict[str, int] = {}
    for ours in known:
        mapped = _positions(headers, column[ours]) if ours in column else []
        found = mapped or [
            position
            for position in _positions(headers, ours)
            if squash(headers[position]) not in map(squash, column.values())
        ]
        if len(found) > 1:
            raise EvaluationError(
                f"{where}: columns {found[0] + 1} and {found[1] + 1} "
                f"({listing(headers[position] for position in found[:2])}) both mean {ours}. "
                "Rename or delete one of them."
            )
        if found:
            named[ours] = found[0]
    taken, reserved = set(named.values()), set(known)
    for position, name in enumerate(headers):
        if name and position not in taken:
            while name in named or name in reserved:
                name += "_other"
            named[name] = position
    return dict(sorted(named.items(), key=lambda item: item[1]))


def _positions(headers: Sequence[str], name: str) -> list[int]:
    return [position for position, header in enumerate(headers) if squash(header) == squash(name)]


def missing_column(
    where: str, name: str, headers: Iterable[str], mappable: bool = True
) -> EvaluationError:
    """The refusal for a column that the table must have."""
    flag = f", or point to yours with --column {name}=NAME" if mappable else ""
    return EvaluationError(
        f"{where} has no {name} column. Its columns are {listing(filter(None, headers), 30)}. "
        f"Add or rename one{flag}."
    )
