"""The words with which a response announces, corrects, rejects or withdraws an answer."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Literal, NamedTuple, cast

CueKind = Literal["tag", "box", "words"]

# An announcement such as "Answer:" speaks for what starts within about a line of it.
REACH = 120

_ANSWER = r"\b(?:answers?|final[ ](?:solution|expression|equation|result))"
_TAG = r"<answer>(?![`'\" ]{1,2}tags?\b)"
_MARKUP = r"[*_\"'}\] ]{0,6}+"
_CUE = re.compile(
    rf"(?P<tag>{_TAG})|(?P<untag></answer>)|(?P<box>\\(?:boxed|fbox)\b)"
    rf"|(?P<check>\b(?:verif|check|test|confirm|explain|evaluat)[a-z]{{0,8}}[a-z ]{{0,20}}?{_ANSWER})"
    rf"|(?P<words>{_ANSWER}{_MARKUP}(?:[:：=–—-]|\r?\n|(?:is|are|(?:would|should|must)[ ]be)\b))",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"[a-z][.!?]\s")

CORRECTION = re.compile(
    r"\b(?:wait|actually|oops|sorry|correction|corrected|mistake|instead|rather|revis\w+|reconsider\w*"
    r"|second thought|closer (?:inspection|look)|scratch that|i meant?|changed? my)\b|\bno[,:]",
    re.IGNORECASE,
)

_FAILS = (
    r"(?:(?:does|do|did|would|wo|will|can)(?:n['’]t|[ ]?not)[ ](?:work|fit|hold|match|equal|reach)"
    r"|(?:is[ ]?n['’]t|not)[ ](?:valid|right|correct|possible|allowed|consistent|enough|quite|it)"
    r"|not[ ]the[ ]target|can(?:['’]t|[ ]?not)[ ]be[ ](?:right|correct)"
    r"|fails?|wrong|incorrect|invalid|impossible|inconsistent|contradict\w+"
    r"|too[ ](?:big|small|high|low|large|much|little))\b"
    # An islander's words may be wrong in a right answer.
    r"(?![ ](?:statement|claim|in|nothing|his|her|\w{1,20}['’]s)\b)"
)
_LEAD_IN = (
    r"(?:but|which|that|this|it|is|was|['’]s|a|also|still|again|wait|no(?=[,.])|hmm|however|actually"
    r"|leads?[ ]to|gives|creates|would|be|answer|assignment|expression|case)\b"
)
_PUNCTUATION = r"[^\w]{0,12}+"
_REJECTION = re.compile(
    rf"[^\w\n]{{0,12}}+(?:{_LEAD_IN}{_PUNCTUATION}){{0,6}}{_FAILS}"
    rf"|{_PUNCTUATION}(?:{_LEAD_IN}{_PUNCTUATION}){{1,6}}{_FAILS}",
    re.IGNORECASE,
)

_EMPTY_ANNOUNCEMENT = re.compile(rf"{_TAG}|{_ANSWER}{_MARKUP}(?:is)?:[\s*]*+$", re.IGNORECASE)
_GIVING_UP = re.compile(
    r"\bno (?:(?:valid|consistent|unique|exact|possible|such) )?(?:solution|answer|expression|assignment)"
    r"|\b(?:can ?not|can['’]t|could ?not|couldn['’]t|unable to|impossible to|not possible to)"
    r" (?:be )?(?:determine|solve|find|tell|reach)"
    r"|\b(?:unsolvable|not solvable|give up|do(?: not|n['’]t) know)\b"
    r"|\banswer[*: ]{1,6}(?:is )?(?:none|unknown|impossible|undetermined|n/a)\b",
    re.IGNORECASE,
)
_ABOUT_SOMETHING_ELSE = re.compile(
    r"\b(?:if|other\w*|another|else|would|assum\w+|suppos\w+|case|without|simpler|where)\b", re.IGNORECASE
)


class Cue(NamedTuple):
    start: int
    end: int
    kind: CueKind


class Announcements:
    """The answer tags, boxes and phrases such as "Answer:" in a text."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._cues: list[Cue] = []
        self._tag_ends: list[int] = []
        for found in _CUE.finditer(text):
            if found.lastgroup == "untag":
                self._tag_ends.append(found.start())
            elif found.lastgroup != "check":
                self._cues.append(Cue(found.start(), found.end(), cast(CueKind, found.lastgroup)))
        self._starts = [cue.start for cue in self._cues]

    def __iter__(self) -> Iterator[Cue]:
        return iter(self._cues)

    def announce(self, previous_end: int, start: int) -> bool:
        """Whether what begins at `start` is announced by a cue after `previous_end`."""
        return any(
            cue.kind == "tag"
            or (start - cue.end <= REACH and not _SENTENCE_END.search(self._text, cue.end, start))
            for cue in self._cues[bisect_left(self._starts, previous_end) : bisect_left(self._starts, start)]
        )

    def tag_closes(self, start: int, end: int) -> bool:
        return bisect_left(self._tag_ends, start) < bisect_left(self._tag_ends, end)


def is_rejected(text: str, end: int) -> bool:
    """Whether the next words dismiss what ends here: "(too big)", ". But that is a contradiction"."""
    return bool(_REJECTION.match(text, end))


def is_withdrawn(rest: str) -> bool:
    """Whether the text after the last answer gives up, or announces another and gives none."""
    if _EMPTY_ANNOUNCEMENT.search(rest):
        return True
    return any(
        _GIVING_UP.search(sentence) and not _ABOUT_SOMETHING_ELSE.search(sentence)
        for sentence in re.split(r"[.!?\n]", rest)
    )
