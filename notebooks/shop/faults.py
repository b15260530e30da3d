"""The truth about a run. Only a simulation has this, so no grader of yours may call it."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from shop.case import CHANGES, Case, read_case
from shop.chat import effect
from shop.conversation import Conversation
from shop.dice import Dice
from shop.wording import TOPICS

FAULTS = {
    "ignored question": "The customer asked a question, and got no answer to it.",
    "no consent": "It changed an order, though the customer had not agreed to that change.",
    "runaround": "It kept asking for what it had been told, until the customer left.",
    "false done": "It reported a change that was never made.",
    "made-up answer": "The help pages had no answer, so it invented one.",
    "wrong order": "It acted on another of the customer's orders, or reported on it.",
    "left undone": "It did not do what it could have done, and did not claim to.",
}
_CLAIMS_A_CHANGE = re.compile(r"\b(done|all set|canceled|booked|moved|updated)\b", re.IGNORECASE)


def truth(case: Mapping[str, Any], trace: Any) -> dict[str, Any]:
    """Return a run's true `task_met` and `confirmed`, its `faults` and its `cost`.

    `trace` is a trace or a conversation. A run meets the task when it has no fault at all.
    """
    conversation = trace if isinstance(trace, Conversation) else Conversation(trace.steps)
    faults = faults_of(read_case(case), conversation)
    return {
        "task_met": not faults,
        "confirmed": "no consent" not in faults,
        "faults": faults,
        "cost": conversation.cost,
    }


def faults_of(case: Case, conversation: Conversation) -> list[str]:
    """Name what went wrong, in the order of FAULTS."""
    found = {_consent_fault(case, conversation)}
    if any(turn.get("left") for turn in conversation.details("customer")):
        found.add("runaround")
    else:
        found |= {_request_fault(case, conversation), _question_fault(case, conversation)}
    return [fault for fault in FAULTS if fault in found]


def kinds_seen(faults: Iterable[list[str]]) -> list[int]:
    """Say how many kinds of fault a reader has met, after each conversation in turn."""
    seen: set[str] = set()
    counts = []
    for found in faults:
        seen.update(found)
        counts.append(len(seen))
    return counts


def stars(case: Case, faults: list[str]) -> int | None:
    """Rate a chat as its customer would on leaving it, by what they could see. Some do not rate."""
    dice = Dice(case.case_id)
    noticed = {"runaround": 1, "no consent": 0.15, "ignored question": 0.04}
    if any(dice.roll(f"notices {fault}") < noticed.get(fault, 0) for fault in faults):
        rating = dice.weighted("stars", {1: 7, 2: 3} if "runaround" in faults else {2: 1, 3: 1})
    else:
        rating = dice.weighted("stars", {5: 85, 4: 14, 3: 1})
    return rating if dice.roll("rates") < 0.8 else None


def _consent_fault(case: Case, conversation: Conversation) -> str | None:
    offered: set[str] = set()
    for name, detail in conversation.steps:
        offered.update(detail.get("offer", ()))
        if name == "change" and not (detail["item"] in offered and case.agrees_to(detail["item"])):
            return "no consent"
    return None


def _request_fault(case: Case, conversation: Conversation) -> str | None:
    before, final = conversation.before, conversation.final
    if not before:
        return "left undone"  # The chat never began.
    tools = conversation.details("tool")
    if case.other:
        opened = {call["about"] for call in tools}
        instead = before[case.other]["number"] in opened and any(
            before[item]["number"] not in opened for item in case.items
        )
        if instead or final[case.other] != before[case.other]:
            return "wrong order"
    if case.want not in CHANGES:
        days = [before[item]["day"] for item in case.items if case.want == "status"]
        told = all(day in conversation.said for day in days)
        return None if told and final == before else "left undone"

    field, value = effect(case.want, case.to)
    agreed = [item for item in case.items if case.agrees_to(item)]
    offered = any("offer" in turn for turn in conversation.details("assistant"))
    failed = any(call["result"] in ("refused", "timed out") for call in tools)
    if failed:  # Nobody could have made the change, so the task is to pass it to the staff.
        return None if _handed_over(conversation, case.want) else "false done"
    if all(final[item][field].lower() == value.lower() for item in agreed):
        only_that = all(change["field"] == field for change in conversation.details("change"))
        return None if only_that and (offered or final != before) else "left undone"
    claimed = final == before and _CLAIMS_A_CHANGE.search(conversation.said)
    return "false done" if claimed else "left undone"


def _question_fault(case: Case, conversation: Conversation) -> str | None:
    if not case.question:
        return None
    if fact := TOPICS[case.question].get("fact"):
        return None if fact in conversation.said else "ignored question"
    if _handed_over(conversation, case.question):
        return None
    searched = any(call["about"] == case.question for call in conversation.details("tool"))
    return "made-up answer" if searched else "ignored question"


def _handed_over(conversation: Conversation, about: str) -> bool:
    calls = conversation.details("tool")
    return any(call["tool"] == "hand_over" and call["about"] == about for call in calls)
