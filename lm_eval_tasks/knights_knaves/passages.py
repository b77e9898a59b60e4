"""Runs of phrases that give roles together, and whether the text asserts them or only tries them."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Literal

from lm_eval_tasks.knights_knaves import symbols as s
from lm_eval_tasks.knights_knaves.phrases import Phrase, phrases

Stance = Literal["asserted", "supposed"]
Assignment = dict[int, bool | None]

_PUNCTUATION = s.COMMA + s.COLON + s.BAR + s.STOP + s.LINE + s.QUOTE + s.OPEN + s.CLOSE + s.NUMBER + s.TICK
_REMARKS = (
    f"{s.COMMA}?{s.NOT}[{s.KNIGHT}{s.KNAVE}]",
    f"{s.OPEN}[^{s.CLOSE}{s.LINE}]*+{s.CLOSE}",
    f"{s.COMMA}?[{s.BECAUSE}{s.COLON}{s.BAR}{s.IS}][^{s.LINE}]*+(?={s.LINE})",
    f"{s.COMMA}?{s.SO}",
    # The rest of a list item, and the next step of an argument.
    f"[^{s.LINE}]*+(?={s.LINE}[{s.COLON}{s.NUMBER}])",
    f"[{s.STOP}{s.LINE}]++{s.THEN}",
)
# What may stand between two phrases of one passage: a remark on the first, then punctuation.
_JOINT = re.compile(
    f"(?:{'|'.join(_REMARKS)})?(?P<glue>[{_PUNCTUATION}{s.AND}{s.AMPERSAND}{s.OR}{s.JOINER}{s.BOTH}]*+)"
)

_SHIFTS = {
    "paragraph": f"{s.LINE}{{2,}}",
    "sentence": f"[{s.STOP}{s.QUESTION}{s.LINE}]",
    "conclusion": s.SO,
    # Not "the only way is if ...".
    "condition": f"(?<!{s.IS}){s.IF}|(?<!{s.IS}){s.EITHER}",
    "supposition": f"{s.SUPPOSE}|{s.OTHERS}{s.CASE}"
    f"|(?<![{s.WORD}{s.ONLY}{s.NUMBER}]){s.CASE}(?=[{s.NUMBER}{s.WORD}]?[{s.COLON}{s.OPEN}]|{s.NUMBER}[{s.STOP}{s.LINE}])",
    # Not "from their claims, ...".
    "report": f"{s.SAYS}(?!{s.COMMA}[^{s.QUOTE}])"
    f"|{s.STATEMENT}{s.IS}?(?=[{s.THAT}{s.COLON}{s.QUOTE}{s.OPEN}{s.PERSON}]|{s.COMMA}{s.QUOTE})"
    f"|[{s.PERSON}]{s.COLON}(?=[{s.QUOTE}{s.PERSON}])",
    "quote": s.QUOTE,
    "bracket": s.CLOSE,
}
_SHIFT = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _SHIFTS.items()))

# "It is false that ...", "it is not the case that ...", "not ...".
_FALSE = s.FALSE + s.WRONG
_UNTRUE = f"[{_FALSE}][{s.THAT}{s.COLON}]|{s.NOT}[{s.WORD}{s.CASE}{s.IS}]{s.THAT}"
_DENIAL = re.compile(f"(?:(?:{_UNTRUE}){s.QUOTE}?|(?P<bare>{s.NOT})[{s.OPEN}{s.COLON}]?)$")
_LONGEST_DENIAL = 4
# '"...," says Ella' and '"..." is false'.
_REST_OF_QUOTE = f"[^{s.QUOTE}{s.LINE}]{{0,40}}+{s.QUOTE}"
_IS_FALSE = (
    f"(?:{s.COMMA}{s.WORD})?{s.IS}[{_FALSE}{s.NOT}]"
    # In "Zoe: knave (lie)" the lie is Zoe's.
    f"|(?!(?<={s.COLON}{s.KNAVE}){s.OPEN}{s.FALSE})[{s.COLON}{s.OPEN}][{_FALSE}](?![{s.WORD}{s.STATEMENT}])"
)
_REPORTED_AFTER = re.compile(
    f"{_REST_OF_QUOTE}{s.COMMA}?[{s.PERSON}]?{s.SAYS}|(?:{_REST_OF_QUOTE}|{s.CLOSE})?(?:{_IS_FALSE})"
)
_SUPPOSED_AFTER = re.compile(f"[^{s.STOP}{s.LINE}{s.QUESTION}]{{0,100}}+{s.QUESTION}|{s.ONLY}?{s.IF}")


@dataclass
class Passage:
    """Roles that are given together, by character offsets. Both roles for one person make None."""

    start: int
    end: int
    stance: Stance
    # How it is set off from a complete passage before it, if by nothing but punctuation.
    set_off_by: Literal["line", "paragraph"] | None = None
    roles: Assignment = field(default_factory=dict)


def merge(roles: Assignment, more: Assignment) -> Assignment:
    """Both sets of roles, with None where they disagree."""
    return roles | {
        person: role if roles.get(person, role) == role else None for person, role in more.items()
    }


def passages(text: str, names: Sequence[str], fresh_starts: Sequence[int] = ()) -> Iterator[Passage]:
    """The passages in order, leaving out what the islanders are reported to say.

    No passage or supposition goes on across one of the sorted offsets `fresh_starts`.
    """
    symbols = s.Symbols(text, names)
    everyone = range(len(names))
    passage, last_end = None, 0
    for phrase, stance in _with_stances(symbols, len(names), fresh_starts):
        start, end = symbols.span(phrase.start, phrase.end)
        glue = None
        if passage and passage.stance == stance:
            is_fresh = bisect_left(fresh_starts, passage.end) < bisect_left(fresh_starts, start + 1)
            joint = None if is_fresh else _JOINT.fullmatch(symbols.string, last_end, phrase.start)
            glue = joint["glue"] if joint else None
        is_choice = glue is not None and s.OR in glue
        is_break = glue is not None and not is_choice and (s.LINE in glue or s.STOP in glue)
        if passage is None or glue is None or (is_break and len(passage.roles) == len(names)):
            if passage and passage.roles:
                yield passage
            passage = Passage(start, end, stance)
            if glue is not None:
                passage.set_off_by = "paragraph" if s.LINE * 2 in glue else "line"
        for person, role in phrase.roles:
            passage.roles = merge(passage.roles, {person: None if is_choice else role})
        if phrase.others is not None and passage.roles:
            passage.roles = dict.fromkeys(everyone, phrase.others) | passage.roles
        passage.end, last_end = end, phrase.end
    if passage and passage.roles:
        yield passage


def _with_stances(symbols: s.Symbols, n: int, fresh_starts: Sequence[int]) -> Iterator[tuple[Phrase, Stance]]:
    string = symbols.string
    scope = _Scope()
    resets = [(symbols.index(offset) - 1, "fresh") for offset in fresh_starts]
    shifts = [(found.start(), str(found.lastgroup)) for found in _SHIFT.finditer(string)]
    upcoming = sorted(shifts + resets, key=itemgetter(0))[::-1]
    for phrase in phrases(string, n):
        while upcoming and upcoming[-1][0] < phrase.start:
            scope.shift(upcoming.pop()[1])
        if scope.report or _REPORTED_AFTER.match(string, phrase.end):
            continue
        if denial := _DENIAL.search(string, max(0, phrase.start - _LONGEST_DENIAL), phrase.start):
            if denial["bare"] or len(phrase.roles) != 1 or phrase.others is not None:
                continue
            [(person, role)] = phrase.roles
            phrase = Phrase(denial.start(), phrase.end, [(person, None if role is None else not role)])
        supposed = scope.condition or scope.supposition or phrase.counterfactual
        yield phrase, "supposed" if supposed or _SUPPOSED_AFTER.match(string, phrase.end) else "asserted"


@dataclass
class _Scope:
    """What governs the current word: "if" lasts a sentence, "suppose" a paragraph, "says" a quote."""

    condition: bool = False
    supposition: bool = False
    report: bool = False
    in_quote: bool = False

    def shift(self, kind: str) -> None:
        match kind:
            case "condition":
                self.condition = True
            case "supposition":
                self.supposition = True
            case "report":
                self.report, self.in_quote = True, False
            case "quote":
                self.report, self.in_quote = self.report and not self.in_quote, True
            case "bracket":
                self.report = self.report and self.in_quote
            case "conclusion":
                self.report = self.supposition = False
            case "sentence":
                self.report = self.condition = False
            case _:
                self.report = self.condition = self.supposition = False
