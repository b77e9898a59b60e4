"""Reproducible random draws, and splits that cannot share a puzzle."""

import hashlib
import random
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")

SPLITS = ("test", "train")
PUZZLES_PER_LEVEL = 200
# A Knights & Knaves truth table has 2^n bits.
SIZES = range(2, 17)
# After this many duplicates in a row, the split has next to nothing new left.
MAX_DUPLICATES = 300


class Draws:
    """Random choices built on `random()` alone, the one method whose sequence Python guarantees."""

    def __init__(self, key: str) -> None:
        self._uniform = random.Random(_digest(key)).random

    def below(self, limit: int) -> int:
        return int(self._uniform() * limit)

    def choice(self, options: Sequence[T]) -> T:
        return options[self.below(len(options))]

    def take(self, pool: list[T]) -> T:
        """Remove one item from the pool and return it."""
        return pool.pop(self.below(len(pool)))

    def sample(self, options: Sequence[T], count: int) -> list[T]:
        pool = list(options)
        return [self.take(pool) for _ in range(count)]


def split_of(identity: str) -> str:
    """The only split in which a puzzle can occur, whatever the seed."""
    return SPLITS[_digest(identity) % len(SPLITS)]


def distinct_puzzles(
    propose: Callable[[Draws, int], tuple[str, T]], family: str, n: int, count: int, split: str, seed: int
) -> Iterator[tuple[T, Draws]]:
    """`count` different puzzles of one split, each with the draws that go on to word it.

    `propose(draws, index)` returns a random puzzle's identity and the puzzle. Puzzles that differ
    only in names, wording or order must have the same identity.
    """
    _check_request(n, count, split, seed)
    seen: set[str] = set()
    for index in range(count):
        draws = Draws(f"{family}/{n}/{split}/{seed}/{index}")
        duplicates = 0
        while True:
            identity, puzzle = propose(draws, index)
            if split_of(identity) != split:
                continue
            if identity not in seen:
                break
            duplicates += 1
            if duplicates == MAX_DUPLICATES:
                warnings.warn(
                    f"{family} has too few different puzzles with n={n} to fill a {split} split of "
                    f"{count}, so some recur in other words. Ask for fewer, or for a larger n.",
                    stacklevel=3,
                )
                seen.clear()
        seen.add(identity)
        yield puzzle, draws


def _check_request(n: int, count: int, split: str, seed: int) -> None:
    for name, value in (("n", n), ("count", count), ("seed", seed)):
        if isinstance(value, bool) or not hasattr(value, "__index__"):
            raise ValueError(f"{name} must be a whole number, not {value!r}")
    if n not in SIZES:
        raise ValueError(f"n must be from {SIZES[0]} to {SIZES[-1]}, not {n}")
    if count < 0:
        raise ValueError(f"count must be 0 or more, not {count}")
    if split not in SPLITS:
        raise ValueError(f"split must be {' or '.join(map(repr, SPLITS))}, not {split!r}")


def _digest(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest(), "big")
