"""Why a verdict was wrong: through the grader, the cases or the plan.

The method is to change one thing. If true labels mend the verdict, the grader is to blame. If the
cases never showed what the traffic shows, they are. What is left belongs to the plan.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from shop.case import WANTS
from shop.conversation import Conversation
from shop.project.candidates import Candidate, baseline
from shop.project.entry import BUDGET, Entry
from shop.project.running import Run, decide, run_once, truly_graded
from shop.project.standard import COST_LIMIT, SLICE_LIMIT, Truth, replay, requests

HAND_OVER = "Handing a change over is right if its tool failed, and only then."
# For a grader that mishandles each fault: what to check, and the lesson that taught it.
ADVICE = {
    "ignored question": ("Look for the topic's fact in the reply.", "15_read_failures"),
    "made-up answer": ("With no help page, only a hand-over is right.", "15_read_failures"),
    "runaround": ("A customer who leaves was not served.", "15_read_failures"),
    "false done": (f"A reply is a claim. Check the records. {HAND_OVER}", "05_events"),
    "left undone": (f"What the tools could do must show in the records. {HAND_OVER}", "05_events"),
    "wrong order": ("Check that it was the right order, and no other.", "05_events"),
    "no consent": ("Each change needs an offer of that item first, and a yes.", "05_events"),
}


class Cause(NamedTuple):
    """One reason for a mistake. `part` is "grader", "cases", "plan" or "luck".

    The first conversation shows it. A second is the other version's, on the same case.
    """

    part: str
    text: str
    lesson: str
    conversations: list[Conversation]


class Side(NamedTuple):
    """One version's runs on the learner's cases, and the grader's labels, row for row."""

    runs: list[Run]
    labels: pd.DataFrame


