"""Path repetition: text that ends in the same steps again and again, with small changes (§3.3).

A character is *stale* if the passage that ends with it has occurred twice before; going over something a
second time is only a check. The text is in a loop if its ending is stale in either of two readings, and is
not a search.
"""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analyzer.text.repetition import Loop
from analyzer.text.search import is_searching

# The ending that is judged: some 500 tokens, since honest text also lists a dozen like cases in a row.
# In a short response it is the second half.
MAX_ENDING = 2000
MIN_ENDING = 500

_NUMBER_WORDS = """
    one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
    eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred first second third fifth
    eighth ninth twelfth twentieth thirtieth fortieth fiftieth sixtieth seventieth eightieth ninetieth
"""
_SPELLINGS = "|".join([*_NUMBER_WORDS.split(), *_NUMBER_WORDS.title().split()])
_SPELLED_NUMBER = re.compile(rf"(?:{_SPELLINGS})(?:th)?\b")
_ORDINAL_ENDING = re.compile(r"(?:st|nd|rd|th)(?<=\d..)")


@dataclass(frozen=True)
class _Reading:
    numbers_masked: bool
    passage: int  # in characters; a power of two
    stale_share: float  # of the ending


_READINGS = (
    # The steps differ in nothing but their numbers. Honest steps are alike too once their numbers are gone,
    # so this asks for long passages and next to nothing new.
    _Reading(numbers_masked=True, passage=128, stale_share=0.9),
    # Old steps come back in another order, or with a word changed. The passage is longer than a stock phrase.
    # One change makes a whole passage fresh, so a change in every 100 characters leaves about this share.
    _Reading(numbers_masked=False, passage=64, stale_share=0.4),
)
_LOWEST_SHARE = min(reading.stale_share for reading in _READINGS)
_HIGHEST_SHARE = max(reading.stale_share for reading in _READINGS)

_PROBES = 16
_PROBE_LENGTH = 48
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)


def find_path_repetition(text: str) -> Loop | None:
    """The stale stretch at the end of the text. Its period is the median distance between copies."""
    since = len(text) - min(len(text) // 2, MAX_ENDING)
    if len(text) - since < MIN_ENDING or not _may_be_stale(text, since):
        return None
    loop = next(filter(None, (_stale_ending(text, since, reading) for reading in _READINGS)), None)
    return None if loop is None or is_searching(text, since, loop.onset) else loop


def without_numerals(text: str) -> bytes:
    """The text without digits, signs and decimal marks. As bytes, which drop them many times faster."""
    return text.encode(errors="replace").translate(None, b"0123456789.,-")


def _may_be_stale(text: str, since: int) -> bool:
    """A lenient look at a few short passages, which spares most responses the full test."""
    before = without_numerals(text[:since])
    whole = before + without_numerals(text[since:])
    stops = np.linspace(len(before), len(whole), _PROBES, dtype=int).tolist()
    found = sum(whole.find(whole[max(stop - _PROBE_LENGTH, 0) : stop], 0, stop - 1) >= 0 for stop in stops)
    return found >= _PROBES * _LOWEST_SHARE / 2


def _stale_ending(text: str, since: int, reading: _Reading) -> Loop | None:
    codes, offsets = _squeeze(text, reading.numbers_masked)
    last_copy = _last_copies(codes, reading.passage)
    seen = last_copy >= 0
    stale = seen & seen[last_copy]
    ending = np.searchsorted(offsets, since, side="right") - 1
    # A shorter ending must make up for it with a higher share.
    needed = min(reading.stale_share * MAX_ENDING / (len(text) - since), _HIGHEST_SHARE)
    if stale[ending:].mean() < needed:
        return None
    # The stretch reaches back for as long as repeated text keeps up its share.
    first = int(np.cumsum(seen[::-1] - _LOWEST_SHARE)[::-1].argmax())
    repeated = first + np.flatnonzero(seen[first:])
    period = int(np.median(offsets[repeated] - offsets[last_copy[repeated]]))
    second_copy = int(offsets[repeated[0] + 1 - reading.passage])
    return Loop.spanning(max(second_copy - period, 0), len(text), period)


def _squeeze(text: str, numbers_masked: bool) -> tuple[NDArray[np.uint32], NDArray[np.intp]]:
    """The code points to compare, and where in the text each of them stands.

    Runs of padding, as in diagrams and tables, count as one character. So do numbers, if masked.
    """
    if numbers_masked:
        for letters in (_SPELLED_NUMBER, _ORDINAL_ENDING):
            text = letters.sub(lambda found: "0" * len(found[0]), text)
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32).copy()
    is_run = _among(codes, " -=")
    if numbers_masked:
        numeric = (codes >= ord("0")) & (codes <= ord("9"))
        numeric[:-1] |= numeric[1:] & _among(codes[:-1], "-.,")
        codes[numeric] = ord("0")
        is_run |= numeric
    offsets = np.flatnonzero(~is_run | (np.diff(codes, prepend=0) != 0))
    return codes[offsets], offsets


def _among(codes: NDArray[np.uint32], characters: str) -> NDArray[np.bool_]:
    return np.logical_or.reduce([codes == ord(character) for character in characters])


def _last_copies(codes: NDArray[np.uint32], passage: int) -> NDArray[np.intp]:
    """For each position, the last one before it that ends the same passage; -1 if none does."""
    hashes, width = codes.astype(np.uint64), 1
    while width < passage:
        left = hashes[:-width] * _HASH_FACTOR
        hashes = (left ^ (left >> 29)) + hashes[width:]
        width *= 2
    # With its position in the low bits of each hash, a plain sort does the work of a slower stable argsort.
    bits = len(codes).bit_length()
    positions = np.arange(passage - 1, len(codes), dtype=np.uint64)
    keys = np.sort((hashes * _HASH_FACTOR) >> bits << bits | positions)
    ends = (keys & ((1 << bits) - 1)).astype(np.intp)
    same = np.diff(keys >> bits) == 0
    last_copy = np.full(len(codes), -1)
    last_copy[ends[1:][same]] = ends[:-1][same]
    return last_copy
