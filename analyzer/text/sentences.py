"""Splitting text into sentences, with one expression that runs in linear time.

Every search for a closing delimiter stops at the next opening one, so unclosed markup is read a bounded
number of times. It then counts as ordinary text: a stray `$$` must not swallow the reasoning after it.
"""

import re
from collections.abc import Iterable
from itertools import groupby


def _any_of(*patterns: str) -> str:
    return f"(?:{'|'.join(patterns)})"


def _after(words: Iterable[str]) -> str:
    """Match just past one of the whole words. A look-behind has one width, so there is one for each."""
    by_width = groupby(sorted(words, key=len), key=len)
    return _any_of(*(rf"(?<=\b{_any_of(*map(re.escape, same))})" for _, same in by_width))


_BREAKS = r"\n\r\v\f\x85\u2028\u2029"
_SPACE = rf"[^\S{_BREAKS}]"
_LINE_END = rf"{_SPACE}*+(?:[{_BREAKS}]|\Z)"

# Stretches that are never split.
_ENVIRONMENTS = "align alignat aligned array cases displaymath eqnarray equation gather multline tabular"
_ENVIRONMENT = rf"(?:{'|'.join(_ENVIRONMENTS.split())}|[bBpvV]?matrix)\*?"
_BLOCK = _any_of(
    # A fence with a language after it opens a block, so it cannot close one.
    rf"(?P<fence>`{{3,6}}+|~{{3,6}}+)[\w+#-]*+{_LINE_END}(?>.*?(?P=fence))[`~]*+(?!\w)",
    r"\\\[(?>(?:[^\\]++|\\[^][])*)\\\]",
    rf"\\begin\{{(?P<name>{_ENVIRONMENT})\}}(?>.*?\\(?=(?:begin|end)\{{(?P=name)\}}))end\{{(?P=name)\}}",
    # `$$` both opens and closes. As in TeX a blank line ends the search, which keeps the pairs in step.
    rf"\$\$(?>(?:[^$\n]++|\$(?!\$)|\n(?!{_LINE_END}))*)\$\$",
)
_INLINE = _any_of(
    rf"\\\((?>(?:[^\\{_BREAKS}]++|\\[^(){_BREAKS}])*)\\\)",
    # Pandoc's rule tells a formula from two prices: no space inside the signs, and no digit after them.
    rf"\$(?!\s)[^${_BREAKS}]++(?<!\s)\$(?![\d$])",
    rf"`[^`{_BREAKS}]++`(?!`)",
)
_TABLE_ROW = rf"\|[^{_BREAKS}]*\|(?={_LINE_END})"

NUMBERING = r"\d{1,3}(?:\.\d{1,2}){0,3}|[A-Za-z]|[ivx]{2,4}|[IVX]{2,4}"
# Bullets, heading marks and emphasis, then "2.", "2.1.", "b." or "iv.".
_LIST_NUMBER = rf"(?:[-+*_#>•]|{_SPACE}){{0,16}}(?:{NUMBERING})\."
# A list that runs on within a line. After a question, as in "2 + 3? 5. So", the number is an answer.
_NEXT_ITEM = rf"(?<=\.){_SPACE}\d{{1,2}}\.(?={_SPACE})"
_FIRST_ITEM = rf"(?<=: 1\.)(?=[^{_BREAKS}]{{1,200}}? 2\. )"
_QUOTED_ITEM = r"""(?<=["“]\d\.)|(?<=["“]\d\d\.)"""

# These lead into something, so they never end a sentence.
_LEADING_ABBREVIATIONS = (
    "e.g. E.g. i.e. I.e. cf. Cf. vs. viz. approx. Approx. incl. w.r.t. a.k.a. Mr. Mrs. Ms. Dr. Prof. St. Mt."
)
# These count only before a number. "No." is not among them: in a search, "No. 5 + 3" is two sentences.
_NUMBER_ABBREVIATIONS = "Fig. fig. Eq. eq. Eqs. Eqn. Sec. Ch. Vol. pp. ca. Jan. Feb. Aug. Sep. Oct. Nov. Dec."
# These may close a sentence as well.
_TRAILING_ABBREVIATIONS = "etc. al. resp. Inc. Ltd. Co. Jr. Sr. sq. cu. ft. lb. lbs. oz. hr. hrs. min. sec."

_CLOSERS = r"""\"'”’»)\]*_"""
_ARROWS_AND_OPERATORS = r"\u2190-\u22ff"
_GOES_ON = rf"{_SPACE}++(?:[a-z,;:=+/×÷·<>)\]}}{_ARROWS_AND_OPERATORS}]|[-–—*][\s>]|\\(?:times|cdot|div))"
_DOUBTFUL_STOP = _any_of(
    _after(_TRAILING_ABBREVIATIONS.split()),
    r"(?<=\b[A-Z]\.)",  # E. coli, U.S. law
    r"(?<=\b[a-z]\.[a-z]\.)",  # 5 p.m. today
    r"(?<=[^\w.]\.\.\.)",  # 1 + ... + n
    r"(?<=\.\.\.)(?!\s+[a-z])",  # Ann... → Bob, but not "so it is... wait, no"
    r"(?<=[\d)]!)|(?<=\b[A-Za-z]!)",  # 5! = 120
    rf"(?<=[{_CLOSERS}])",  # "Max lies." is false
)
_FALSE_STOP = _any_of(
    _after(_LEADING_ABBREVIATIONS.split()),
    rf"(?={_SPACE}\(?\d){_after(_NUMBER_ABBREVIATIONS.split())}",
    _FIRST_ITEM,
    _QUOTED_ITEM,
    rf"(?={_GOES_ON}){_DOUBTFUL_STOP}",
)
# TeX puts the full stop inside the formula: "So $x = 5.$ Then".
_PAST_FORMULA_STOP = r"(?= [A-Z])" + _any_of(
    *(f"(?<={re.escape(stop + closer)})" for stop in (".", ". ") for closer in ("$", "$$", "\\)", "\\]"))
)
_STOP = _any_of(
    _PAST_FORMULA_STOP,
    rf"[.!?][{_CLOSERS}]*+(?=\s)(?!{_FALSE_STOP})",
    r"[。！？｡।؟]++[”’」』）】》*]*+",  # written with no space after them
)

_SPECIAL = rf"{_BREAKS}.!?。！？｡।؟\\$`~"
_BODY = _any_of(
    rf"(?!{_PAST_FORMULA_STOP})[^{_SPECIAL}]++",
    _BLOCK,
    _INLINE,
    rf"\\[\\$]|`++|~++|(?!{_STOP})[^{_BREAKS}]",
)
_AT_LINE_START = rf"(?<![^{_BREAKS}])"
_SENTENCE = re.compile(
    rf"(?:{_AT_LINE_START}\s*+{_any_of(_TABLE_ROW, _LIST_NUMBER)}|{_NEXT_ITEM}|\s*+(?=\S))"
    rf"{_BODY}*{_STOP}?"
    rf"(?:\s*+\Z|\s*[{_BREAKS}])?",
    re.DOTALL,
)


def sentence_ends(text: str) -> list[int]:
    """Where each sentence ends. Sentences tile the text; white space alone holds none.

    Line breaks go to the sentence before, and spaces after a full stop to the sentence after, as
    tokenizers attach them.

    >>> sentence_ends("Hmm. Is it 2.5?\\nYes")
    [4, 16, 19]
    """
    if text.isspace():
        return []
    return [sentence.end() for sentence in _SENTENCE.finditer(text)]
