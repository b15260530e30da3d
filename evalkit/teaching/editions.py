"""Tell which edition of the course a learner's file began as, whatever they have done to it since.

An edition of a file is a list of fingerprints: of its bytes, and for a notebook of each cell.
"""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from evalkit.files import write_whole

NOTED = ".editions.json"  # In a learner's folder: each file's edition when it was copied.
FIRST_RELEASE = Path(__file__).with_name("first_editions.json")  # That release noted none.

Edition = list[str]


def edition_of(path: Path) -> Edition:
    """Return a file's fingerprints. Those of its cells leave out the outputs."""
    pieces = [path.read_bytes()]
    with suppress(ValueError, KeyError, TypeError):  # A damaged notebook has only its bytes.
        for cell in json.loads(pieces[0])["cells"] if path.suffix == ".ipynb" else []:
            text = [cell.get("id"), "".join(cell["source"]), cell["metadata"].get("tags", [])]
            pieces.append(json.dumps(text).encode())
    return [hashlib.sha256(piece).hexdigest()[:12] for piece in pieces]


def began_as(mine: Edition, known: list[Edition]) -> Edition:
    """Return the known edition that a file is most like. The first wins a tie."""
    return max(known, key=lambda one: (same(one, mine), len({*one} & {*mine})))


def same(one: Edition, other: Edition) -> bool:
    """Say whether two notebooks have the same cells, or two other files the same bytes."""
    return (one[1:] or one) == (other[1:] or other)


def read_editions(path: Path) -> dict[str, Edition]:
    """Return the editions that a file lists. Without it, files are judged by their contents."""
    try:
        return {name: marks.split() for name, marks in json.loads(path.read_bytes()).items()}
    except (OSError, ValueError, AttributeError):
        return {}


def write_editions(path: Path, editions: dict[str, Edition]) -> None:
    """List editions in a file, one to a line."""
    write_whole(path, json.dumps({n: " ".join(e) for n, e in editions.items()}, indent=0) + "\n")
