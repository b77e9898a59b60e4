"""The words with which a response announces, corrects, rejects or withdraws an answer."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Literal, NamedTuple, cast

# A label is "Answer:" or a heading. Words, as in "the answer is", also occur in explanations.
CueKind = Literal["tag", "box", "label", "words"]

# An announcement such as "Answer:" speaks for what starts within about a line of it.
REACH = 120

_ANSWER = r"\b(?:answers?|final[ ](?:solution|expression|equation|result))"
_TAG = r"<answer>(?![`'\" ]{1,2}tags?\b)"
_MARKUP = r"[*_\"'}\] ]{0,6}+"
_LABEL = rf"(?<![a-z][ ])\b(?:final[ ])?answer{_MARKUP}(?:[:：](?![\"”`])|\r?\n)"
_REMARK = (
    rf"\b(?:verif|check|test|confirm|expla|evaluat|behind|breakdown)[a-z]{{0,8}}[a-z ]{{0,20}}?{_ANSWER}"
    rf"|{_ANSWER}[ ]is[ ](?:\w+ly[ ]|indeed[ ])?(?:correct|right|valid|consistent|unique|verified)\b"
)
_CUE = re.compile(
    # The look-ahead spares most positions the alternatives.
    r"(?=[<\\]|\b[abceftv])"
    rf"(?:(?P<tag>{_TAG})|(?P<untag></answer>)|(?P<box>\\(?:boxed|fbox)\b)"
    rf"|(?P<remark>{_REMARK})|(?P<label>{_LABEL})"
    rf"|(?P<words>{_ANSWER}{_MARKUP}(?:[:：=–—-]|\r?\n|(?:is|are|(?:would|should|must)[ ]be)\b)))",
    re.IGNORECASE,
)
_LAST_ANNOUNCEMENT = re.compile(rf".*(\n[#* ]{{0,8}}+{_LABEL}|{_TAG})", re.IGNORECASE | re.DOTALL)
_SENTENCE_END = re.compile(r"[a-z][.!?]\s")

CORRECTION = re.compile(
    r"\b(?:wait|actually|oops|sorry|correction|corrected|mistake|instead|rather|revis\w+|reconsider\w*"
    r"|second thought|closer (?:inspection|look)|scratch that|i meant?|changed? my)\b|\bno[,:]"
    r"|\banswer (?:is|was) (?:wrong|incorrect|not)\b",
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

_BREAKS = r"breaks|violates|conflicts|contradicts"
_CONTRAST = re.compile(rf"\b(?:alternative|opposite|other|without|unlike|would|{_BREAKS})\b", re.IGNORECASE)
_OBJECTION = re.compile(
    rf"\b(?:{_FAILS}|(?:{_BREAKS}|break|violate|false|lie|differ\w*|changes?)\b(?! no))", re.IGNORECASE
)
_STOP = re.compile(r"[.!?\n]")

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
    r"\b(?:if|other\w*|another|else|would|assum\w+|suppos\w+|case|without|where"
    r"|simpler|shorter|better|besides|the only)\b",
    re.IGNORECASE,
)
# Words after "no solution" or "cannot find" that leave it a claim about the whole puzzle.
_UNQUALIFIED = re.compile(
    r"(?:[\s\d*_]|(?:s|an?|any|the|this|that|these|it|is|can|be|to|for|of|with|using|at|after|all|given|here"
    r"|exists?|found|possible|valid|consistent|exact|exactly|unique|solution|answer|expression|assignment|way"
    r"|puzzle|problem|numbers|target|statements|roles|who|what|works|equals|reaches|satisfies)\b)*+"
    r"(?:\W|$|(?:because|since|as|so)\b)",
    re.IGNORECASE,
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
            elif found.lastgroup != "remark":
                self._cues.append(Cue(found.start(), found.end(), cast(CueKind, found.lastgroup)))
        self._starts = [cue.start for cue in self._cues]

    def __iter__(self) -> Iterator[Cue]:
        return iter(self._cues)

    def between(self, start: int, end: int) -> list[Cue]:
        return self._cues[bisect_left(self._starts, start) : bisect_left(self._starts, end)]

    def announce(self, previous_end: int, start: int) -> set[CueKind]:
        """The kinds of cue after `previous_end` that announce what begins at `start`."""
        return {
            cue.kind
            for cue in self.between(previous_end, start)
            if cue.kind == "tag"
            or (start - cue.end <= REACH and not _SENTENCE_END.search(self._text, cue.end, start))
        }

    def tag_closes(self, start: int, end: int) -> bool:
        return bisect_left(self._tag_ends, start) < bisect_left(self._tag_ends, end)


def last_announcement(text: str) -> int:
    """Where the last answer tag or "Answer:" line starts; 0 if there is none."""
    found = _LAST_ANNOUNCEMENT.match(text)
    return found.start(1) if found else 0


def is_rejected(text: str, end: int) -> bool:
    """Whether the next words dismiss what ends here: "(too big)", ". But that is a contradiction"."""
    return bool(_REJECTION.match(text, end))


def is_counterexample(text: str, start: int, end: int) -> bool:
    """Whether its sentence brings this up only to object to it: "the alternative, ..., makes Max lie"."""
    before = _STOP.split(text[max(0, start - REACH) : start])[-1]
    after = _STOP.split(text[end : end + REACH])[0]
    return bool(_OBJECTION.search(after) and _CONTRAST.search(f"{before} {after}"))


def is_withdrawn(rest: str, announced: bool) -> bool:
    """Whether the text after the last answer gives up, or announces another and gives none.

    After an announced answer, "no solution" with any condition attached is only a remark.
    """
    return bool(_EMPTY_ANNOUNCEMENT.search(rest)) or any(
        (found := _GIVING_UP.search(sentence))
        and not _ABOUT_SOMETHING_ELSE.search(sentence)
        and (not announced or CORRECTION.search(sentence) or _UNQUALIFIED.match(sentence, found.end()))
        for sentence in _STOP.split(rest)
    )
