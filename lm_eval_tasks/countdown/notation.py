"""Finding arithmetic in text, whether it is written in ASCII, Unicode, LaTeX, Markdown or words."""

import re
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import NamedTuple

from lm_eval_tasks.countdown.arithmetic import FORBIDDEN, FRACTION_BAR

# How far to look for the partner of a bracket or star that belongs to the surrounding prose.
PROSE_REACH = 200

_CHARACTERS = str.maketrans(
    {
        character: plain
        for plain, characters in {
            "*": "×·⋅∙∗✕✖⨯＊",
            "/": "÷∕⁄➗／",
            "-": "−–‐‑➖－",
            "+": "➕＋",
            "=": "＝",
            "(": "[{（［",
            ")": "]}）］",
            " ": "$`_&~\t\r\u00a0\u2009\u200b\u202f\u3000\ufe0f",
            FORBIDDEN: "%±√⌊⌋⌈⌉⁰¹²³⁴⁵⁶⁷⁸⁹",
            **{str(digit): chr(ord("０") + digit) for digit in range(10)},
        }.items()
        for character in characters
    }
)
_COMMANDS = {
    command: plain
    for plain, commands in {
        "*": "times cdot ast *",
        "/": "div",
        FRACTION_BAR: "over",
        "(": "{ lparen lbrack lbrace",
        ")": "} rparen rbrack rbrace",
        "\n": "\\",
        FORBIDDEN: "sqrt lfloor rfloor lceil rceil mod bmod pmod binom log ln pm mp pi %",
        " ": "frac dfrac tfrac cfrac left right middle mathopen mathclose mathbin displaystyle textstyle "
        "text textbf textit textrm texttt mathbf mathit mathrm mathsf mathtt bm boldsymbol underline "
        "underbrace ( ) [ ] , ; : ! "
        + " ".join(size + side for size in ("big", "Big", "bigg", "Bigg") for side in ("", "l", "r", "m")),
    }.items()
    for command in commands.split()
} | {" ": " "}
_WORDS = {
    "x": "*",
    "times": "*",
    "multiplied by": "*",
    "divided by": "/",
    "plus": "+",
    "minus": "-",
    "equals": "=",
}

# Matched and put back, which is several times faster than looking behind at every character.
_OPERAND_END = "[0-9)]"
_OPERAND_NEXT = r"(?=-?[0-9(])"
_SPACES = r"[ ]{0,12}+"
_BREAK = ";"
_GAP = r"\\(?:q?quad|enspace|hspace\([\w.]{1,9}\)) *+"

Rewrite = tuple[re.Pattern[str], Callable[[re.Match[str]], str]]


def _rewrite(pattern: str, replacement: str | Callable[[re.Match[str]], str]) -> Rewrite:
    """A substitution that is padded with spaces, so that offsets stay those of the original text."""

    def padded(found: re.Match[str]) -> str:
        return (replacement if isinstance(replacement, str) else replacement(found)).ljust(len(found[0]))

    return re.compile(pattern), padded


_MARKUP_REWRITES = (
    # The label under a brace, a colour, and braces around an operator.
    _rewrite(r"\}_(?:\{(?:[^{}]|\{[^{}]{0,40}+\}){0,40}+\}|[0-9])", "}"),
    _rewrite(r"\\(?:text)?color\{[a-zA-Z]++\}", " "),
    _rewrite(r"\{( ?(?:[-+*/×÷−·x]|\\?(?:times|cdot|div|plus|minus)) ?)\}", lambda found: f" {found[1]}"),
    # Inside a formula, "!" is no exclamation.
    _rewrite(r"!(?<=[0-9)]!)(?= ?\\[])]|\$)", FORBIDDEN),
    _rewrite(rf"\}}{_SPACES}\{{", FRACTION_BAR),
    _rewrite(r"\\[dt]?frac ?([0-9]) ?([0-9])", lambda found: f"({found[1]}{FRACTION_BAR}{found[2]})"),
    _rewrite(r"\\(?:\\?([a-zA-Z]+)|(.))", lambda found: _COMMANDS.get(found[1] or found[2], found[0])),
    # Two stars between operands are a power, and anywhere else they are bold type.
    _rewrite(rf"\*(?<=[0-9)]\*)\*{_OPERAND_NEXT}|\*(?<=[0-9)] \*)\* {_OPERAND_NEXT}|//", FORBIDDEN),
    _rewrite(r"\*\*", " "),
    _rewrite(r"</?(?:b|i|em|strong|code)>", " "),
)
_PLAIN_REWRITES = (
    # A wide gap sets two things apart, unless an operator joins them. An unknown command is never skipped.
    _rewrite(rf"([-+*/=]) *+(?:{_GAP})++", lambda found: found[1]),
    _rewrite(rf"{_GAP}(?:{_GAP}){{0,3}}+(?=[-+*/=)])", " "),
    _rewrite(r"\\(?:(?<=[0-9)]\\)|(?<=[0-9)] \\))[a-zA-Z]{2,}+(?= ?[+*/] ?[0-9(])", FORBIDDEN),
    # Bullets, list numbers and rules.
    _rewrite(
        rf"\n{_SPACES}(?:[-*](?= )|-{{3,}}|\(?[0-9]{{1,3}}[.)](?= {_SPACES}(?:[^-+*/=) ]|-[0-9(])))", "\n"
    ),
    _rewrite(
        rf"{_OPERAND_END}{_SPACES}(?i:({'|'.join(_WORDS)})){_SPACES}{_OPERAND_NEXT}",
        lambda found: found[0][0] + _WORDS[found[1].lower()] if found[1].isascii() else found[0],
    ),
    _rewrite(rf"!{_SPACES}(?=[+*/)]|= |-{_SPACES}[0-9(])(?<![a-zA-Z]!)", FORBIDDEN),
    _rewrite(r"\b(?:sqrt|abs|floor|ceil|round|int|pow|log|sin|cos|tan|max|min)(?=\()|\bmod\b", FORBIDDEN),
    _rewrite(
        rf"{_OPERAND_END}(?:[a-z][0-9]*\b| ?(?:squared|cubed|plus|minus|times|<<|>>))",
        lambda found: found[0][0] + FORBIDDEN,
    ),
    # A line that ends in an operator, or the next one starting with "=" or "+", carries on.
    _rewrite(rf"(?<=[-+*/=(]){_SPACES}\n|\n(?={_SPACES}[=+/)])", " "),
    # A number set well apart, or a remark in brackets, does not.
    _rewrite(
        rf"{_OPERAND_END}[ ](?= ++[0-9]|(?<=\) )[0-9]| *+(?:\([0-9. ]*+\)|\([^)\n]{{0,80}}?[=a-zA-Z]))",
        lambda found: found[0][0] + _BREAK,
    ),
)

