"""The project: your cases, grader and plan judge a dozen candidates, and are marked on the truth.

candidates.py says what can be wrong with a candidate. You learn more if you read it afterwards.
"""

from shop.project.entry import BUDGET
from shop.project.marking import mark
from shop.project.rehearsal import rehearse, run_baseline
from shop.project.standard import COST_LIMIT, REQUESTS, SLICE_LIMIT
from shop.wording import TOPICS

# What a right answer on each topic holds. None is for a topic that the help pages lack.
FACTS = {name: topic.get("fact") for name, topic in TOPICS.items()}

__all__ = [
    "BUDGET",
    "COST_LIMIT",
    "FACTS",
    "REQUESTS",
    "SLICE_LIMIT",
    "mark",
    "rehearse",
    "run_baseline",
]
