"""Language repetition: a response that ends in an exact loop (§3.3)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

MIN_LOOP_LENGTH = 100
MIN_REPEATS = 3


@dataclass(frozen=True)
class Loop:
    onset: int  # the offset where the first copy starts
    period: int  # characters in one copy
    repeats: float  # copies, the first and a cut last one included
    wasted_share: float  # the share of the response after the first copy


def periodic_endings(text: str) -> Iterator[tuple[int, int]]:
    backwards = text[::-1]
    codes = np.frombuffer(backwards.encode("utf-32-le", "surrogatepass"), np.uint32)
    period, matched = 0, 0
    while (period := backwards.find(backwards[: max(matched + 1, period)], period + 1)) > 0:
        differs = codes[period:] != codes[:-period]
        matched = int(differs.argmax()) if differs.any() else len(differs)
        if matched >= period:
            yield period, period + matched


def find_repetition(text: str) -> Loop | None:
    for period, length in reversed(list(periodic_endings(text))):
        if length >= max(MIN_LOOP_LENGTH, MIN_REPEATS * period):
            return Loop(len(text) - length, period, length / period, (length - period) / len(text))
    return None
