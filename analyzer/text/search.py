"""Telling a search from a loop: a search keeps putting the same things in new arrangements.

Case analysis and Countdown attempts are as repetitive as any loop by every measure of similarity. Two cases
that differ only in "knight" and "knave" are nearly alike, and yet the second is progress.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator

from analyzer.text.sentences import sentence_ends
from lm_eval_tasks.countdown.arithmetic import NUMBER
from lm_eval_tasks.countdown.working import worked_equations

# The share of the ending that must have gone into new arrangements.
MIN_SHARE = 1 / 3
# Arrangements further apart than this are not steps of one search.
MAX_STEP = 2000
# How far before the ending an arrangement is remembered, which bounds the time spent here.
MEMORY = 50_000
# More numbers than this are a running total and no attempt.
MAX_NUMBERS = 16

_WORD = re.compile(r"[^\W\d_]+")
# A blank line, or a line that starts with a label such as "Case 7:" or "7."
_STEP_BREAK = re.compile(r"\n\r?\n|\n(?=[^\w\n]{0,8}(?:[A-Za-z]+ )?\d+[.:)])")

_Attempt = tuple[int, Hashable, Hashable]  # where it ends, what it is made of, and how that is arranged


def is_searching(text: str, since: int, onset: int) -> bool:
    """Whether text that is repetitive from `onset` still tries new arrangements after offset `since`."""
    # Two arrangements occur by chance in a long loop, but a short search may have had room for no more.
    fewest = 2 if len(text) - onset < 3 * MAX_STEP else 3
    text, since = text[max(0, since - MEMORY) :], min(since, MEMORY)
    return any(
        _spent_on_new(read(text), since, fewest) >= MIN_SHARE * (len(text) - since)
        for read in (_steps, _sentences, _expressions)
    )


def _steps(text: str) -> Iterator[_Attempt]:
    return _cases(text, (found.start() for found in _STEP_BREAK.finditer(text)))


def _sentences(text: str) -> Iterator[_Attempt]:
    return _cases(text, sentence_ends(text)[:-1])  # the last one may be cut


def _expressions(text: str) -> Iterator[_Attempt]:
    """Each calculation on three numbers or more, with an earlier result replaced by the step behind it."""
    behind: dict[str, tuple[list[str], Hashable]] = {}
    for _, end, sides in worked_equations(text):
        operands = NUMBER.findall(sides[0])
        if len(operands) < 2:
            continue
        parts = [behind.pop(operand, ([operand], operand)) for operand in operands]
        numbers = [number for used, _ in parts for number in used]
        signs = NUMBER.sub("#", sides[0]).replace(" ", "")
        arrangement = signs, *(step for _, step in parts)
        if len(sides) > 1 and len(numbers) < MAX_NUMBERS:
            behind[sides[-1].lstrip("-")] = numbers, arrangement
        if len(numbers) > 2:
            yield end, tuple(sorted(numbers)), arrangement


def _cases(text: str, ends: Iterable[int]) -> Iterator[_Attempt]:
    """The words up to each end from the one before."""
    start = 0
    for end in ends:
        words = _WORD.findall(text, start, end)
        yield end, (len(words), frozenset(words)), " ".join(words)
        start = end


def _spent_on_new(attempts: Iterator[_Attempt], since: int, fewest: int) -> int:
    """The most characters that lead up to new arrangements of one set of things after `since`."""
    tried: defaultdict[Hashable, set[Hashable]] = defaultdict(set)
    spent: defaultdict[Hashable, int] = defaultdict(int)
    last_end: dict[Hashable, int] = {}
    for end, things, arrangement in attempts:
        step, last_end[things] = end - last_end.get(things, end), end
        if end > since and step <= MAX_STEP and arrangement not in tried[things]:
            spent[things] += step
        tried[things].add(arrangement)
    return max((length for things, length in spent.items() if len(tried[things]) >= fewest), default=0)