_SIGNS = rf"-+*/({FORBIDDEN}"
_RUN = re.compile(rf"[{_SIGNS}0-9](?:[{_SIGNS}0-9)= {FRACTION_BAR}]++|\.(?=[0-9])|,(?=[0-9]{{3}}\b))*+")
_IN_ITALICS = re.compile(r"\*[a-zA-Z][^*\n]*+$")
_VARIABLE = re.compile(r"\b[a-zA-Z] *+$")
_DIGIT = re.compile("[0-9]")
_WORD = re.compile(r"[a-zA-Z]{2}|[>✓✔✅]")


class Equation(NamedTuple):
    """Expressions joined by "=", or a single one, in ASCII."""

    start: int
    end: int
    sides: list[str]


def equations(text: str) -> Iterator[Equation]:
    """Every stretch of arithmetic in the text, in order. Its sides may be malformed."""
    plain = _plain(text)
    for run in _RUN.finditer(plain):
        if _DIGIT.search(run[0]):
            start, end = _trim(plain, *run.span())
            sides = [side.strip() for side in plain[start:end].split("=")]
            if text[end - 1 : end + 1] == ")!" and _is_bracketed(sides[-1]):
                sides[-1] += FORBIDDEN
            yield Equation(start, end, [side for side in sides if side])


def _is_bracketed(side: str) -> bool:
    """Whether one pair of brackets holds all of it, which only a factorial after them would need."""
    return all(accumulate((character == "(") - (character == ")") for character in side[:-1]))


def _plain(text: str) -> str:
    text = "\n" + text
    for pattern, replace in _MARKUP_REWRITES:
        text = pattern.sub(replace, text)
    text = text.translate(_CHARACTERS)
    for pattern, replace in _PLAIN_REWRITES:
        text = pattern.sub(replace, text)
    return text[1:]


def _trim(plain: str, start: int, end: int) -> tuple[int, int]:
    """Leave out the dashes, italics and brackets at either end that belong to the prose around."""
    run = plain[start:end].rstrip(" (=")
    if run.endswith("-") and _WORD.match(plain, end):
        run = run.rstrip(" -")
    if run[0].isdigit() and run[-1].isdigit() and ")" not in run:
        return start, start + len(run)
    before = plain[max(0, start - PROSE_REACH) : start]
    if run[0] == run[-1] == "*":
        start, run = start + 1, run[1:-1]
    elif run[-1] == "*" and _IN_ITALICS.search(before):
        run = run[:-1]
    elif run.startswith("- ") and not _VARIABLE.search(before):
        start, run = start + 1, run[1:]
    end = start + len(run)
    surplus = run.count("(") - run.count(")")
    if surplus > 0:
        after = plain[end : end + PROSE_REACH]
        if after.count(")") > after.count("("):
            start += _outermost(run, "(", surplus)
    elif surplus < 0:
        if before.count("(") > before.count(")"):
            end -= _outermost(run[::-1], ")", -surplus)
    elif "=" in run and (depth := run.count("(", 0, run.index("=")) - run.count(")", 0, run.index("="))) > 0:
        start, end = start + _outermost(run, "(", depth), end - _outermost(run[::-1], ")", depth)
    run = plain[start:end]
    return end - len(run.lstrip()), start + len(run.rstrip())


def _outermost(run: str, bracket: str, count: int) -> int:
    """The length of the run's opening stretch that holds up to `count` brackets and nothing else."""
    edge = run[: len(run) - len(run.lstrip(bracket + " "))]
    return len(edge) - len(edge.split(bracket, count)[-1])
