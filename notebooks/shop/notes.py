"""A learner's notes, categories and labels on some conversations, saved as they are written."""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from evalkit import EvaluationError
from shop.view import Shown, as_html, as_text, table

_LABEL = re.compile(r"\W*(pass|fail)(?:e[ds]|s)?\b\W*(.*)", re.IGNORECASE | re.DOTALL)
# "ok" is a pass only when it stands apart. In "OK is no consent" it is the customer's word.
_OK = re.compile(r"^ok(?:ay)?(?=\s*(?:[:.!-]|$))", re.IGNORECASE)


class Notes:
    """What you write about the conversations in `log`, which are numbered from 1.

    It is saved at `path`. A blank never erases anything, so running a cell again loses nothing.
    The file goes by case id, so other conversations under the same numbers start with no notes.
    """

    def __init__(self, path: str | Path, log: pd.DataFrame) -> None:
        self._log = log.set_axis(range(1, len(log) + 1))
        self._path = Path(path)
        self._name = "/".join(self._path.parts[-2:])
        self._kept: dict[str, dict[str, Any]] = {}
        self._status = ""
        self._read()

    def show(self, *numbers: int) -> Shown:
        """Show conversations by number."""
        pages = []
        for number in map(self._number, numbers):
            conversation = self._log.loc[number, "conversation"]
            _, dot, rating = conversation.title.partition(" · ")
            pages.append((f"Conversation {number}{dot}{rating}", conversation.steps))
        return Shown(
            "\n\n".join(as_text(*page) for page in pages),
            "".join(as_html(*page) for page in pages),
        )

    def write(self, notes: Mapping[int, str]) -> Shown:
        """Keep a note on each of some conversations, as in {1: "Fine.", 2: "Too curt."}."""
        self._save("notes", self._written(notes))
        return self._progress("notes", "Noted", notes)

    def label(self, labels: Mapping[int, str]) -> Shown:
        """Keep a label on each of some conversations: "pass", "ok" or "fail", and any reason."""
        read = {}
        for case_id, text in self._written(labels).items():
            if not (match := _LABEL.fullmatch(_OK.sub("pass", text))):
                raise EvaluationError(
                    f'{text!r} is not a label. Begin with "pass" or "fail", and run this again.'
                )
            read[case_id] = f"{match[1].lower()}: {match[2]}".removesuffix(": ")
        self._save("labels", read)
        return self._progress("labels", "Labeled", labels)

    def group(self, categories: Any) -> Shown:
        """Sort conversations into categories, in place of the last: [("too curt", [2, 5])]."""
        sorted_into: dict[str, list[str]] = {case_id: [] for case_id in self._log["case_id"]}
        for pair in categories.items() if isinstance(categories, Mapping) else categories:
            if not isinstance(pair, tuple | list) or len(pair) != 2:
                raise EvaluationError('Give each category a name and a list: ("too curt", [2, 5]).')
            name, listed = pair
            for case_id in map(self._case_id, _listed(listed)):
                if not _filled(name):
                    raise EvaluationError("A category has conversations and no name. Give it one.")
                sorted_into[case_id].append(str(name).strip())
        if any(sorted_into.values()):
            self._save("categories", sorted_into)
        marks = self.marks()
        numbers = marks.groupby("category", sort=False)["conversation"].unique()
        rows = {"category": numbers.index, "conversations": [_joined(n) for n in numbers]}
        caption = self._status if len(marks) else "No categories yet. Replace the ... with yours."
        return table(pd.DataFrame(rows), caption)

    def keep(self, texts: Mapping[str, str | None]) -> Shown:
        """Keep texts under names of your choice, and show them."""
        self._save("texts", {name: str(text) for name, text in texts.items() if _filled(text)})
        kept = self._kept.get("texts", {})
        rows = [(name, kept.get(name, "(not written yet)")) for name in texts]
        return table(pd.DataFrame(rows, columns=["", "your words"]), self._status)

    def keep_cases(self, cases: Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
        """Keep the cases whose reply is written. Return them, with the kept one for each blank."""
        cases = list(cases)
        self._save("cases", {c["case_id"]: dict(c) for c in cases if _filled(c.get("reply"))})
        kept = self._kept.get("cases", {})
        return [kept[case["case_id"]] for case in cases if case["case_id"] in kept]

    def marks(self) -> pd.DataFrame:
        """Return one row for each time that you put a conversation in a category."""
        pairs = [(n, name) for n, names in self._column("categories").items() for name in names]
        return pd.DataFrame(pairs, columns=["conversation", "category"])

    def counts(self) -> Shown:
        """Show how many of the conversations are in each of your categories, the largest first."""
        counts = self.marks().groupby("category")["conversation"].nunique()
        rows = counts.sort_values(ascending=False, kind="stable").reset_index(name="conversations")
        rows["share"] = (rows["conversations"] / len(self._log)).map("{:.0%}".format)
        return table(rows, "" if len(rows) else "No categories yet, so there is nothing to count.")

    def table(self, *parts: str, **more: Iterable[Any]) -> Shown:
        """Show your "notes", "categories" or "labels" by conversation, beside any more columns."""
        rows = pd.DataFrame({"conversation": self._log.index}, index=self._log.index)
        for part in parts:
            rows[f"your {part}"] = self._column(part).map(_joined)
        for name, values in more.items():
            rows[name.replace("_", " ")] = [_joined(value) for value in values]
        return table(rows)

    def compare_labels(self, reference: Iterable[str]) -> Shown:
        """Show the course's label beside each of yours. Where you have none, it stays hidden."""
        pairs = zip(self._column("labels"), reference, strict=True)
        shown = [theirs if yours else "(label it first)" for yours, theirs in pairs]
        return self.table("labels", course_label=shown)

    def _column(self, part: str) -> pd.Series:
        kept = self._kept.get(part, {})
        return self._log["case_id"].map(lambda case_id: kept.get(case_id, ""))

    def _progress(self, part: str, verb: str, given: Mapping[int, str]) -> Shown:
        """Count what is written, and name those of the `given` conversations that have nothing."""
        is_done = self._column(part) != ""
        empty = [number for number in map(self._number, given) if not is_done[number]]
        lines = [f"{verb}: {is_done.sum()} of {len(self._log)}."]
        if len(empty) < len(given):
            lines.append(self._status)
        if empty:
            advice = "Type between the quotes, and run this cell again."
            lines.append(f"Still empty: {_joined(empty)}. {advice}")
        return table(pd.DataFrame(), " ".join(filter(None, lines)))

    def _written(self, texts: Mapping[int, str]) -> dict[str, str]:
        if not isinstance(texts, Mapping):
            raise EvaluationError('Put each number before its words, as in {1: "your words"}.')
        # What is typed beside the dots counts, and the dots do not.
        return {
            self._case_id(number): str(text).strip().removeprefix("...").strip()
            for number, text in texts.items()
            if _filled(text)
        }

    def _number(self, number: Any) -> int:
        if not str(number).isdecimal() or int(number) not in self._log.index:
            raise EvaluationError(
                f"There is no conversation {number!r}. They are numbered 1 to {len(self._log)}."
            )
        return int(number)

    def _case_id(self, number: Any) -> str:
        return self._log.loc[self._number(number), "case_id"]

    def _read(self) -> None:
        if not self._path.exists():
            return
        try:
            saved = json.loads(self._path.read_bytes())
            for part, entries in saved.items():
                self._kept[part] = self._kept.get(part, {}) | entries
        except (OSError, ValueError, TypeError, AttributeError) as error:
            raise EvaluationError(
                f"{self._name} could not be read ({error}), and is left as it is.\n"
                "Mend it, or rename it to start afresh, and run this cell again."
            ) from None

    def _save(self, part: str, entries: dict[str, Any]) -> None:
        if not entries:
            return
        self._read()  # Another tab may have written since.
        self._kept[part] = self._kept.get(part, {}) | entries
        text = json.dumps(self._kept, indent=1, ensure_ascii=False, default=str)
        draft = self._path.with_suffix(".draft")  # So that a failed write spoils nothing.
        try:
            self._path.parent.mkdir(exist_ok=True)
            draft.write_text(text, encoding="utf-8")
            draft.replace(self._path)
        except OSError as error:
            self._status = f"NOT SAVED ({error.strerror}). Save the notebook to keep your words."
        else:
            self._status = f"Saved in {self._name}."


def _filled(text: Any) -> bool:
    return text is not None and text is not ... and bool(str(text).strip(".… "))


def _listed(numbers: Any) -> list[Any]:
    """Take [2, 5], or 2 alone, or "2, 5"."""
    if isinstance(numbers, str):
        return numbers.replace(",", " ").split()
    listed = numbers if isinstance(numbers, Iterable) else [numbers]
    return [number for number in listed if number is not ...]


def _joined(value: Any) -> str:
    if pd.api.types.is_list_like(value):
        return ", ".join(dict.fromkeys(map(str, value)))
    return str(value)
