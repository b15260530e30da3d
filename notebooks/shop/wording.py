"""The words of the customers, the assistant and the help pages. All are model-written."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / "words" / name).read_text(encoding="utf-8"))


CUSTOMER = _read("customer.toml")
REPLIES = _read("replies.toml")
ASSISTANT = _read("assistant.toml")
TOPICS = _read("topics.toml")
_KEYWORDS = [(word, name) for name, topic in TOPICS.items() for word in topic["keywords"]]


def topics_in(message: str) -> list[str]:
    """List the topics that a message asks about."""
    message = message.lower()
    return list(dict.fromkeys(topic for word, topic in _KEYWORDS if word in message))


def fill(template: str, things: Sequence[str], **more: str) -> str:
    """Write a template out for one thing or for two."""
    several = len(things) > 1
    text = template.format(
        items=" and ".join(things),
        it="them" if several else "it",
        they="they" if several else "it",
        are="are" if several else "is",
        have="have" if several else "has",
        **more,
    )
    return re.sub(r"(?:^|[.!?] )[a-z]", lambda start: start[0].upper(), text)
