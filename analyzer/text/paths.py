"""Path repetition: text that ends in the same steps again and again, with small changes (§3.3).

A character is *stale* if the passage that ends with it has occurred before. The text is in a loop if its
ending is stale in either of two readings, and is not a search:

- with numbers masked, nearly all of it: the steps differ in a counter;
- as written, most of it: old steps come back in another order, or with a word changed.
"""

import re

import numpy as np
from numpy.typing import NDArray

from analyzer.text.repetition import Loop
from analyzer.text.search import is_searching

# Longer than a stock phrase or a quoted premise, which honest reasoning repeats. A power of two.
PASSAGE = 128
# The ending that is judged: some 500 tokens, since honest text also lists a dozen like cases in a row.
# In a short response it is the second half.
MAX_ENDING = 2000
MIN_ENDING = 500
# One changed word makes a whole PASSAGE fresh, so half stale means far more than half alike.
STALE_AS_WRITTEN = 0.5
STALE_WITHOUT_NUMBERS = 0.9
# Going over something a second time is a check.
MIN_ROUNDS = 3

_NUMBER_WORDS = """
    one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
    eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred first second third fifth
    eighth ninth twelfth twentieth thirtieth fortieth fiftieth sixtieth seventieth eightieth ninetieth
"""
_NUMBER_WORD = rf"(?:{'|'.join(_NUMBER_WORDS.split())})(?:th)?\b"
_NUMBER = re.compile(rf"-?\d+(?:[.,]\d+)*(?:st|nd|rd|th)?|\b(?i:{_NUMBER_WORD}(?:[- ]{_NUMBER_WORD})*)")

_PROBES = 16
_PROBE_LENGTH = 48
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)


def find_path_repetition(text: str) -> Loop | None:
    """The stale stretch at the end of the text. Its period is the usual distance to a passage's last copy."""
    since = len(text) - min(len(text) // 2, MAX_ENDING)
    if len(text) - since < MIN_ENDING or not _may_be_stale(text, since):
        return None
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    loop = _stale_ending(*_mask_numbers(text, codes), since, STALE_WITHOUT_NUMBERS)
    loop = loop or _stale_ending(codes, np.arange(len(text) + 1), since, STALE_AS_WRITTEN)
    return None if loop is None or is_searching(text, since) else loop


def without_numerals(text: str) -> bytes:
    """The text without digits, signs and decimal marks. As bytes, which drop them many times faster."""
    return text.encode(errors="replace").translate(None, b"0123456789.,-")


def _may_be_stale(text: str, since: int) -> bool:
    """A quick look at a few short passages, which spares most responses the full test."""
    before = without_numerals(text[:since])
    whole = before + without_numerals(text[since:])
    stops = np.linspace(len(before), len(whole), _PROBES, dtype=int).tolist()
    found = sum(whole.find(whole[max(stop - _PROBE_LENGTH, 0) : stop], 0, stop - 1) >= 0 for stop in stops)
    return found >= _PROBES * STALE_AS_WRITTEN


def _mask_numbers(text: str, codes: NDArray[np.uint32]) -> tuple[NDArray[np.uint32], NDArray[np.intp]]:
    """The text with each number as one "0", and where each character left was, then the text's length."""
    spans = np.array([number.span() for number in _NUMBER.finditer(text)], np.intp).reshape(-1, 2)
    masked = codes.copy()
    masked[spans[:, 0]] = ord("0")
    depth = np.zeros(len(text) + 1, np.int8)
    depth[spans[:, 0] + 1] += 1
    depth[spans[:, 1]] -= 1
    offsets = np.flatnonzero(depth.cumsum() == 0)
    return masked[offsets[:-1]], offsets


def _stale_ending(codes: NDArray[np.uint32], offsets: NDArray[np.intp], since: int, share: float) -> Loop | None:
    last_copy = _last_copies(codes)
    stale = last_copy >= 0
    ending = int(np.searchsorted(offsets, since, side="right")) - 1
    if stale[ending:].mean() < share:
        return None
    # The stretch reaches back for as long as that adds more stale characters than fresh ones.
    first_stale = int(np.cumsum(np.where(stale, 1, -1)[::-1])[::-1].argmax())
    positions = first_stale + np.flatnonzero(stale[first_stale:])
    period = int(np.median(offsets[positions] - offsets[last_copy[positions]]))
    onset = max(int(offsets[max(first_stale + 1 - PASSAGE, 0)]) - period, 0)
    loop = Loop.spanning(onset, int(offsets[-1]), period)
    return loop if loop.repeats >= MIN_ROUNDS else None


def _last_copies(codes: NDArray[np.uint32]) -> NDArray[np.intp]:
    """For each position, the last one before it that ends the same PASSAGE characters; -1 if none does."""
    hashes = codes.astype(np.uint64)
    width = 1
    while width < PASSAGE:
        left = hashes[:-width] * _HASH_FACTOR
        hashes = (left ^ (left >> np.uint64(29))) + hashes[width:]
        width *= 2
    order = np.argsort(hashes, kind="stable")
    same = np.diff(hashes[order]) == 0
    ends = order + PASSAGE - 1
    last_copy = np.full(len(codes), -1)
    last_copy[ends[1:][same]] = ends[:-1][same]
    return last_copy
