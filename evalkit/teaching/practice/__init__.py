"""A new evaluation for every seed, with hidden traps to find.

`cases` and `planting` invent a set's files. `key` works from those files alone, and is never told
what was planted. `problem` serves the notebook, and `command` the terminal.
"""

from evalkit.teaching.practice.problem import Practice

__all__ = ["Practice"]
