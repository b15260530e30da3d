"""Luck that is the same on every machine and in every version of Python."""

from collections.abc import Mapping, Sequence
from hashlib import blake2b
from typing import TypeVar

T = TypeVar("T")


class Dice:
    """Each roll has a name, and depends only on that name and the key.

    So a version that makes one roll more than another still has the same luck in all the rest.
    """

    def __init__(self, *key: object) -> None:
        self.key = "|".join(map(str, key))

    def roll(self, name: str) -> float:
        """Return a number from 0 up to 1."""
        digest = blake2b(f"{self.key}|{name}".encode(), digest_size=6).digest()
        return int.from_bytes(digest) / 256**6

    def pick(self, name: str, options: Sequence[T]) -> T:
        """Return one of the options, each as likely as the next."""
        return options[int(self.roll(name) * len(options))]

    def weighted(self, name: str, weights: Mapping[T, float]) -> T:
        """Return one of the keys, with a chance in proportion to its weight."""
        left = self.roll(name) * sum(weights.values())
        for option, weight in weights.items():
            left -= weight
            if left < 0:
                return option
        return option