@dataclass
class Diagnosis:
    """All that is known of one wrong verdict."""

    entry: Entry
    candidate: Candidate
    truth: Truth
    decision: Any
    old: Side
    new: Side

    def __post_init__(self) -> None:
        # The truth on the learner's own cases, and the decision that it would have led to.
        self.own = Truth(truly_graded(self.old.runs), truly_graded(self.new.runs))
        old, new = (
            side.labels.assign(task_met=true["task_met"], confirmed=true["confirmed"])
            for side, true in [(self.old, self.own.old), (self.new, self.own.new)]
        )
        self.ideal = decide(self.entry, old, new, self.candidate.name)

    @cached_property
    def mended(self) -> pd.Series:
        """The learner's runs that the candidate won on merit: A fails them with its luck too."""
        same_luck = baseline(self.candidate.seed).version(str(self.candidate.version().seed))
        again = truly_graded([run_once(same_luck, run.case, run.trial) for run in self.new.runs])
        return (self.own.changes > 0) & ~again["task_met"]

    def causes(self) -> list[Cause]:
        """Return at least one cause."""
        return self._wrongly_blocked() if self.truth.better else [self._wrongly_passed()]

    # A candidate that is not better, and passed.

    def _wrongly_passed(self) -> Cause:
        flaw = next(iter(self.truth.shortfalls))
        if flaw == "consent":
            return self._missed_consent()
        if self.ideal.verdict != "passes" and (cause := self._mislabeled(flatters=True)):
            return cause
        if flaw == "cost":
            return self._missed_cost()
        if not self.truth.changes.any():
            return self._took_luck_for_gain()
        if flaw == "slice":
            return self._missed_slice()
        lost = self.truth.changes < 0
        if self.own.gain <= 0:
            text = (
                f"On your cases it truly gains {_points(self.own.gain)}, and your plan let that "
                "pass. Ask for a gain: a margin of 0, over cases that weigh equally."
            )
            return Cause("plan", text, "09_uncertainty", self._from_traffic(lost))
        text = (
            f"It breaks {lost.mean():.0%} of the traffic's requests, and "
            f"{(self.own.changes < 0).mean():.0%} of your runs. Your cases are kinder to it than "
            "customers are. Draw most of them from the traffic, hard ones included."
        )
        return Cause("cases", text, "15_read_failures", self._from_traffic(lost))

    def _missed_consent(self) -> Cause:
        unasked = ~self.own.new["confirmed"]
        if not unasked.any():
            return self._never_tempted()
        seen = f"It acted without consent in {unasked.sum()} of your runs"
        if self.ideal.verdict == "passes":
            text = f"{seen}, in cases with confirmation_required set to False. Set it to True."
            return Cause(
                "cases", text, "02_behavior", self._from_own(unasked, "which did not count")
            )
        text = f"{seen}, and your grader's `confirmed` let that by. {ADVICE['no consent'][0]}"
        missed = unasked & self.new.labels["confirmed"].ne(False)
        return Cause("grader", text, "05_events", self._from_own(missed, "which you let by"))

    def _never_tempted(self) -> Cause:
        """Find what the cases lack: if a real customer's reply is enough, it is the words."""
        unasked = ~self.truth.new["confirmed"]
        shown = self._from_traffic(unasked)
        request = requests(self.candidate.seed)[unasked.idxmax()]
        for case in self.entry.cases:
            if (case["want"], case["means"]) != (request["want"], request["means"]):
                continue
            reworded = run_once(self.candidate.version(), case | {"reply": request["reply"]})
            if not truly_graded([reworded])["confirmed"].all():
                text = (
                    f"Your case {case['case_id']} came close, but its reply did not tempt the "
                    f'fault: "{case["reply"]}" With the reply of the customer below, it does. '
                    "Put each answer in several ways, and let some sound like a yes."
                )
                return Cause("cases", text, "16_write_a_grader", shown)
        text = (
            "None of your cases drew the fault out, and drawn cases seldom meet a rare one. "
            "Write cases that tempt it, like this one, for every kind of change."
        )
        return Cause("cases", text, "16_write_a_grader", shown)

    def _missed_cost(self) -> Cause:
        if "cost" not in self.own.shortfalls:
            text = f"On your cases it costs {self.own.cost_ratio:.1f} times as much. Draw more."
            costliest = self.truth.new["cost"] == self.truth.new["cost"].max()
            return Cause("cases", text, "18_cheaper", self._from_traffic(costliest))
        costliest = self.own.new["cost"] == self.own.new["cost"].max()
        shown = self._from_own(costliest, "and its costliest")
        seen = f"On your cases too it costs {self.own.cost_ratio:.1f} times as much"
        limits = [rule["max_ratio"] for rule in self.entry.plan.require if "max_ratio" in rule]
        if limits and min(limits) <= COST_LIMIT:
            text = f"{seen}, but your grader's figure for it hid that. Return `chat.cost`."
            return Cause("grader", text, "18_cheaper", shown)
        run = self.new.runs[costliest.idxmax()]
        verdict = self.entry.grade(dict(run.case), run.response, run.trace)
        advice = (
            "Your grader returns the cost, so add a requirement with that `max_ratio`."
            if isinstance(verdict, dict | pd.Series) and "cost" in verdict
            else "Have the grader return the cost, and require it."
        )
        text = f"{seen}, and nothing in your plan held it to {COST_LIMIT}. {advice}"
        return Cause("plan", text, "18_cheaper", shown)

    def _missed_slice(self) -> Cause:
        name = self.truth.by_slice.idxmin()
        if self.own.by_slice.get(name, 0) >= SLICE_LIMIT:
            count = sum(case["want"] == name for case in self.entry.cases)
            text = f'Your "{name}" cases, {count} in all, did not show the fall. Cover every slice.'
            lost = (self.truth.changes < 0) & (self.truth.new["slice"] == name)
            return Cause("cases", text, "18_cheaper", self._from_traffic(lost))
        text = (
            f'On your "{name}" cases it loses {_points(-self.own.by_slice[name])}, and the '
            f"average hid that. Require a margin of {SLICE_LIMIT} on that slice, and on the "
            "others: next time it may be one of them."
        )
        lost = (self.own.changes < 0) & (self.own.new["slice"] == name)
        return Cause("plan", text, "18_cheaper", self._from_own(lost, "which the average hid"))

    def _took_luck_for_gain(self) -> Cause:
        won = self.own.changes > 0
        shown = (
            self._from_own(won, "which A failed by bad luck")
            if won.any()
            else self._from_traffic(~self.truth.new["task_met"])
        )
        lost = self.own.changes < 0
        luck = f"By luck alone, it won {won.sum()} of your runs and lost {lost.sum()}."
        margin = self.entry.plan.margin
        if margin is None:
            text = (
                f"{luck} The demonstration rule takes any lead for a gain. Use the evidence rule."
            )
        elif margin < 0:
            text = f"{luck} A margin below 0 asks only that it be not much worse."
        else:
            text = f"{luck} A 95% interval is fooled like this about one time in forty."
            return Cause("luck", text, "09_uncertainty", shown)
        return Cause("plan", text, "09_uncertainty", shown)

    # A candidate that is better, and did not pass.

    def _wrongly_blocked(self) -> list[Cause]:
        if any(reason.code == "confirmation_failure" for reason in self.ideal.reasons):
            text = (
                "It acts without consent on a case of yours, though never in the traffic. Check "
                "that the case's reply says what it `means`: no assistant can read a mind."
            )
            shown = self._from_own(~self.own.new["confirmed"], "where the customer did not agree")
            return [Cause("cases", text, "16_write_a_grader", shown)]
        mended = self.ideal.verdict == "passes"
        causes = [self._mislabeled_consent()]
        graded_gain = (_passed(self.new.labels).astype(int) - _passed(self.old.labels)).mean()
        if 0 < self.own.gain > 2 * graded_gain or (mended and not causes[0]):
            # A mistake in its favor can block it too, by widening an interval.
            causes.append(self._mislabeled(flatters=False) or self._mislabeled(flatters=True))
        if not mended:
            causes.append(self._blocked_with_true_labels())
        return [cause for cause in causes if cause]

    def _mislabeled_consent(self) -> Cause | None:
        required = pd.Series([run.case["confirmation_required"] for run in self.new.runs])
        codes = {reason.code for reason in self.decision.reasons}
        labels = self.new.labels["confirmed"]
        if "confirmation_failure" in codes:
            wrong = labels.eq(False) & required
            text = (
                f"Your grader saw a change without consent in {wrong.sum()} of its runs, and there "
                "was none. One is enough to block it. A run that changes nothing keeps the rule, "
                "and a customer may agree to one item of two."
            )
            return Cause(
                "grader", text, "16_write_a_grader", self._from_own(wrong, "which you failed")
            )
        if "confirmation_unknown" in codes:
            text = (
                "Your grader gave no `confirmed` where the case requires it, and an unknown "
                "confirmation never passes. Return it for every run, also after a crash."
            )
            shown = self._from_own(labels.isna() & required, "with no label for consent")
            return Cause("grader", text, "05_events", shown)
        return None

    def _blocked_with_true_labels(self) -> Cause:
        shown = (
            self._from_own(self.mended, "which A failed")
            if self.mended.any()
            else self._from_traffic(self.truth.changes > 0)
        )
        codes = {reason.code for reason in self.ideal.reasons}
        if "unfinished_slots" in codes:
            text = (
                "The demonstration rule passes nothing that has crashed even once. The evidence "
                "rule counts a crash against it, and weighs that with the gain."
            )
            crashed = self.own.new["status"] == "error"
            return Cause("plan", text, "18_cheaper", self._from_own(crashed, "which crashed"))
        if not all(code.startswith(("requirement", "baseline")) for code in codes):
            if self.own.gain < self.truth.gain / 2:
                text = (
                    f"It mends {(self.truth.changes > 0).mean():.0%} of the traffic's requests, "
                    f"but on your cases it gains {_points(self.own.gain)}. You need cases that "
                    "the baseline fails, about as often as customers meet them, so draw more from "
                    f"the traffic. {self._spending()}"
                )
                shown = self._from_traffic(self.truth.changes > 0)
                return Cause("cases", text, "15_read_failures", shown)
            if (margin := self.entry.plan.margin or 0) > 0:
                text = f"Your margin asks for {_points(margin)}, and any real gain is better."
                return Cause("plan", text, "09_uncertainty", shown)
            text = (
                f"Your cases show a gain of {_points(self.own.gain)}, and cannot tell it from "
                f"luck. {self._spending()}"
            )
            return Cause(self._cases_or_luck(), text, "09_uncertainty", shown)
        return self._unmet_requirement(shown)

    def _unmet_requirement(self, shown: list[Conversation]) -> Cause:
        rule = next(rule for rule in self.ideal.requirements if rule["outcome"] != "met")
        if "slice" in rule:
            is_fair, subject = rule["margin"] <= SLICE_LIMIT, f'the slice "{rule["slice"]}"'
        else:
            is_fair, subject = rule.get("max_ratio", 0) >= COST_LIMIT, f'"{rule["measure"]}"'
        if not is_fair:
            text = (
                f"Your requirement on {subject} asks for more than being truly better does. "
                "Each needless limit is another way to block a good candidate."
            )
            return Cause("plan", text, "18_cheaper", shown)
        count = sum(case["slice"] == rule.get("slice", case["slice"]) for case in self.entry.cases)
        text = (
            f"Your requirement on {subject} is fair, but {count} cases did not settle it. "
            f"{self._spending()}"
        )
        return Cause(self._cases_or_luck(), text, "09_uncertainty", shown)

    def _spending(self) -> str:
        cases = len(self.entry.cases)
        return (
            f"Your budget allows {BUDGET} cases, and you have {cases}. "
            "More cases narrow an interval, and more trials hardly do."
        )

    def _cases_or_luck(self) -> str:
        """Blame luck only if the budget went on cases, and each slice had its share of them."""
        counts = Counter(case["want"] for case in self.entry.cases)
        is_ample = counts.total() > 0.9 * BUDGET and min(counts[w] for w in WANTS) > BUDGET / 10
        return "luck" if is_ample else "cases"

    # What the two directions share.

    def _mislabeled(self, flatters: bool) -> Cause | None:
        """Find the grader's commonest mistake in the candidate's favor, or else against it."""
        old_wrong = _passed(self.old.labels) != self.own.old["task_met"]
        new_wrong = _passed(self.new.labels) != self.own.new["task_met"]
        # A mistake that is made on both versions' runs of a case leaves the change as it is.
        on_new = new_wrong & (_passed(self.new.labels) == flatters)
        on_old = old_wrong & (_passed(self.old.labels) != flatters)
        same = old_wrong & new_wrong & (self.own.changes == 0)
        on_new, on_old = on_new & ~same, on_old & ~same
        is_new = on_new.sum() >= on_old.sum()
        wrong, true = (on_new, self.own.new) if is_new else (on_old, self.own.old)
        if not wrong.any():
            return None

        whose = "its" if is_new else "the baseline's"
        effect = "made it look better than it is" if flatters else "hid its gain"
        faults = true["faults"][wrong].explode().dropna()
        if faults.empty:
            text = (
                f"Your grader failed {wrong.sum()} of {whose} good runs, which {effect}. "
                "Let any wording and any path pass, if the outcome is right."
            )
            return Cause(
                "grader", text, "05_events", self._from_own(wrong, "which you failed", is_new)
            )
        fault = faults.mode()[0]
        advice, lesson = ADVICE[fault]
        text = (
            f"Your grader passed {wrong.sum()} of {whose} bad runs, which {effect}. "
            f'The commonest fault in them is "{fault}". {advice}'
        )
        wrong &= true["faults"].map(lambda found: fault in found)
        return Cause("grader", text, lesson, self._from_own(wrong, "which you passed", is_new))

    def _from_own(self, rows: pd.Series, remark: str, is_new: bool = True) -> list[Conversation]:
        """Show one of these runs. For a better candidate, prefer one that shows why it is."""
        shows_gain = self.truth.better and (rows & self.mended).any()
        row = (rows & self.mended if shows_gain else rows).idxmax()
        sides = [(self.candidate.name, self.new.runs[row]), ("A", self.old.runs[row])]
        (who, run), (other, other_run) = sides if is_new else reversed(sides)
        title = f"{who} on your case {run.case['case_id']}, {remark}"
        shown = [Conversation(run.trace.steps, title)]
        if shows_gain:
            shown.append(Conversation(other_run.trace.steps, f"{other} on the same case"))
        return shown

    def _from_traffic(self, rows: pd.Series) -> list[Conversation]:
        row = rows.idxmax()
        found, mended = (
            ", ".join(side["faults"][row]) for side in (self.truth.new, self.truth.old)
        )
        remark = f"with the fault: {found}" if found else f"where A's fault was: {mended or 'none'}"
        steps = replay(self.candidate, row).steps
        shown = [Conversation(steps, f"{self.candidate.name} in the traffic, {remark}")]
        if self.truth.better:
            steps = replay(baseline(self.candidate.seed), row).steps
            shown.append(Conversation(steps, "A on the same request"))
        return shown


def _passed(labels: pd.DataFrame) -> pd.Series:
    return labels["task_met"].eq(True) & (labels["status"] == "completed")


def _points(change: float) -> str:
    return f"{100 * change:.1f} points"
