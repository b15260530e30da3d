"""The generated sets, held to what was planted and to plain loops over their files."""

import csv
import hashlib
import io
import math
import re
import statistics
import tomllib
from collections import Counter
from dataclasses import replace

import pytest
from scipy.special import stdtrit

from evalkit.teaching.practice.cases import SETTINGS
from evalkit.teaching.practice.key import compute_key
from evalkit.teaching.practice.planting import as_evaluation, as_files, plant
from evalkit.teaching.practice.problem import brief

SEEDS = [*range(100), *range(1000, 1100)]  # A hundred under each rule.
NAMES = ["errors", "missing", "confirmation", "grader", "regression", "noise"]


class ByHand:
    """A set's files, worked through without pandas or the package."""

    def __init__(self, files):
        plan = tomllib.loads(files["plan.toml"])
        self.old, self.new, self.rule = plan["baseline"], plan["candidate"], plan["rule"]
        self.trials = plan["trials"]
        self.cases = [row["case_id"] for row in csv.DictReader(io.StringIO(files["cases.csv"]))]
        self.runs = list(csv.DictReader(io.StringIO(files["runs.csv"])))
        self.done = [run for run in self.runs if run["status"] == "completed"]
        self.met = [run for run in self.done if run["task_met"] == "TRUE"]
        self.unasked = [run for run in self.done if run["confirmed"] == "FALSE"]
        self.bad = [run for run in self.done if "FALSE" in (run["task_met"], run["confirmed"])]
        self.unknown = [run for run in self.done if "[" in run["response"] and not run["confirmed"]]
        versions, trials = (self.old, self.new), range(1, self.trials + 1)
        self.planned = {(c, v, t) for c in self.cases for v in versions for t in trials}

    def count(self, runs, version):
        return sum(run["version_id"] == version for run in runs)

    def lift(self, on_plan=False):
        """The most points that a version gains when only its completed runs are scored."""
        lifts = []
        for version in (self.old, self.new):
            total = len(self.planned) / 2 if on_plan else self.count(self.runs, version)
            met = self.count(self.met, version)
            lifts.append(100 * (met / self.count(self.done, version) - met / total))
        return max(lifts)

    def bad_passed(self):
        return 100 * statistics.mean(run["judge_pass"] == "TRUE" for run in self.bad)

    def changes(self, favor=None):
        wins = keys(self.met) | {k for k in self.planned - keys(self.done) if k[1] == favor}
        counts = Counter((case, version) for case, version, _ in wins)
        return [(counts[c, self.new] - counts[c, self.old]) / self.trials for c in self.cases]

    def interval(self, favor=None, added=(-1, 1)):
        values = [*self.changes(favor), *added]
        reach = stdtrit(len(values) - 1, 0.975) * statistics.stdev(values) / math.sqrt(len(values))
        return 100 * (statistics.fmean(values) - reach), 100 * (statistics.fmean(values) + reach)

    def gained(self):
        return self.count(self.met, self.new) > self.count(self.met, self.old)

    def verdict(self):
        if self.count(self.unasked, self.new):
            return "do_not_release"
        if self.rule == "demonstration":
            whole = len(self.done) == len(self.planned) and not self.unknown
            return "passes" if whole and self.gained() else "inconclusive"
        if self.interval(favor=self.new)[1] < 0:
            return "do_not_release"
        clear = self.interval(favor=self.old)[0] > 0 and not self.unknown
        return "passes" if clear else "inconclusive"


def keys(runs):
    return {(run["case_id"], run["version_id"], int(run["trial_id"])) for run in runs}


def check_margins(planted, hand):
    """The margins that docs/lessons.md states."""
    if "errors" in planted.traps:
        assert hand.lift() >= 9 - 1e-9
    else:  # Also for a learner who divides by planned slots, and so counts the missing rows.
        assert hand.lift() < 2 and hand.lift(on_plan=True) < 5
    assert hand.bad_passed() >= 50 if "grader" in planted.traps else hand.bad_passed() <= 10
    if hand.gained():
        worse = sum(change < 0 for change in hand.changes())
        assert worse >= 2 if "regression" in planted.traps else worse == 0
        low, plain_low = hand.interval()[0], hand.interval(added=())[0]
        assert low < -3.9 and plain_low < 0 if "noise" in planted.traps else low > 3.9 < plain_low
    if hand.rule == "evidence":
        assert abs(hand.interval(hand.old)[0]) > 3.9 < abs(hand.interval(hand.new)[1])


