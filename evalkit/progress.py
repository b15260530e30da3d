"""Progress for a long import. It shows on a terminal only, and is cleared at the end."""

import io
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

DELAY = 1.0  # seconds; a quick import shows nothing

Item = TypeVar("Item")


@contextmanager
def meter(path: Path, total: int | None, unit: str) -> Iterator[Callable[[int], object]]:
    """Give a function to call with each amount of work done."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield lambda amount: None
        return
    from tqdm import tqdm

    name = "".join(letter for letter in path.name[:30] if letter.isprintable())
    with tqdm(
        desc=f"Reading {name}", total=total, unit=unit, unit_scale=True, delay=DELAY, leave=False
    ) as bar:
        yield bar.update


def progress(items: Iterable[Item], path: Path, total: int | None = None) -> Iterator[Item]:
    """Yield the items, and count them as rows."""
    with meter(path, total, " rows") as advance:
        for item in items:
            yield item
            advance(1)


@contextmanager
def watched(content: bytes, path: Path) -> Iterator[io.BytesIO]:
    """Give the content as a file, and count the bytes that are read from it."""
    with meter(path, len(content), "B") as advance:

        class Watched(io.BytesIO):
            def read1(self, size: int | None = -1, /) -> bytes:
                chunk = super().read1(size)
                advance(len(chunk))
                return chunk

            read = read1

        with Watched(content) as file:
            yield file
