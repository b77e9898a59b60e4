"""Telling a search from a loop: a search keeps putting the same things in new arrangements.

Case analysis and Countdown attempts are as repetitive as any loop by every measure of similarity. Two cases
that differ only in "knight" and "knave" are nearly alike, and yet the second is progress.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator

_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_OPERATOR = r"[ )]*+(?:[-+*/×÷−·x]|\\(?:times|cdot|div))[ (]*+"
_EXPRESSION = re.compile(rf"(?<![\d.(])\(*+{_NUMBER.pattern}(?:{_OPERATOR}{_NUMBER.pattern}){{2,}}\)*+")

_WORD = re.compile(r"[^\W\d_]+")
_SENTENCE_BREAK = re.compile(r"\n|[.!?]\s|[。！？]")
# A blank line, or a line that starts with a label such as "Case 7:" or "7."
_STEP_BREAK = re.compile(r"\n\r?\n|\n(?=[^\w\n]{0,8}(?:[A-Za-z]+ )?\d+[.:)])")

_Attempt = tuple[int, Hashable, Hashable]  # where it ends, what it is made of, and how that is arranged


def is_searching(text: str, since: int) -> bool:
    """Whether the text after offset `since` still tries new arrangements of the same numbers or words."""
    return any(
        _mostly_new(attempts, since)
        for attempts in (_expressions(text), _cases(text, _SENTENCE_BREAK), _cases(text, _STEP_BREAK))
    )


def _expressions(text: str) -> Iterator[_Attempt]:
    for expression in _EXPRESSION.finditer(text):
        numbers = tuple(sorted(_NUMBER.findall(expression[0])))
        yield expression.end(), numbers, expression[0].replace(" ", "")


def _cases(text: str, breaks: re.Pattern[str]) -> Iterator[_Attempt]:
    """The words between one break and the next. What follows the last break may be cut, and is left out."""
    start = 0
    for found in breaks.finditer(text):
        words = _WORD.findall(text, start, found.start())
        yield found.start(), (len(words), frozenset(words)), " ".join(words)
        start = found.end()


def _mostly_new(attempts: Iterator[_Attempt], since: int) -> bool:
    """Whether some set of things has several arrangements, and new ones outnumber repeats after `since`."""
    tried: defaultdict[Hashable, set[Hashable]] = defaultdict(set)
    new_minus_repeated: defaultdict[Hashable, int] = defaultdict(int)
    for end, things, arrangement in attempts:
        if end > since:
            new_minus_repeated[things] += -1 if arrangement in tried[things] else 1
        tried[things].add(arrangement)
    return any(lead > 0 and len(tried[things]) > 1 for things, lead in new_minus_repeated.items())
