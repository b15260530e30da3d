"""Find a lesson's feedback: its diagnoses, hints and checks, which live with the notebooks."""

import hashlib
import importlib
import sys
from pathlib import Path
from types import ModuleType

from evalkit.course import NOTEBOOKS

FEEDBACK = NOTEBOOKS / "feedback"


def load_feedback(name: str, folder: Path = FEEDBACK) -> ModuleType:
    """Import NAME.py. The folder acts as a package, so that its files can import one another."""
    package = f"_evalkit_feedback_{hashlib.sha256(bytes(folder)).hexdigest()[:12]}"
    sys.modules.setdefault(package, ModuleType(package)).__path__ = [str(folder)]
    return importlib.import_module(f"{package}.{name}")
