"""`compare`: the whole comparison, as an object that displays itself."""

from evalkit.report.comparison import Results
from evalkit.report.page import as_fragment
from evalkit.report.text import as_text
from evalkit.results.evaluation import Evaluation


class Comparison(Results):
    """Results that show as text in a terminal, and as the report in a notebook."""

    def __repr__(self) -> str:
        return as_text(self)

    def _repr_html_(self) -> str:
        return as_fragment(self)


def compare(data: Evaluation) -> Comparison:
    """Align, score, audit the grader, pair the cases and decide, all under the data's plan."""
    return Comparison.of(data)
