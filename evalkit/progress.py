"""A progress bar for long work, in a terminal or a notebook. It is cleared at the end."""

import sys
from collections.abc import Iterable
from typing import Any

from evalkit.words import label

DELAY = 1.0  # seconds; quick work shows nothing


def progress(
    items: Iterable[Any] | None, title: str, total: int | None = None, unit: str = "rows"
) -> Any:
    """Return a tqdm bar. Loop over it, or give no items and call its `update` in a `with`."""
    from tqdm import tqdm

    in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    watched = in_notebook or bool(sys.stderr and sys.stderr.isatty())
    return tqdm(
        items,
        label(title, 40),
        total,
        leave=False,
        disable=not watched,
        unit=f" {unit}",
        delay=DELAY,
    )
