"""Load the learner's own assistant.py."""

import runpy
from pathlib import Path
from typing import Any

FILE = Path(__file__).resolve().parent.parent / "assistant.py"


def edited_assistant(path: str | Path = FILE) -> Any:
    """Return the assistant as its file stands now. An `import` would miss your later edits."""
    return runpy.run_path(str(path))["Assistant"]()
