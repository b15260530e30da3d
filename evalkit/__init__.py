"""The helper package of a course on comparing two versions of an AI system."""

from evalkit import plots
from evalkit.audit.correction import correct_rate
from evalkit.errors import EvaluationError
from evalkit.readers.chunks import segment
from evalkit.readers.client import MockClient
from evalkit.readers.readers import read
from evalkit.report.comparison import compare
from evalkit.results.alignment import align_evaluation
from evalkit.results.grader import audit_grader
from evalkit.results.intervals import mean_interval
from evalkit.results.plan import Plan
from evalkit.results.release import release_decision
from evalkit.results.scores import compare_cases, score_slices, score_versions
from evalkit.running.loop import run_evaluation
from evalkit.sources.reading import read_evaluation
from evalkit.teaching.lesson import Lesson
from evalkit.traces.calibration import CalibrationRecord, calibrate_signal
from evalkit.traces.gate import apply_signal, gate_threshold
from evalkit.traces.signals import signal, signals
from evalkit.traces.trace import Trace

__all__ = [
    "CalibrationRecord",
    "EvaluationError",
    "Lesson",
    "MockClient",
    "Plan",
    "Trace",
    "align_evaluation",
    "apply_signal",
    "audit_grader",
    "calibrate_signal",
    "compare",
    "compare_cases",
    "correct_rate",
    "gate_threshold",
    "mean_interval",
    "plots",
    "read",
    "read_evaluation",
    "release_decision",
    "run_evaluation",
    "score_slices",
    "score_versions",
    "segment",
    "signal",
    "signals",
]