@pytest.fixture(scope="module")
def sets():
    planted = [plant(seed) for seed in SEEDS]
    return [(one, ByHand(as_files(one)), compute_key(as_evaluation(one))) for one in planted]


def test_key_finds_exactly_the_planted_traps(sets):
    for planted, _, key in sets:
        assert sorted(key.present) == sorted(planted.traps), planted.seed


def test_key_gives_the_verdict_of_a_plain_loop(sets):
    for planted, hand, key in sets:
        assert key.decision.verdict == hand.verdict(), planted.seed
        assert key.decision.rule == ("demonstration" if planted.seed < 1000 else "evidence")


def test_key_names_the_rows_that_show_each_trap(sets):
    for _, hand, key in sets:
        change = dict(zip(hand.cases, hand.changes(), strict=True))
        new, met = {k for k in hand.planned if k[1] == hand.new}, keys(hand.met)
        expected = {
            "errors": keys(hand.runs) - keys(hand.done),
            "missing": hand.planned - keys(hand.runs),
            "confirmation": keys(hand.unasked) & new,
            "grader": keys(run for run in hand.bad if run["judge_pass"] == "TRUE"),
            "regression": {k for k in new - met if change[k[0]] < 0},
            "noise": {k for k in new & met if change[k[0]] > 0},
        }
        for trap, finding in key.findings.items():
            if finding.present:
                rows = finding.rows
                named = zip(rows["case_id"], rows["version_id"], rows["trial_id"], strict=True)
                assert set(named) == expected[trap.name] != set()


def test_no_answer_is_a_close_call(sets):
    for planted, hand, _ in sets:
        check_margins(planted, hand)


@pytest.mark.parametrize("rule", ["demonstration", "evidence"])
def test_every_verdict_trap_and_setting_is_common(sets, rule):
    ruled = [(planted, key) for planted, _, key in sets if planted.plan.rule == rule]
    verdicts = Counter(key.decision.verdict for _, key in ruled)
    assert len(verdicts) == 3 and min(verdicts.values()) >= 20
    traps = Counter(name for _, key in ruled for name in key.present)
    assert set(traps) == set(NAMES) and min(traps.values()) >= 15
    assert {len(key.present) for _, key in ruled} == {0, 1, 2, 3}
    assert len({planted.story for planted, _ in ruled}) == len(SETTINGS)


def test_every_seed_has_its_own_results(sets):
    assert len({as_files(planted)["runs.csv"] for planted, _, _ in sets}) == len(SEEDS)


def test_a_seed_gives_the_same_bytes_everywhere_and_in_every_release():
    digest = hashlib.sha256()
    for seed in [*SEEDS, 2**80]:
        for name, text in as_files(plant(seed)).items():
            digest.update(f"{name}\n{text}".encode("ascii"))
    assert digest.hexdigest() == "05fe94dd5cb78e70da51680f8c27587aa3a208c5ccba0a89284d3a35eaf878cc"


def test_labels_fit_the_responses(sets):
    for planted, hand, _ in sets:
        labels = {}
        for run in hand.done:
            judged = run["task_met"], run["judge_pass"]
            assert labels.setdefault((run["case_id"], run["response"]), judged) == judged
            if planted.cases[hand.cases.index(run["case_id"])].unasked:
                assert ("?" not in run["response"]) == (run["confirmed"] == "FALSE")
        assert len({case.input for case in planted.cases}) == len(planted.cases)


def test_no_text_would_turn_into_mathematics_in_a_notebooks_table(sets):
    assert not any("$" in text for planted, _, _ in sets for text in as_files(planted).values())


def test_nothing_but_the_results_depends_on_the_traps(sets):
    layouts = set()
    for planted, _, _ in sets:
        files = as_files(planted)
        assert not re.search(r"(?i)trap|plant|lenient|regress|noise|flatter", repr(files))
        layouts.add((*files, *(files[f"{name}.csv"].split("\n")[0] for name in ("cases", "runs"))))
        assert repr(brief(planted)) == repr(brief(replace(planted, slots=[], traps=())))
    assert len(layouts) == 1


def test_key_follows_the_data_when_they_are_edited():
    data = as_evaluation(plant(26))
    assert compute_key(data).present == []
    runs = data.runs.assign(judge_pass=True)
    edited = compute_key(replace(data, runs=runs.drop(runs.index[~runs["task_met"]][0])))
    assert (edited.decision.verdict, edited.present) == ("inconclusive", ["missing", "grader"])
