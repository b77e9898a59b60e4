"""Language repetition: text that ends in an exact loop (§3.3)."""

from collections.abc import Iterator
from dataclasses import dataclass

# Shorter runs occur in honest text: a ruler, 0.333333, a row of zeros.
MIN_LENGTH = 100
# A line may be written twice by way of a check. A whole paragraph is not, back to back.
MIN_REPEATS = 3
PARAGRAPH_LENGTH = 200


@dataclass(frozen=True)
class Loop:
    """A stretch that repeats to the end of a response. Offsets and lengths are in characters."""

    onset: int  # where the first copy starts
    period: int  # the length of one copy
    repeats: float  # copies, the first and a cut last one included
    wasted_share: float  # the share of the text that follows the first copy

    @staticmethod
    def spanning(onset: int, end: int, period: int) -> "Loop":
        return Loop(onset, period, repeats=(end - onset) / period, wasted_share=(end - onset - period) / end)

    @property
    def length(self) -> int:
        return round(self.period * self.repeats)


def find_repetition(text: str) -> Loop | None:
    """The longest ending that is one sequence repeated back to back, the last copy possibly cut."""
    loops = [
        Loop.spanning(len(text) - length, len(text), period)
        for period, length in periodic_endings(text)
        if length >= MIN_LENGTH and (length >= MIN_REPEATS * period or period >= PARAGRAPH_LENGTH)
    ]
    return loops[-1] if loops else None


def periodic_endings(text: str) -> Iterator[tuple[int, int]]:
    """(shortest period, length) of each maximal ending that holds two copies or more, shortest first.

    The result is that of a prefix function on the reversed text, without its Python loop over every
    character. A longer period must match further than the last one did, and at least as far as itself,
    so `str.find` can skip to the next candidate. Candidates grow geometrically.

    >>> list(periodic_endings("so, abb abb abb"))
    [(1, 2), (4, 12)]
    """
    backwards = text[::-1]
    period = matched = 0
    while (period := backwards.find(backwards[: max(matched + 1, period)], period + 1)) > 0:
        matched = _self_match(backwards, period)
        if matched >= period:
            yield period, period + matched


def _self_match(text: str, shift: int) -> int:
    """The length of the common prefix of `text` and `text[shift:]`, by doubling and halving a stride."""
    matched, stride = 0, 1
    while stride:
        if text.startswith(text[matched : matched + stride], shift + matched):
            matched += stride
            stride *= 2
        else:
            stride //= 2
    return matched
