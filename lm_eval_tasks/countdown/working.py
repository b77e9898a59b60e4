"""Working that is written loosely: results in words, and steps that carry on from the last result."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise

from lm_eval_tasks.countdown.arithmetic import NUMBER, value_of
from lm_eval_tasks.countdown.notation import Equation, equations

_MARKUP = r"(?:[ $*`]|\\[()]){0,6}+"
_COMES_TO = re.compile(
    rf"{_MARKUP}(?:first)?[.,?]?\s{{0,4}}+(?:that|which|this|it)? ?(?:would )?"
    r"(?:is|['’]s|be|(?:give|make|equal|yield|leave)s?|[→⇒≈]|-?>|\\(?:approx|to|rightarrow))"
    rf"(?: (?:me|us|about|around|approximately|roughly|exactly|indeed|only|just|still)){{0,2}}{_MARKUP}",
    re.IGNORECASE,
)
_SIGNS = {"times": "*", "multipl": "*", "divid": "/", "plus": "+", "add": "+", "minus": "-", "subtract": "-"}
_CARRIES_ON = re.compile(
    rf"[.,;]? (?:and )?(?:then,? )?(?a:({'|'.join(_SIGNS)}))[a-z]{{0,4}}(?: that| it)?(?: by)? ",
    re.IGNORECASE,
)


def worked_equations(text: str) -> Iterator[Equation]:
    """The text's equations, with "3 + 7 is 10, times 8 is 80" read as 3 + 7 = 10 and 10 * 8 = 80."""
    last, last_end = "", 0
    for equation, following in pairwise(chain(equations(text), [None])):
        assert equation
        start, end, sides = equation
        if (
            following
            and (len(sides) == 1 or not _is_number(sides[-1]))
            and _COMES_TO.fullmatch(text, end, following.start)
            and _is_number(following.sides[-1])
        ):
            sides = [*sides, following.sides[-1]]
        if len(sides) > 1 and sides[0].isdigit():
            word = _CARRIES_ON.fullmatch(text, last_end, start)
            if word and _is_number(last):
                sides = [f"{last} {_SIGNS[word[1].lower()]} {sides[0]}", *sides[1:]]
            else:
                sides = equation.sides
        last, last_end = equation.sides[-1], end
        yield equation if sides is equation.sides else Equation(start, end, sides)


def running_steps(sides: list[str]) -> list[tuple[str, str]]:
    """The steps and results before the last step of a chain such as 3 + 7 = 10 * 8 = 80 - 2 = 78."""
    steps = []
    for side, following in pairwise(sides):
        result = NUMBER.match(following)
        if not result or _is_number(following) or str(value_of(side)) != result[0]:
            break
        steps.append((side, result[0]))
    return steps


def _is_number(side: str) -> bool:
    return bool(NUMBER.fullmatch(side.removeprefix("-")))
